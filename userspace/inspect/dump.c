// SPDX-License-Identifier: GPL-2.0
/* Puts a dump together: its title, any safepoint, the threads, and deadlocks. */
#include "inspect/dump.h"

#include <unistd.h>

#include "hotspot/safepoint.h"
#include "hotspot/threads.h"
#include "inspect/deadlock_report.h"
#include "inspect/groups.h"
#include "inspect/lines.h"
#include "inspect/thread_report.h"
#include "proc/lookahead.h"

/* A whole dump waits this long for collections to end, and then reads on. */
#define PATIENCE_US 500000
/* Virtual threads can be many, so each earns this much more. */
#define VIRTUAL_PATIENCE_US 50
/* And this long for threads that have woken to sleep again. */
#define WAKEFUL_US 1000000

struct dump {
	FILE *to;
	const struct dump_options *options;
	GArray *stacks; /* struct thread_stack */
	struct thread_reporter reporter;
	struct virtual_threads *virtual;
	struct deadlock_report *deadlocks;
	struct groups *groups; /* or NULL */
	unsigned int unseen;
};

static void report_safepoint(GString *report,
			     const struct stack_reporter *reporter)
{
	g_autoptr(GArray) laggards =
		g_array_new(false, false, sizeof(uint64_t));
	struct safepoint safepoint = safepoint_read(reporter->jvm, laggards);
	g_autofree char *age =
		safepoint.age_ns ?
			g_strdup_printf(", asked for %.3f s ago",
					(double)safepoint.age_ns / 1e9) :
			NULL;

	if (safepoint.stage != SAFEPOINT_NONE)
		add_line(report, "A safepoint is %s%s%s%s.",
			 safepoint.stage == SAFEPOINT_PENDING ? "pending" :
								"under way",
			 *safepoint.operation ? " for " : "",
			 safepoint.operation, age ?: "");
	for (size_t i = 0; i < laggards->len; i++) {
		g_autofree char *name = thread_title(
			reporter, g_array_index(laggards, uint64_t, i), 0);

		add_line(report, "  It is held up by %s", name);
	}
	if (heap_collections(reporter->jvm).is_under_way)
		add_line(
			report,
			"A collection is under way, and has stopped the world.");
}

static void print_paragraph(FILE *to, GString *lines)
{
	if (lines->len)
		fputs(g_string_append_c(lines, '\n')->str, to);
	g_string_truncate(lines, 0);
}

static void print_title(FILE *to, struct jvm *jvm)
{
	g_autoptr(GString) lines = g_string_new("");
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *time = g_date_time_format(now, "%F %T");

	add_line(lines, "%s", time);
	add_line(lines, "Full thread dump OpenJDK 64-Bit Server VM (%s):",
		 jvm_release(jvm) ?: "unknown");
	print_paragraph(to, lines);
	report_safepoint(lines, &(struct stack_reporter){ jvm });
	print_paragraph(to, lines);
}

static void take_entry(struct dump *dump, bool is_shown)
{
	struct thread_reporter *reporter = &dump->reporter;

	deadlock_report_offer(dump->deadlocks, reporter->key,
			      reporter->report->str);
	owners_commit(reporter->stacks.owners);
	if (is_shown && !dump->groups)
		print_paragraph(dump->to, reporter->report);
	else if (is_shown && reporter->report->len)
		groups_add(dump->groups, reporter->report->str, dump->to);
	g_string_truncate(reporter->report, 0);
}

static bool has_ended(const struct dump *dump, const struct thread_stack *stack)
{
	return stack->source == STACK_NONE &&
	       !task_exists(dump->reporter.process, stack->tid);
}

static void dump_one(struct dump *dump, struct thread_stack *stack, int runs_fd)
{
	if (has_ended(dump, stack))
		return;
	dump->reporter.runs_fd = runs_fd;
	thread_report(&dump->reporter, stack);
	take_entry(dump, true);
	dump->unseen += stack->java_thread && stack->source == STACK_NONE;
}

/* Without the module, this file tells whether the thread has run since its walk. */
static void open_runs(const void *data, size_t index, void *fd)
{
	const struct dump *dump = data;
	const struct inspection *inspection = dump->reporter.inspection;
	pid_t tid = g_array_index(dump->stacks, struct thread_stack, index).tid;

	*(int *)fd = inspection->target ?
			     -1 :
			     task_runs_open(dump->reporter.process, tid);
}

static void close_runs(void *fd)
{
	if (*(int *)fd >= 0)
		close(*(int *)fd);
}

static void dump_java(struct dump *dump)
{
	struct lookahead *runs = lookahead_new((struct lookahead_job){
		dump->stacks->len, sizeof(int), open_runs, close_runs, dump });

	for (size_t i = 0; i < dump->stacks->len; i++) {
		struct thread_stack *stack =
			&g_array_index(dump->stacks, struct thread_stack, i);

		if (stack->java_thread)
			dump_one(dump, stack, *(int *)lookahead_get(runs, i));
	}
	lookahead_free(runs);
}

static void dump_others(struct dump *dump)
{
	for (size_t i = 0; i < dump->stacks->len; i++) {
		struct thread_stack *stack =
			&g_array_index(dump->stacks, struct thread_stack, i);

		if (!stack->java_thread)
			dump_one(dump, stack, -1);
	}
}

/* A deadlock shows the stacks of its virtual threads in any case. */
static void dump_virtual(struct dump *dump)
{
	for (size_t i = 0; i < dump->virtual->all->len; i++) {
		struct virtual_thread *thread = dump->virtual->all->pdata[i];

		if (!dump->options->virtual &&
		    !deadlock_report_includes(dump->deadlocks, thread->id))
			continue;
		virtual_thread_report(&dump->reporter, thread);
		take_entry(dump, dump->options->virtual);
	}
}

static unsigned int count_unmounted(const struct dump *dump)
{
	unsigned int count = dump->virtual->all->len;
	const GArray *threads = dump->reporter.threads;
	struct jvm *jvm = dump->virtual->jvm;

	for (size_t i = 0; count && i < threads->len; i++) {
		uint64_t mounted = jvm_thread_mounted(
			jvm, g_array_index(threads, struct jstack_thread, i)
				     .java_thread);

		count -= !!virtual_threads_find(dump->virtual,
						jvm_thread_id(jvm, mounted));
	}
	return count;
}

static void print_omissions(struct dump *dump, unsigned int unmounted)
{
	const struct synchronizers *synchronizers =
		dump->reporter.synchronizers;
	GString *lines = dump->reporter.report;

	if (unmounted && !dump->options->virtual)
		add_line(
			lines,
			"%u unmounted virtual thread%s left out; --virtual shows them.",
			unmounted, unmounted > 1 ? "s are" : " is");
	if (dump->virtual->is_partial)
		add_line(
			lines,
			"Some virtual threads may have been missed, as the collector was moving them.");
	if (dump->virtual->has_untracked)
		add_line(
			lines,
			"Under -Djdk.trackAllThreads=false, virtual threads of no executor cannot be found.");
	if (synchronizers && !synchronizers_are_all(synchronizers))
		add_line(
			lines,
			"Only the part of the heap nearest to the threads was searched for ownable synchronizers.");
	print_paragraph(dump->to, lines);
}

static void dump_init(struct dump *dump, const struct inspection *inspection)
{
	struct description *description = inspection->description;
	struct thread_reporter *reporter = &dump->reporter;
	struct jvm *jvm = description->jvm;
	GArray *threads = jvm_threads(jvm);

	dump->virtual = virtual_threads_list(jvm, threads, ALL_VIRTUAL_THREADS,
					     NULL, PATIENCE_US);
	dump->groups = dump->options->group ? groups_new() : NULL;
	*reporter = (struct thread_reporter){
		.inspection = inspection,
		.process = description->process,
		.stacks = { jvm, java_names_new(jvm),
			    namer_new(description, inspection->session),
			    dump->options->style, owners_new(), dump->virtual,
			    known_lines_new() },
		.threads = threads,
		.waits = waits_new(jvm, threads, dump->virtual),
		.walk = local_walk_new(description, JSTACK_MAX_DEPTH),
		.patience_us = PATIENCE_US + (int64_t)VIRTUAL_PATIENCE_US *
						     dump->virtual->all->len,
		.wakeful_us = WAKEFUL_US,
		.report = g_string_new(""),
	};
	heap_await_collection(jvm, &reporter->patience_us);
	if (dump->options->synchronizers)
		reporter->synchronizers = synchronizers_search(
			threads, dump->virtual, &reporter->patience_us);
	dump->deadlocks = deadlock_report_new(
		&reporter->stacks,
		(struct wait_graph){ reporter->waits, threads, dump->virtual,
				     &reporter->patience_us });
}

static void dump_clear(struct dump *dump)
{
	struct thread_reporter *reporter = &dump->reporter;

	deadlock_report_free(dump->deadlocks);
	g_clear_pointer(&reporter->synchronizers, synchronizers_free);
	g_string_free(reporter->report, true);
	local_walk_free(reporter->walk);
	waits_free(reporter->waits);
	known_lines_free(reporter->stacks.known);
	owners_free(reporter->stacks.owners);
	namer_free(reporter->stacks.namer);
	java_names_free(reporter->stacks.names);
	g_clear_pointer(&dump->groups, groups_free);
	virtual_threads_free(dump->virtual);
	g_array_unref(reporter->threads);
	g_array_unref(dump->stacks);
}

unsigned int dump_threads(FILE *to, const struct inspection *inspection,
			  const struct dump_options *options)
{
	struct jvm *jvm = inspection->description->jvm;
	struct dump dump = { to, options };
	unsigned int unmounted;

	jvm_read_densely(jvm);
	print_title(to, jvm);
	dump.stacks =
		snapshot_take(inspection->description, inspection->target);
	dump_init(&dump, inspection);
	unmounted = count_unmounted(&dump);
	/* Java threads come first, as in the JDK's dumps. */
	dump_java(&dump);
	dump_virtual(&dump);
	dump_others(&dump);
	if (dump.groups)
		groups_print(dump.groups, to);
	print_omissions(&dump, unmounted);
	heap_await_collection(jvm, &dump.reporter.patience_us);
	deadlock_report_print(dump.deadlocks, to);
	dump_clear(&dump);
	return dump.unseen;
}
