/* SPDX-License-Identifier: GPL-2.0 */
/* What can be sampled. */
#ifndef KJSTACK_RECORD_EVENT_H
#define KJSTACK_RECORD_EVENT_H

#include <stdint.h>

#include "util/error.h"

struct event {
	const char *name;
	uint32_t type; /* these two as in perf_event_attr */
	uint64_t config;
	uint64_t default_period;
	bool is_wall_clock;
};

const struct event *event_named(const char *name, GError **error);
/* Is its period in nanoseconds, rather than events? */
bool event_is_timer(const struct event *event);

#endif
