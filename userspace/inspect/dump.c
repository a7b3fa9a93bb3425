// SPDX-License-Identifier: GPL-2.0
/* Prints each thread of a dump, and reads it again if it has run meanwhile. */
#include "inspect/dump.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "hotspot/heap.h"
#include "hotspot/threads.h"
#include "inspect/deadlock_report.h"
#include "inspect/lines.h"
#include "target/snapshot.h"

#define ATTEMPTS 3
#define KERNEL_STACK_BYTES 8192
/* A whole dump waits this long for collections to end, and then reads on. */
#define PATIENCE_US 500000
/* And this long for threads that have woken to sleep again; so long for each try. */
#define WAKEFUL_US 1000000
#define MAX_WAKEFUL_US 100000
#define PAUSE_US 2000

/* The first whose bits a thread's status has. */
static const struct state {
	uint32_t bits;
	const char *summary;
	const char *name;
} states[] = {
	{ THREAD_RUNNABLE, "runnable", "RUNNABLE" },
	{ THREAD_BLOCKED, "waiting for monitor entry",
	  "BLOCKED (on object monitor)" },
	{ THREAD_SLEEPING, "waiting on condition", "TIMED_WAITING (sleeping)" },
	{ THREAD_IN_OBJECT_WAIT | THREAD_TIMED_WAITING, "in Object.wait()",
	  "TIMED_WAITING (on object monitor)" },
	{ THREAD_IN_OBJECT_WAIT, "in Object.wait()",
	  "WAITING (on object monitor)" },
	{ THREAD_PARKED | THREAD_TIMED_WAITING, "waiting on condition",
	  "TIMED_WAITING (parking)" },
	{ THREAD_PARKED, "waiting on condition", "WAITING (parking)" },
	{ 0, "waiting on condition", "UNKNOWN" },
};

struct dump {
	const struct inspection *inspection;
	struct process *process;
	struct stack_reporter reporter;
	GArray *threads; /* struct jstack_thread */
	struct waits *waits;
	struct local_walk *walk; /* made when first needed */
	GString *report;	 /* of one thread */
	int64_t patience_us;
	int64_t wakeful_us;
};

static const struct state *state_of(struct dump *dump, uint64_t java_thread,
				    uint64_t object)
{
	struct jvm *jvm = dump->reporter.jvm;
	uint32_t status = jvm_thread_attribute(jvm, object, "threadStatus", 4);
	const struct state *state = states;

	/* This much is known without the heap. */
	if (!status && wait_of(dump->waits, java_thread).kind == WAIT_ENTER)
		status = THREAD_BLOCKED;
	while ((status & state->bits) != state->bits)
		state++;
	return state;
}

/* As in the JDK's dumps, a thread without its object has no number or priority. */
static char *attributes_of(struct jvm *jvm, uint64_t object)
{
	if (!object)
		return g_strdup("");
	return g_strdup_printf(
		" #%" PRIu64 " %sprio=%" PRIu32, jvm_thread_id(jvm, object),
		jvm_thread_attribute(jvm, object, "daemon", 1) ? "daemon " : "",
		jvm_thread_attribute(jvm, object, "priority", 4));
}

static void report_header(struct dump *dump, const struct thread_stack *stack,
			  bool is_running)
{
	struct jvm *jvm = dump->reporter.jvm;
	g_autofree char *name = jvm_thread_name(jvm, stack->java_thread);
	uint64_t object = jvm_thread_object(jvm, stack->java_thread);
	g_autofree char *attributes = attributes_of(jvm, object);
	const struct state *state =
		is_running ? states :
			     state_of(dump, stack->java_thread, object);

	add_line(dump->report,
		 "\"%s\"%s tid=0x%016" PRIx64 " nid=0x%" PRIx32 " %s",
		 name ? name : stack->task.comm, attributes, stack->java_thread,
		 stack->task.own_tid, state->summary);
	add_line(dump->report, "   java.lang.Thread.State: %s", state->name);
}

/* Only for a thread that stands still: a running one moves on to others. */
static void report_mounted(struct dump *dump, uint64_t java_thread)
{
	struct jvm *jvm = dump->reporter.jvm;
	uint64_t mounted = jvm_thread_mounted(jvm, java_thread);

	if (mounted)
		add_line(dump->report, "   Carrying virtual thread #%" PRIu64,
			 jvm_thread_id(jvm, mounted));
}

/* Lines such as "[<0>] futex_wait+0xe9/0x240". Only root may read them. */
static void report_kernel_stack(struct dump *dump, pid_t tid)
{
	g_autofree char *path = g_strdup_printf("task/%d/stack", tid);
	char text[KERNEL_STACK_BYTES], *rest;
	ssize_t size;
	int fd;

	if (!dump->reporter.style.mixed)
		return;
	fd = openat(process_dirfd(dump->process), path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	size = read(fd, text, sizeof(text) - 1);
	close(fd);
	text[MAX(size, 0)] = '\0';
	for (char *line = strtok_r(text, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		const char *name = strchr(line, ' ');

		if (name && strchr(name, '+'))
			add_line(dump->report, "\tkernel %.*s",
				 (int)strcspn(name + 1, "+"), name + 1);
	}
}

static const struct jstack_thread *find_thread(const struct dump *dump,
					       uint32_t own_tid)
{
	if (!dump->threads->len)
		return NULL;
	return bsearch(&(struct jstack_thread){ .own_tid = own_tid },
		       dump->threads->data, dump->threads->len,
		       sizeof(struct jstack_thread), jvm_threads_compare);
}

static bool has_not_run(const struct dump *dump,
			const struct task_status *before)
{
	struct task_status now;

	return task_status(dump->process, before->tid, &now) &&
	       now.state != 'R' && now.switches == before->switches;
}

/* Even a deadlocked thread wakes now and then, and may have to wait for a CPU. */
static bool await_sleep(struct dump *dump, struct task_status *task)
{
	int64_t least_us = MAX(dump->wakeful_us - MAX_WAKEFUL_US, 0);

	while (task_status(dump->process, task->tid, task)) {
		if (task->state != 'R' || dump->wakeful_us <= least_us)
			return true;
		g_usleep(PAUSE_US);
		dump->wakeful_us -= PAUSE_US;
	}
	return false;
}

static bool walk_again(struct dump *dump, const struct jstack_thread *thread,
		       struct task_status *task, struct local_stack *frames)
{
	struct off_cpu_thread still = { .tid = task->tid, .java = thread };

	if (!dump->walk)
		dump->walk = local_walk_new(dump->inspection->description,
					    JSTACK_MAX_DEPTH);
	if (!await_sleep(dump, task) ||
	    off_cpu_walk(dump->walk, dump->inspection->description,
			 dump->inspection->target, &still) != THREAD_OFF_CPU)
		return false;
	*frames = still.stack;
	return true;
}

/* Objects are best read between collections, and most of those are brief. */
static struct collections await_collection(struct dump *dump)
{
	struct collections now = heap_collections(dump->reporter.jvm);

	for (; now.is_under_way && dump->patience_us > 0;
	     dump->patience_us -= PAUSE_US) {
		g_usleep(PAUSE_US);
		now = heap_collections(dump->reporter.jvm);
	}
	return now;
}

static void discard(struct dump *dump)
{
	g_string_truncate(dump->report, 0);
	owners_discard(dump->reporter.owners);
}

/* Returns whether no collection came in between. */
static bool report_with_objects(struct dump *dump,
				const struct thread_stack *stack,
				const struct jstack_thread *thread,
				const struct local_stack *frames)
{
	struct jvm *jvm = dump->reporter.jvm;
	struct collections before = await_collection(dump), after;
	struct wait wait;

	discard(dump);
	report_header(dump, stack, false);
	report_mounted(dump, thread->java_thread);
	report_kernel_stack(dump, stack->task.tid);
	wait = wait_of(dump->waits, thread->java_thread);
	stack_report(dump->report, &dump->reporter, frames, thread->java_thread,
		     &wait);
	after = heap_collections(jvm);
	return !before.is_under_way && !after.is_under_way &&
	       before.begun == after.begun;
}

/* State, locks and locals count only if the thread has not run since its walk. */
static bool report_still(struct dump *dump, const struct thread_stack *stack,
			 struct local_stack frames)
{
	const struct jstack_thread *thread =
		find_thread(dump, stack->task.own_tid);
	struct task_status task = stack->task;

	for (int attempt = 0; thread && attempt < ATTEMPTS; attempt++) {
		if (attempt && !walk_again(dump, thread, &task, &frames))
			continue;
		if (!report_with_objects(dump, stack, thread, &frames) &&
		    (dump->patience_us <= 0 ||
		     !report_with_objects(dump, stack, thread, &frames)))
			add_line(
				dump->report,
				"\t[read during a collection; objects and their owners may be wrong]");
		if (has_not_run(dump, &task))
			return true;
		discard(dump);
	}
	return false;
}

static void report_thread(struct dump *dump, const struct thread_stack *stack)
{
	const struct local_stack frames = { stack->frames, stack->cursors,
					    stack->nr_frames, stack->end };
	bool is_running = stack->source == STACK_SAMPLED ||
			  stack->source == STACK_NONE;

	if (stack->java_thread && !is_running &&
	    report_still(dump, stack, frames))
		return;
	if (stack->java_thread)
		report_header(dump, stack, is_running);
	else
		add_line(dump->report, "\"%s\" nid=0x%" PRIx32 " %s",
			 stack->task.comm, stack->task.own_tid,
			 is_running ? "runnable" : "waiting on condition");
	if (!stack->java_thread && !dump->reporter.style.mixed)
		return;

	if (stack->source == STACK_NONE) {
		add_line(dump->report,
			 "\t[running; no sample of it was taken]");
		return;
	}
	if (stack->source == STACK_MOVED)
		add_line(dump->report,
			 "\t[moved during its walk; frames may be wrong]");
	else if (!is_running && stack->java_thread)
		add_line(dump->report,
			 "\t[moved since its walk; its state may not match]");
	else if (!is_running)
		report_kernel_stack(dump, stack->task.tid);
	stack_report(dump->report, &dump->reporter, &frames, 0, NULL);
}

static void report_title(struct dump *dump)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *time = g_date_time_format(now, "%F %T");
	const char *release = jvm_release(dump->reporter.jvm);

	add_line(dump->report, "%s", time);
	add_line(dump->report,
		 "Full thread dump OpenJDK 64-Bit Server VM (%s):",
		 release ? release : "unknown");
}

static void flush(struct dump *dump, FILE *to)
{
	fprintf(to, "%s\n", dump->report->str);
	g_string_truncate(dump->report, 0);
	owners_commit(dump->reporter.owners);
}

static bool has_ended(const struct dump *dump, const struct thread_stack *stack)
{
	struct task_status now;

	return stack->source == STACK_NONE &&
	       !task_status(dump->process, stack->task.tid, &now);
}

/* Java threads come first, as in the JDK's dumps. */
static unsigned int dump_stacks(struct dump *dump, FILE *to,
				const GArray *stacks,
				struct deadlock_report *deadlocks)
{
	unsigned int unseen = 0;

	for (int java = 1; java >= 0; java--) {
		for (size_t i = 0; i < stacks->len; i++) {
			const struct thread_stack *stack =
				&g_array_index(stacks, struct thread_stack, i);

			if (!!stack->java_thread != java ||
			    has_ended(dump, stack))
				continue;
			report_thread(dump, stack);
			deadlock_report_offer(deadlocks, stack->java_thread,
					      strchr(dump->report->str, '\t'));
			flush(dump, to);
			unseen += java && stack->source == STACK_NONE;
		}
	}
	return unseen;
}

unsigned int dump_threads(FILE *to, const struct inspection *inspection,
			  struct stack_style style)
{
	struct description *description = inspection->description;
	struct jvm *jvm = description->jvm;
	g_autoptr(GArray) stacks =
		snapshot_take(description, inspection->target);
	struct dump dump = {
		.inspection = inspection,
		.process = description->process,
		.reporter = { jvm, java_names_new(jvm),
			      namer_new(description, inspection->session),
			      style, owners_new() },
		.threads = jvm_threads(jvm),
		.report = g_string_new(""),
		.patience_us = PATIENCE_US,
		.wakeful_us = WAKEFUL_US,
	};
	struct deadlock_report *deadlocks;
	unsigned int unseen;

	await_collection(&dump);
	dump.waits = waits_new(jvm, dump.threads);
	deadlocks = deadlock_report_new(jvm, dump.waits, dump.threads);
	report_title(&dump);
	flush(&dump, to);
	unseen = dump_stacks(&dump, to, stacks, deadlocks);
	await_collection(&dump);
	deadlock_report_print(deadlocks, to);

	deadlock_report_free(deadlocks);
	waits_free(dump.waits);
	g_clear_pointer(&dump.walk, local_walk_free);
	g_string_free(dump.report, true);
	g_array_unref(dump.threads);
	owners_free(dump.reporter.owners);
	namer_free(dump.reporter.namer);
	java_names_free(dump.reporter.names);
	return unseen;
}
