/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps one perf event for each running session on each of its online CPUs. */
#ifndef JSTACK_EVENTS_H
#define JSTACK_EVENTS_H

#include "sampler.h"

int js_events_init(void);
void js_events_exit(void);

/* On failure no event is left, but samplers may be. */
int js_events_start(struct js_sampling *sampling);
/* When it returns, the session's handlers have finished and none will run. */
void js_events_stop(struct js_sampling *sampling);
/* Adds what was not sampled. It needs the session's lock. */
void js_events_add_stats(struct js_sampling *sampling,
			 struct jstack_stats *stats);

#endif
