// SPDX-License-Identifier: GPL-2.0
#include "target/snapshot.h"

#include "hotspot/threads.h"
#include "proc/lookahead.h"
#include "target/sampling.h"

#define SAMPLE_PERIOD_NS 2000000
#define SAMPLE_WAIT_US 500000
#define LOOKS 10
#define LOOK_INTERVAL_US 10000

struct snapshot {
	struct description *description;
	struct observer observer;
	struct local_walk *walk;
	const GArray *tids;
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

static const struct jstack_thread *java_of(const struct snapshot *snapshot,
					   const struct thread_stack *stack)
{
	return jvm_threads_find(snapshot->java_threads, stack->own_tid);
}

static void walk_thread(struct snapshot *snapshot, struct thread_stack *stack)
{
	struct off_cpu_thread thread = { stack->tid, java_of(snapshot, stack) };
	enum off_cpu_result result =
		off_cpu_walk(snapshot->walk, snapshot->description,
			     snapshot->observer.target, &thread);

	if (result == THREAD_RUNNING)
		return;
	keep(stack, result == THREAD_OFF_CPU ? STACK_OFF_CPU : STACK_MOVED,
	     &thread.stack);
	stack->stamp.switches = thread.stamp.switches;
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

		if (stack->tid != (pid_t)sample->tid || is_settled(stack) ||
		    sample->end > JSTACK_END_TRUNCATED)
			continue;
		keep(stack, STACK_SAMPLED, &raw);
		snapshot->missing--;
	}
	return snapshot->missing;
}

static void add_thread(struct snapshot *snapshot, const struct sighting *seen)
{
	struct thread_stack stack = { seen->tid, seen->own_tid, seen->stat,
				      .source = STACK_NONE,
				      .end = JSTACK_END_REGISTERS };
	const struct jstack_thread *java = java_of(snapshot, &stack);

	stack.java_thread = java ? java->java_thread : 0;
	if (seen->is_at_rest) {
		struct local_stack raw =
			off_cpu_walk_from(snapshot->walk, snapshot->description,
					  &seen->regs, java);

		if (has_rested(&snapshot->observer, seen->tid, &seen->stamp,
			       seen->runs_fd)) {
			keep(&stack, STACK_OFF_CPU, &raw);
			stack.stamp = seen->stamp;
			stack.is_as_sighted = true;
		}
	}
	g_array_append_val(snapshot->stacks, stack);
}

static void sight(const void *data, size_t index, void *seen)
{
	const struct snapshot *snapshot = data;

	sighting_take(&snapshot->observer,
		      g_array_index(snapshot->tids, pid_t, index), seen);
}

static void clear_sighting(void *seen)
{
	sighting_clear(seen);
}

/* A batch of threads is walked on one reading of the code that they share. */
static void add_threads(struct snapshot *snapshot)
{
	struct lookahead *sightings = lookahead_new((struct lookahead_job){
		snapshot->tids->len, sizeof(struct sighting), sight,
		clear_sighting, snapshot });

	for (size_t i = 0; i < snapshot->tids->len; i++) {
		const struct sighting *seen = lookahead_get(sightings, i);

		if (lookahead_begins_batch(sightings, i))
			local_walk_forget(snapshot->walk);
		if (seen->own_tid)
			add_thread(snapshot, seen);
	}
	lookahead_free(sightings);
}

GArray *snapshot_take(struct description *description, struct target *target)
{
	g_autoptr(GArray) tids = tasks_list(description->process);
	struct snapshot snapshot = {
		.description = description,
		.observer = { description->process, target,
			      tasks_have_our_ids(description->process) },
		.walk = local_walk_new(description, JSTACK_MAX_DEPTH),
		.stacks = g_array_sized_new(
			FALSE, FALSE, sizeof(struct thread_stack), tids->len),
		.tids = tids,
		.java_threads = description_java_threads(description),
	};
	g_autoptr(GError) error = NULL;

	g_array_set_clear_func(snapshot.stacks, clear_stack);
	add_threads(&snapshot);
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
