/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps one perf event for each running session on each of its online CPUs. */
#ifndef JSTACK_EVENTS_H
#define JSTACK_EVENTS_H

#include "uapi/jstack.h"

struct js_session;

int js_events_init(void);
void js_events_exit(void);

bool js_event_is_supported(const struct jstack_config *config);

/* On failure no event is left, but samplers may be. */
int js_events_start(struct js_session *session);
/* When it returns, the session's handlers have finished and none will run. */
void js_events_stop(struct js_session *session);
/* Adds what was not sampled. It needs the session's lock. */
void js_events_add_stats(struct js_session *session,
			 struct jstack_stats *stats);

/* Brings every session in line with js_enabled and with the online CPUs. */
void js_events_refresh(void);

#endif
