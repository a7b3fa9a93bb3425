/* SPDX-License-Identifier: GPL-2.0 */
/* What can be sampled. */
#ifndef KJSTACK_RECORD_EVENT_H
#define KJSTACK_RECORD_EVENT_H

#include "profile/profile.h"
#include "util/error.h"

/* A recording takes at most one event of each kind, each into its own profile. */
enum event_kind {
	EVENT_PERF, /* the module's samples: of CPU time, or of a counter */
	EVENT_WALL,
	EVENT_LOCK, /* ticks of a wait for a lock, under the waiter's stack */
	EVENT_HOLDER, /* the same, under the stack of the thread that has the lock */
	EVENT_ALLOC,
	EVENT_KINDS
};

struct event {
	const char *name;
	uint32_t type; /* these two as in perf_event_attr */
	uint64_t config;
	uint64_t default_period;
	enum event_kind kind;
	enum weight_unit weight_unit;
};

const struct event *event_named(const char *name, GError **error);
/* Is its period in nanoseconds, rather than events? */
bool event_is_timer(const struct event *event);
/* Is it counted at each tick of the wall clock? */
bool event_is_ticked(const struct event *event);

#endif
