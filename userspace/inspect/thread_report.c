// SPDX-License-Identifier: GPL-2.0
/* Prints a platform thread of a dump, and reads it again if it has run meanwhile. */
#include "inspect/thread_report.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "hotspot/threads.h"
#include "inspect/lines.h"

#define ATTEMPTS 3
#define KERNEL_STACK_BYTES 8192
/* How long each try waits for a thread that has woken to sleep again. */
#define MAX_WAKEFUL_US 100000
#define PAUSE_US 2000

static uint32_t status_of(struct thread_reporter *reporter,
			  uint64_t java_thread, uint64_t object)
{
	uint32_t status = jvm_thread_attribute(reporter->stacks.jvm, object,
					       "threadStatus", 4);

	/* This much is known without the heap. */
	if (!status &&
	    wait_of(reporter->waits, java_thread, NULL).kind == WAIT_ENTER)
		return THREAD_BLOCKED;
	return status;
}

/* As in the JDK's dumps, a thread without its object has no number or priority. */
static void append_attributes(GString *line, struct jvm *jvm, uint64_t object,
			      uint32_t own_tid)
{
	if (!object)
		return;
	g_string_append_printf(line, " #%" PRIu64, jvm_thread_id(jvm, object));
	if (jvm_feature_release(jvm) >= 19)
		g_string_append_printf(line, " [%" PRIu32 "]", own_tid);
	g_string_append_printf(
		line, " %sprio=%" PRIu32,
		jvm_thread_attribute(jvm, object, "daemon", 1) ? "daemon " : "",
		jvm_thread_attribute(jvm, object, "priority", 4));
}

static void append_task(GString *line, struct thread_reporter *reporter,
			const struct thread_stack *stack)
{
	if (stack->stat.state)
		g_string_append_printf(line,
				       " os_prio=%d cpu=%.2fms elapsed=%.2fs",
				       stack->stat.nice,
				       1000 * stack->stat.cpu_s,
				       task_elapsed_s(&stack->stat));
	if (stack->java_thread)
		g_string_append_printf(line, " tid=0x%016" PRIx64,
				       stack->java_thread);
	g_string_append_printf(line,
			       jvm_feature_release(reporter->stacks.jvm) >= 18 ?
				       " nid=%" PRIu32 :
				       " nid=0x%" PRIx32,
			       stack->own_tid);
}

/*
 * jvm_thread_name() reads twice, in case objects move or the name changes. The look
 * tells of the first, and heap_follow_changing() copes with the second.
 */
static char *name_of(const struct thread_reporter *reporter,
		     const struct thread_stack *stack)
{
	struct jvm *jvm = reporter->stacks.jvm;
	g_autofree char *name = NULL;

	if (stack->is_as_sighted && heap_look_lasts(&reporter->look))
		name = jvm_thread_object_name(
			jvm,
			jvm_thread_object_in_look(jvm, stack->java_thread));
	if (name && !strncmp(name, stack->stat.comm, COMM_BYTES - 1))
		return g_steal_pointer(&name);
	return jvm_thread_name(jvm, stack->java_thread);
}

/* Gives its id, or 0. */
static uint64_t report_header(struct thread_reporter *reporter,
			      const struct thread_stack *stack, bool is_running)
{
	struct jvm *jvm = reporter->stacks.jvm;
	g_autofree char *name = name_of(reporter, stack);
	uint64_t object = jvm_thread_object_in_look(jvm, stack->java_thread);
	uint64_t id = jvm_thread_id(jvm, object);
	g_autoptr(GString) line = g_string_new("");
	const struct state_words *state;

	append_attributes(line, jvm, object, stack->own_tid);
	append_task(line, reporter, stack);
	state = state_words(
		is_running ? THREAD_RUNNABLE :
			     status_of(reporter, stack->java_thread, object));
	add_line(reporter->report, "\"%s\"%s %s", name ?: stack->stat.comm,
		 line->str, state->summary);
	if (stack->java_thread)
		add_line(reporter->report, "   java.lang.Thread.State: %s",
			 state->name);
	return id;
}

/* Lines such as "[<0>] futex_wait+0xe9/0x240". Only root may read them. */
static void report_kernel_stack(struct thread_reporter *reporter, pid_t tid)
{
	g_autofree char *path = g_strdup_printf("task/%d/stack", tid);
	char text[KERNEL_STACK_BYTES], *rest;
	ssize_t size;
	int fd;

	if (!reporter->stacks.style.mixed)
		return;
	fd = openat(process_dirfd(reporter->process), path,
		    O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	size = read(fd, text, sizeof(text) - 1);
	close(fd);
	text[MAX(size, 0)] = '\0';
	for (char *line = strtok_r(text, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		const char *name = strchr(line, ' ');

		if (name && strchr(name, '+'))
			add_line(reporter->report, "\tkernel %.*s",
				 (int)strcspn(name + 1, "+"), name + 1);
	}
}

static bool has_not_run(const struct thread_reporter *reporter,
			const struct thread_stack *stack)
{
	struct observer observer = { reporter->process,
				     reporter->inspection->target };
	struct task_status now;

	if (stack->is_as_sighted)
		return stack->stat.state != 'R' &&
		       has_rested(&observer, stack->tid, &stack->stamp,
				  reporter->runs_fd);
	return task_status(reporter->process, stack->tid, &now) &&
	       now.state != 'R' && now.switches == stack->stamp.switches;
}

/* For a thread of which nothing that was read earlier need still be true. */
static void read_anew(struct thread_reporter *reporter,
		      struct thread_stack *stack)
{
	int fd = task_runs_open(reporter->process, stack->tid);

	if (!task_stat(reporter->process, stack->tid, task_runs_read(fd),
		       &stack->stat))
		stack->stat.state = 0;
	if (fd >= 0)
		close(fd);
	stack->is_as_sighted = false;
	reporter->look.until_us = 0;
}

/* Even a deadlocked thread wakes now and then, and may have to wait for a CPU. */
static bool await_sleep(struct thread_reporter *reporter, pid_t tid)
{
	int64_t least_us = MAX(reporter->wakeful_us - MAX_WAKEFUL_US, 0);
	struct task_status task;

	while (task_status(reporter->process, tid, &task)) {
		if (task.state != 'R' || reporter->wakeful_us <= least_us)
			return true;
		g_usleep(PAUSE_US);
		reporter->wakeful_us -= PAUSE_US;
	}
	return false;
}

static bool walk_again(struct thread_reporter *reporter,
		       const struct jstack_thread *thread,
		       struct thread_stack *stack, struct local_stack *frames)
{
	struct off_cpu_thread still = { .tid = stack->tid, .java = thread };

	if (!await_sleep(reporter, stack->tid) ||
	    off_cpu_walk(reporter->walk, reporter->inspection->description,
			 reporter->inspection->target,
			 &still) != THREAD_OFF_CPU)
		return false;
	*frames = still.stack;
	stack->stamp.switches = still.stamp.switches;
	read_anew(reporter, stack);
	return true;
}

void thread_report_discard(struct thread_reporter *reporter)
{
	g_string_truncate(reporter->report, 0);
	owners_discard(reporter->stacks.owners);
}

void thread_report_synchronizers(struct thread_reporter *reporter, uint64_t id,
				 bool is_fresh)
{
	g_autoptr(GArray) owned = NULL;

	if (!reporter->synchronizers)
		return;
	owned = synchronizers_owned(reporter->synchronizers, id, is_fresh);
	add_line(reporter->report, "%s", "");
	add_line(reporter->report, "   Locked ownable synchronizers:");
	for (size_t i = 0; i < owned->len; i++) {
		const struct synchronizer *one =
			&g_array_index(owned, struct synchronizer, i);

		add_line(reporter->report, "\t- <0x%016" PRIx64 "> (a %s)",
			 one->object, one->class);
		if (!owners_draft(reporter->stacks.owners, one->object,
				  reporter->key))
			add_line(reporter->report, CHANGED_HANDS);
	}
	if (!owned->len)
		add_line(reporter->report, "\t- None%s",
			 is_fresh && synchronizers_are_all(
					     reporter->synchronizers) ?
				 "" :
				 " found");
	if (!is_fresh)
		add_line(
			reporter->report,
			"\t[it has run since the heap was searched, and may hold others]");
}

/* Returns whether no collection came in between. */
static bool report_with_objects(struct thread_reporter *reporter,
				const struct thread_stack *stack,
				const struct local_stack *frames, uint64_t *id)
{
	struct jvm *jvm = reporter->stacks.jvm;
	struct resting_thread thread = {
		stack->java_thread, .is_from_snapshot = stack->is_as_sighted
	};
	uint64_t mounted;

	if (heap_look_renew(jvm, &reporter->look, &reporter->patience_us))
		known_lines_forget_owners(reporter->stacks.known);
	thread_report_discard(reporter);
	*id = report_header(reporter, stack, false);
	mounted = jvm_thread_mounted(jvm, stack->java_thread);
	thread.id = jvm_thread_id(jvm, mounted);
	thread.continuation = virtual_continuation(jvm, mounted);
	if (thread.id) {
		add_line(reporter->report,
			 "   Carrying virtual thread #%" PRIu64, thread.id);
		*id = thread.id;
	}
	reporter->key = thread.id ?: stack->java_thread;
	report_kernel_stack(reporter, stack->tid);
	thread.wait =
		wait_of(reporter->waits, stack->java_thread, &reporter->look);
	stack_report(reporter->report, &reporter->stacks, frames, &thread);
	return heap_look_holds(jvm, &reporter->look);
}

/* State, locks and locals count only if the thread has not run since its walk. */
static bool report_resting(struct thread_reporter *reporter,
			   struct thread_stack *stack,
			   struct local_stack frames)
{
	const struct jstack_thread *thread =
		jvm_threads_find(reporter->threads, stack->own_tid);
	uint64_t id;

	if (!thread || thread->java_thread != stack->java_thread)
		return false;
	if (!stack->is_as_sighted)
		read_anew(reporter, stack);
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		if (attempt && !walk_again(reporter, thread, stack, &frames))
			continue;
		if (!report_with_objects(reporter, stack, &frames, &id) &&
		    (reporter->patience_us <= 0 ||
		     !report_with_objects(reporter, stack, &frames, &id)))
			add_line(reporter->report, DURING_COLLECTION);
		thread_report_synchronizers(reporter, id, !attempt);
		if (has_not_run(reporter, stack))
			return true;
	}
	return false;
}

static void report_restless(struct thread_reporter *reporter,
			    const struct thread_stack *stack,
			    const struct local_stack *frames, bool is_running)
{
	if (stack->source == STACK_NONE) {
		add_line(reporter->report,
			 "\t[running; no sample of it was taken]");
		return;
	}
	if (stack->source == STACK_MOVED)
		add_line(reporter->report,
			 "\t[moved during its walk; frames may be wrong]");
	else if (!is_running && stack->java_thread)
		add_line(reporter->report,
			 "\t[moved since its walk; its state may not match]");
	else if (!is_running)
		report_kernel_stack(reporter, stack->tid);
	stack_report(reporter->report, &reporter->stacks, frames, NULL);
}

void thread_report(struct thread_reporter *reporter, struct thread_stack *stack)
{
	const struct local_stack frames = { stack->frames, stack->cursors,
					    stack->nr_frames, stack->end };
	bool is_running = stack->source == STACK_SAMPLED ||
			  stack->source == STACK_NONE;
	uint64_t id;

	if (stack->java_thread && !is_running &&
	    report_resting(reporter, stack, frames))
		return;
	thread_report_discard(reporter);
	read_anew(reporter, stack);
	reporter->key = stack->java_thread;
	id = report_header(reporter, stack, is_running);
	if (stack->java_thread || reporter->stacks.style.mixed)
		report_restless(reporter, stack, &frames, is_running);
	if (stack->java_thread)
		thread_report_synchronizers(reporter, id, false);
}
