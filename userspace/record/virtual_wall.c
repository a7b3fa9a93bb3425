// SPDX-License-Identifier: GPL-2.0
/*
 * There may be too many virtual threads to walk at a tick, and most live too
 * briefly to be kept in a list. So each tick lists one of n parts afresh, the next
 * in turn, and each thread of it counts for n. Identity hashes divide the parts,
 * which makes the count fair to every stack, however long its threads live.
 */
#include "record/virtual_wall.h"

#include "hotspot/continuation.h"
#include "hotspot/threads.h"
#include "hotspot/virtual_state.h"
#include "target/local_walk.h"
#include "util/clock.h"

/* Threads to a tick, however slow the host. */
#define MIN_WALKS 16
#define FIRST_WALK_US 100
#define MAX_PARTS (1 << 20)
/* Each tick's figure moves an average one part in so many of the way. */
#define SMOOTHING 8
#define MAX_HALVINGS 10
#define ATTEMPTS 2
#define TICKS_PER_LOOK 8
/* For a collection to end, at each tick. */
#define PATIENCE_US 10000
/* In a profile with times, a sample's ticks reach at most this far back. */
#define MAX_RUN_NS 2000000000

struct virtual_wall {
	struct sampled_process *sampled;
	struct description *description;
	struct local_walk *walk; /* or NULL */
	uint32_t turn;
	uint32_t nr_parts;
	uint32_t most_parts;
	double nr_threads; /* these two are averages */
	double walk_us;
	uint32_t profile_nr;
	uint64_t ticks; /* in that profile */
	bool was_partial;
	bool has_untracked;
	bool has_left_out; /* for want of --virtual */
};

static struct virtual_threads *
list_threads(struct virtual_wall *wall, struct virtual_share share,
	     const struct virtual_visitor *visitor)
{
	return virtual_threads_list(
		wall->description->jvm,
		thread_table_java(wall->sampled->learner.threads), share,
		visitor, PATIENCE_US);
}

static bool has_running_jvm(const struct virtual_wall *wall)
{
	return wall->description->jvm &&
	       jvm_stage(wall->description->jvm) == JVM_RUNNING &&
	       thread_table_java(wall->sampled->learner.threads);
}

static void count_threads(struct virtual_wall *wall)
{
	struct virtual_threads *list =
		list_threads(wall, ALL_VIRTUAL_THREADS, NULL);

	wall->nr_threads = list->all->len;
	virtual_threads_free(list);
}

struct virtual_wall *virtual_wall_new(struct sampled_process *sampled)
{
	const struct record_options *options = sampled->aggregator->options;
	struct virtual_wall *wall = g_new(struct virtual_wall, 1);

	*wall = (struct virtual_wall){ sampled, sampled->learner.description,
				       .nr_parts = 1,
				       .walk_us = FIRST_WALK_US };
	if (options->virtual)
		wall->walk = local_walk_new(wall->description, options->depth);
	if (options->virtual && has_running_jvm(wall))
		count_threads(wall);
	return wall;
}

void virtual_wall_free(struct virtual_wall *wall)
{
	pid_t pid = process_pid(wall->sampled->process);

	if (wall->has_left_out)
		notice("JVM %d has virtual threads, which count only while mounted; --virtual adds their waiting",
		       pid);
	if (wall->most_parts > 1)
		notice("the virtual threads of JVM %d are estimated: a tick walked as few as 1 in %u, each standing for that many",
		       pid, wall->most_parts);
	if (wall->was_partial)
		notice("at some ticks, a collection hid virtual threads of JVM %d",
		       pid);
	if (wall->has_untracked)
		notice("JVM %d runs with -Djdk.trackAllThreads=false, which hides virtual threads of no executor",
		       pid);
	g_clear_pointer(&wall->walk, local_walk_free);
	g_free(wall);
}

/* @weight ticks end now. With times, they are cut into runs that lie in the profile. */
static void count(struct virtual_wall *wall, uint32_t stack, uint64_t weight)
{
	const struct aggregator *aggregator = wall->sampled->aggregator;
	uint64_t period_ns = aggregator->options->tick_ns;
	uint64_t most = aggregator->wants_times ?
				CLAMP(MAX_RUN_NS / period_ns, 1, wall->ticks) :
				weight;
	int64_t now_ns = g_get_monotonic_time() * 1000;

	for (uint64_t run; weight; weight -= run) {
		run = MIN(weight, most);
		sampled_process_count(
			wall->sampled, EVENT_WALL,
			(struct sample){
				now_ns - (int64_t)((run - 1) * period_ns),
				stack, (double)run });
	}
}

/* It has no tid, and mostly no name. */
static uint32_t origin_of(const struct virtual_wall *wall, const char *name,
			  const char *state)
{
	const struct sampled_process *sampled = wall->sampled;
	const struct origin origin = {
		.pid = process_pid(sampled->process),
		.process = process_name(sampled->process),
		.container = sampled->container,
		.thread = name && *name ? name : "virtual",
		.state = state,
		.main = sampled->main,
	};

	return profile_origin(sampled->aggregator->profiles[EVENT_WALL],
			      &origin);
}

/* Returns whether it held still. One that is mounted counts as its carrier. */
static bool visit(struct virtual_wall *wall, const struct virtual_threads *list,
		  struct virtual_thread *thread, uint64_t weight,
		  int64_t *patience_us)
{
	struct virtual_state state =
		virtual_state_read(list, thread, patience_us);
	const struct aggregator *aggregator = wall->sampled->aggregator;
	const char *status = thread_status_name(state.status);
	g_autofree char *name = NULL;
	struct local_stack stack;
	uint64_t fingerprint;
	struct raw_stack raw;

	if (state.collections.is_under_way)
		return false;
	if (!state.object || state.carrier ||
	    !aggregator_wants_state(aggregator, status))
		return true;
	fingerprint = virtual_fingerprint(list->jvm, &state);
	if (aggregator->wants_threads)
		name = jvm_thread_object_name(list->jvm, state.object);
	stack = local_walk_from_continuation(wall->walk, state.continuation);
	if (!virtual_state_holds(list, thread, &state, fingerprint))
		return false;
	raw = (struct raw_stack){ stack.frames, stack.nr_frames, stack.end,
				  wall->description->generation,
				  origin_of(wall, name, status) };
	count(wall, sampled_process_stack(wall->sampled, EVENT_WALL, &raw),
	      weight);
	return true;
}

/* The same number from tick to tick gives each thread its turn, so it seldom changes. */
static void choose_parts(struct virtual_wall *wall, double nr_walks)
{
	while (wall->nr_threads / wall->nr_parts > nr_walks &&
	       wall->nr_parts < MAX_PARTS)
		wall->nr_parts *= 2;
	while (wall->nr_threads / wall->nr_parts < nr_walks / 3 &&
	       wall->nr_parts > 1)
		wall->nr_parts /= 2;
}

/* One tick's visits to a part of the threads. */
struct round {
	struct virtual_wall *wall;
	uint64_t ticks;
	double nr_walks; /* that there is time for */
	unsigned int visits;
	int64_t patience_us;
};

/* A part may be far larger than was expected: then ever fewer stand for the rest. */
static uint32_t stride_of(const struct round *round)
{
	unsigned int budgets = (unsigned int)(round->visits / round->nr_walks);

	return 1U << (CLAMP(budgets, 1, MAX_HALVINGS + 1) - 1);
}

static void offer(void *data, const struct virtual_threads *list,
		  struct virtual_thread *thread)
{
	struct round *round = data;
	struct virtual_wall *wall = round->wall;
	uint32_t stride = stride_of(round), parts = wall->nr_parts * stride;

	if (g_random_int() % stride)
		return;
	aggregator_note_virtual_parts(wall->sampled->aggregator, parts);
	wall->most_parts = MAX(wall->most_parts, parts);
	round->visits++;
	for (int attempt = 0; attempt < ATTEMPTS; attempt++)
		if (visit(wall, list, thread, round->ticks * parts,
			  &round->patience_us))
			return;
	aggregator_count_missed(wall->sampled->aggregator, EVENT_WALL,
				round->ticks * parts);
}

/* The JVM may make the code for virtual threads at their first run and first yield. */
static void await_yield(struct virtual_wall *wall)
{
	struct learner *learner = &wall->sampled->learner;

	if (!description_layout(wall->description)->chunks.yield_end &&
	    !learner->error && continuation_is_in_use(wall->description->jvm))
		description_refresh_jvm(wall->description, &learner->error);
}

/* Not just at the end, when the JVM may have gone. */
static void look_for_threads(struct virtual_wall *wall)
{
	if (!wall->has_left_out && wall->turn++ % TICKS_PER_LOOK == 0 &&
	    wall->sampled->aggregator->options->events[EVENT_WALL])
		wall->has_left_out =
			continuation_is_in_use(wall->description->jvm);
}

void virtual_wall_tick(struct virtual_wall *wall, uint64_t ticks,
		       int64_t cpu_us)
{
	struct round round = { wall, ticks,
			       MAX((double)cpu_us / wall->walk_us, MIN_WALKS),
			       .patience_us = PATIENCE_US };
	struct virtual_threads *list;
	int64_t start_us;

	if (!ticks || !has_running_jvm(wall))
		return;
	if (!wall->walk) {
		look_for_threads(wall);
		return;
	}
	if (wall->profile_nr != wall->sampled->aggregator->profile_nr)
		wall->ticks = 0;
	wall->profile_nr = wall->sampled->aggregator->profile_nr;
	wall->ticks += ticks;
	choose_parts(wall, round.nr_walks);
	await_yield(wall);

	start_us = thread_cpu_us();
	list = list_threads(
		wall,
		(struct virtual_share){ wall->turn++ % wall->nr_parts,
					wall->nr_parts },
		&(struct virtual_visitor){ offer, &round });
	if (round.visits >= MIN_WALKS / 2)
		wall->walk_us +=
			((double)(thread_cpu_us() - start_us) / round.visits -
			 wall->walk_us) /
			SMOOTHING;
	wall->nr_threads +=
		((double)list->all->len * wall->nr_parts - wall->nr_threads) /
		SMOOTHING;
	wall->was_partial |= list->is_partial;
	wall->has_untracked |= list->has_untracked;
	virtual_threads_free(list);
}
