/* SPDX-License-Identifier: GPL-2.0 */
/* One thread under wall-clock sampling, and what the files that do so share. */
#ifndef KJSTACK_RECORD_WATCHED_H
#define KJSTACK_RECORD_WATCHED_H

#include "record/wall.h"
#include "target/off_cpu.h"

struct watched {
	GList link; /* in @queue */
	GQueue *queue;
	pid_t tid;
	uint32_t own_tid;
	uint64_t counted; /* the last tick that has been accounted for */
	uint64_t moved;	  /* the last tick at which it was found to have run */
	uint64_t rested;  /* the tick at which it has all its turns again */
	uint64_t switches; /* when checked, at or before the tick after @counted */
	bool is_off_cpu; /* it was off the CPU then */
	bool is_gone;
	bool has_contended;

	unsigned int owed;
	uint64_t owed_ns; /* since when */

	/* The last ticks that were counted, which are not in the profile yet. */
	uint64_t run_ticks;
	int64_t run_ns; /* the time of the first */

	/* What a walk found at @switches: */
	bool has_stack;
	bool wanted;
	uint64_t java_thread; /* or 0 */
	bool state_in_doubt;  /* a collection was moving its Thread object */
	uint32_t profile_nr;  /* of the aggregator */
	struct off_cpu_stamp stamp;
	uint32_t stack;
	char *lock_class; /* of the lock that it waits for, or NULL */
	uint32_t lock_stack;
	bool is_plain; /* it waits for no lock, and only a new profile spoils its stack */
};

struct wall {
	struct sampled_process *sampled;
	/* These three are @sampled's. */
	struct aggregator *aggregator;
	struct description *description;
	struct target *target;
	struct local_walk *walk;
	struct locks *locks; /* or NULL */
	GHashTable *threads; /* struct watched, by tid */
	GQueue active;	     /* those that often need a walk go to the back */
	GQueue idle; /* the one whose last check is oldest comes first */
	uint64_t tick;
	int64_t tick_ns; /* its time */
	uint64_t period_ns;
	int64_t next_list_us;
	bool relist;
	bool idle_are_settled; /* at this tick, so they need no sweep */
};

static inline bool records(const struct wall *wall, enum event_kind kind)
{
	return wall->aggregator->profiles[kind];
}

static inline bool wants_state(const struct wall *wall, const char *state)
{
	return records(wall, EVENT_WALL) &&
	       aggregator_wants_state(wall->aggregator, state);
}

static inline void put_last(GQueue *queue, struct watched *thread)
{
	if (thread->queue)
		g_queue_unlink(thread->queue, &thread->link);
	thread->queue = queue;
	g_queue_push_tail_link(queue, &thread->link);
}

static inline void activate(struct wall *wall, struct watched *thread)
{
	thread->moved = wall->tick;
	if (thread->queue == &wall->active)
		return;
	g_queue_unlink(thread->queue, &thread->link);
	thread->queue = &wall->active;
	g_queue_push_head_link(&wall->active, &thread->link);
}

/* ---- watched_count.c: each tick is counted once, under a stack or as missed */

/* Puts the ticks that were counted at rest into the profile. */
void watched_end_run(struct wall *wall, struct watched *thread);
void watched_miss_for_locks(struct wall *wall, const struct watched *thread,
			    uint64_t ticks);
void watched_miss_through(struct wall *wall, struct watched *thread,
			  uint64_t tick);
void watched_miss_owed(struct wall *wall, struct watched *thread);
/* It has run, and there is no telling where it was before this tick. */
void watched_lose_track(struct wall *wall, struct watched *thread);
void watched_count_running(struct wall *wall, struct watched *thread);
void watched_count_off_cpu(struct wall *wall, struct watched *thread);
/* It has ended; or it never has user registers, as an io_uring worker. */
void watched_count_gone(struct wall *wall, struct watched *thread);
/* Of a thread that has not run: would another walk find nothing better? */
bool watched_stack_holds(const struct wall *wall, const struct watched *thread);
/* For threads that have not run: counts those whose stacks hold, and says how many. */
size_t watched_count_rested(struct wall *wall, struct watched *const *threads,
			    size_t count);

/* ---- watched_walk.c: finds out where a thread is, and counts it */

void watched_check(struct wall *wall, struct watched *thread);
void watched_walk(struct wall *wall, struct watched *thread);
/* Its last check must have come before the last local_walk_forget(). */
void watched_walk_on_kept_pages(struct wall *wall, struct watched *thread);
/* No tick is due now, so a thread that has run gives nothing. */
void watched_catch_up(struct wall *wall, struct watched *thread,
		      int64_t deadline_us);

#endif
