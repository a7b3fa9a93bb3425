// SPDX-License-Identifier: GPL-2.0
#include "target/snapshot.h"

#include "hotspot/threads.h"
#include "target/sampling.h"

#define SAMPLE_PERIOD_NS 2000000
#define SAMPLE_WAIT_US 500000
#define LOOKS 10
#define LOOK_INTERVAL_US 10000

struct snapshot {
	struct description *description;
	struct target *target;
	struct local_walk *walk;
	GArray *java_threads;
	GArray *stacks;
	unsigned int missing;
};

static void clear_stack(void *data)
{
	struct thread_stack *stack = data;

	g_clear_pointer(&stack->frames, g_free);
	g_clear_pointer(&stack->cursors, g_free);
}

static void keep(struct thread_stack *stack, enum stack_source source,
		 const struct local_stack *raw)
{
	clear_stack(stack);
	stack->source = source;
	stack->end = raw->end;
	stack->nr_frames = raw->nr_frames;
	stack->frames =
		g_memdup2(raw->frames, raw->nr_frames * sizeof(*raw->frames));
	stack->cursors =
		g_memdup2(raw->cursors, raw->nr_frames * sizeof(*raw->cursors));
}

static void walk_thread(struct snapshot *snapshot, struct thread_stack *stack)
{
	struct off_cpu_thread thread = {
		.tid = stack->task.tid,
		.java = jvm_threads_find(snapshot->java_threads,
					 stack->task.own_tid),
		.earlier_switches = &stack->task.switches,
	};
	enum off_cpu_result result;

	stack->java_thread = thread.java ? thread.java->java_thread : 0;
	result = off_cpu_walk(snapshot->walk, snapshot->description,
			      snapshot->target, &thread);
	if (result != THREAD_RUNNING)
		keep(stack,
		     result == THREAD_OFF_CPU ? STACK_OFF_CPU : STACK_MOVED,
		     &thread.stack);
}

static bool is_settled(const struct thread_stack *stack)
{
	return stack->source == STACK_OFF_CPU || stack->source == STACK_SAMPLED;
}

static void walk_unsettled(struct snapshot *snapshot)
{
	snapshot->missing = 0;
	for (unsigned int i = 0; i < snapshot->stacks->len; i++) {
		struct thread_stack *stack = &g_array_index(
			snapshot->stacks, struct thread_stack, i);

		if (!is_settled(stack))
			walk_thread(snapshot, stack);
		snapshot->missing += !is_settled(stack);
	}
}

static bool take_sample(void *data, const struct jstack_sample *sample)
{
	const struct local_stack raw = { sample_frames(sample), NULL,
					 sample->nr_frames, sample->end };
	struct snapshot *snapshot = data;

	for (unsigned int i = 0; i < snapshot->stacks->len; i++) {
		struct thread_stack *stack = &g_array_index(
			snapshot->stacks, struct thread_stack, i);

		if (stack->task.tid != (pid_t)sample->tid ||
		    is_settled(stack) || sample->end > JSTACK_END_TRUNCATED)
			continue;
		keep(stack, STACK_SAMPLED, &raw);
		snapshot->missing--;
	}
	return snapshot->missing;
}

static GArray *list_threads(struct process *process)
{
	GArray *stacks = g_array_new(FALSE, FALSE, sizeof(struct thread_stack));
	g_autoptr(GArray) tids = tasks_list(process);

	g_array_set_clear_func(stacks, clear_stack);
	for (unsigned int i = 0; i < tids->len; i++) {
		struct thread_stack stack = { .source = STACK_NONE,
					      .end = JSTACK_END_REGISTERS };

		if (task_status(process, g_array_index(tids, pid_t, i),
				&stack.task))
			g_array_append_val(stacks, stack);
	}
	return stacks;
}

GArray *snapshot_take(struct description *description, struct target *target)
{
	struct snapshot snapshot = {
		.description = description,
		.target = target,
		.walk = local_walk_new(description, JSTACK_MAX_DEPTH),
		.stacks = list_threads(description->process),
		.java_threads = description_java_threads(description),
	};
	g_autoptr(GError) error = NULL;

	walk_unsettled(&snapshot);
	if (snapshot.missing && target &&
	    !sampling_run(target, SAMPLE_PERIOD_NS, SAMPLE_WAIT_US, take_sample,
			  &snapshot, &error))
		notice("running threads cannot be shown: %s", error->message);
	/* One that gave no sample may only have woken for a moment. */
	for (int look = 0; look < LOOKS && snapshot.missing; look++) {
		g_usleep(look ? LOOK_INTERVAL_US : 0);
		walk_unsettled(&snapshot);
	}

	g_array_unref(snapshot.java_threads);
	local_walk_free(snapshot.walk);
	return snapshot.stacks;
}
