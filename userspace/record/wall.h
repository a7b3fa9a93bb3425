/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Wall-clock sampling of one process. Each tick of each thread is counted once:
 * under a stack, or as missed.
 *
 * A check asks the module for the thread's count of context switches, which is
 * cheap. While that stays the same the thread has not run, so one walk, however
 * late, is true of every tick since the count was first seen. A thread that is
 * on a CPU is owed the tick, and its next CPU sample claims it.
 */
#ifndef KJSTACK_RECORD_WALL_H
#define KJSTACK_RECORD_WALL_H

#include "record/sampled_process.h"

struct wall *wall_new(struct sampled_process *sampled);
void wall_free(struct wall *wall);

/* Does ahead of time what would make the first tick late. */
void wall_prepare(struct wall *wall);
/* @ticks is more than 1 if the reader has fallen behind. */
void wall_advance(struct wall *wall, uint64_t ticks);

/*
 * The work of a tick. Active threads have run lately; the others are idle.
 * Each @deadline_us is in thread_cpu_us().
 */
void wall_check_resting(struct wall *wall, int64_t deadline_us);
void wall_check_active(struct wall *wall, int64_t deadline_us);
void wall_walk_active(struct wall *wall, int64_t deadline_us);
void wall_sweep_idle(struct wall *wall, int64_t deadline_us);

/* Counts the ticks that were put off, if the thread has still not run. */
void wall_catch_up(struct wall *wall, int64_t deadline_us);
/* Counts as missed those that are left; with @owed, those owed a sample too. */
void wall_write_off(struct wall *wall, bool owed);

/* Call this for each CPU sample. */
void wall_take_sample(struct wall *wall, struct known_thread *known,
		      struct raw_stack raw, uint64_t time_ns);
bool wall_awaits_samples(const struct wall *wall);
/* As locks_retry(). */
bool wall_awaits_holders(struct wall *wall);

#endif
