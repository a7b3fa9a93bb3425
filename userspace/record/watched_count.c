// SPDX-License-Identifier: GPL-2.0
/* Accounts for a thread's ticks. */
#include "record/watched.h"

#include "hotspot/heap.h"
#include "record/locks.h"

/* There are several samples to a tick; a thread that is owed more gets none. */
#define MAX_OWED 8
/* The ticks of a thread at rest are one sample, for up to this long. */
#define MAX_RUN_NS 2000000000

void watched_end_run(struct wall *wall, struct watched *thread)
{
	struct sample sample = { thread->run_ns, thread->stack,
				 (double)thread->run_ticks,
				 thread->run_ticks * wall->period_ns };

	if (!thread->run_ticks)
		return;
	thread->run_ticks = 0;
	if (thread->wanted)
		sampled_process_count(wall->sampled, EVENT_WALL, sample);
	sample.stack = thread->lock_stack;
	if (thread->lock_class && records(wall, EVENT_LOCK))
		sampled_process_count(wall->sampled, EVENT_LOCK, sample);
}

/* A thread that has been walked, and never found waiting for a lock, is no loss. */
void watched_miss_for_locks(struct wall *wall, const struct watched *thread,
			    uint64_t ticks)
{
	if (thread->profile_nr && !thread->has_contended)
		return;
	aggregator_count_missed(wall->aggregator, EVENT_LOCK, ticks);
	aggregator_count_missed(wall->aggregator, EVENT_HOLDER, ticks);
}

void watched_miss_through(struct wall *wall, struct watched *thread,
			  uint64_t tick)
{
	watched_end_run(wall, thread);
	if (thread->counted >= tick)
		return;
	if (!thread->is_gone) {
		aggregator_count_missed(wall->aggregator, EVENT_WALL,
					tick - thread->counted);
		watched_miss_for_locks(wall, thread, tick - thread->counted);
	}
	thread->counted = tick;
}

void watched_lose_track(struct wall *wall, struct watched *thread)
{
	watched_miss_through(wall, thread, wall->tick - !!wall->tick);
	thread->is_off_cpu = thread->has_stack = false;
}

void watched_miss_owed(struct wall *wall, struct watched *thread)
{
	aggregator_count_missed(wall->aggregator, EVENT_WALL, thread->owed);
	thread->owed = 0;
}

void watched_count_running(struct wall *wall, struct watched *thread)
{
	watched_lose_track(wall, thread);
	activate(wall, thread);
	if (thread->counted == wall->tick)
		return;
	thread->counted = wall->tick;
	if (!wants_state(wall, STATE_RUNNABLE))
		return;
	if (thread->owed == MAX_OWED)
		watched_miss_owed(wall, thread);
	if (!thread->owed++)
		thread->owed_ns = g_get_monotonic_time() * 1000;
}

/* When the first of the last @ticks was. */
static int64_t first_tick_ns(const struct wall *wall, uint64_t ticks)
{
	return wall->tick_ns - (int64_t)((ticks - 1) * wall->period_ns);
}

void watched_count_off_cpu(struct wall *wall, struct watched *thread)
{
	uint64_t ticks = wall->tick - thread->counted;

	if (!ticks)
		return;
	if (!thread->run_ticks)
		thread->run_ns = first_tick_ns(wall, ticks);
	thread->run_ticks += ticks;
	thread->counted = wall->tick;
	if (thread->run_ticks * wall->period_ns >= MAX_RUN_NS)
		watched_end_run(wall, thread);
	if (thread->lock_class && records(wall, EVENT_HOLDER))
		locks_charge_holder(wall->locks, thread->java_thread,
				    thread->lock_class,
				    (struct sample){ first_tick_ns(wall, ticks),
						     .count = (double)ticks });
}

void watched_count_gone(struct wall *wall, struct watched *thread)
{
	watched_lose_track(wall, thread);
	watched_miss_owed(wall, thread);
	thread->counted = wall->tick;
	wall->relist |= !thread->is_gone;
	thread->is_gone = true;
}

static bool is_java_now(const struct wall *wall, const struct watched *thread)
{
	const struct known_thread *known = thread_table_find(
		wall->sampled->learner.threads, thread->own_tid);

	return known && known->thread.java_thread;
}

bool watched_stack_holds(const struct wall *wall, const struct watched *thread)
{
	if (thread->state_in_doubt &&
	    !heap_collections(wall->description->jvm).is_under_way)
		return false;
	if (!thread->java_thread && is_java_now(wall, thread))
		return false;
	return thread->profile_nr == wall->aggregator->profile_nr &&
	       off_cpu_walk_holds(&thread->stamp, wall->description,
				  thread->switches);
}

size_t watched_count_rested(struct wall *wall, struct watched *const *threads,
			    size_t count)
{
	const uint64_t tick = wall->tick,
		       longest = MAX_RUN_NS / wall->period_ns;
	const uint32_t profile_nr = wall->aggregator->profile_nr;
	size_t counted = count;

	for (size_t i = 0; i < count; i++) {
		struct watched *thread = threads[i];
		uint64_t run_ticks = thread->run_ticks + tick - thread->counted;

		/* The first case is a short cut through the second. */
		if (thread->is_plain && thread->profile_nr == profile_nr &&
		    thread->run_ticks && run_ticks < longest) {
			thread->run_ticks = run_ticks;
			thread->counted = tick;
		} else if (watched_stack_holds(wall, thread)) {
			watched_count_off_cpu(wall, thread);
		} else {
			counted--;
		}
	}
	return counted;
}
