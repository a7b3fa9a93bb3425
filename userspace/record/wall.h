/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Wall-clock sampling: each tick counts every thread once. One that is off the
 * CPU is walked from outside, and only if it has run since its last walk. One
 * that is on a CPU is owed a count, which its next CPU sample claims.
 */
#ifndef KJSTACK_RECORD_WALL_H
#define KJSTACK_RECORD_WALL_H

#include "record/subject.h"

struct wall *wall_new(struct subject *subject);
void wall_free(struct wall *wall);

/* @ticks is more than 1 if the reader has fallen behind. */
void wall_tick(struct wall *wall, uint64_t ticks);
/* How many counts a CPU sample of @tid stands for. */
uint64_t wall_claim(struct wall *wall, pid_t tid);

#endif
