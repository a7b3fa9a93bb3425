/* SPDX-License-Identifier: GPL-2.0 */
/* An open /dev/jstack. It owns its events, targets, tables and rings. */
#ifndef JSTACK_SESSION_H
#define JSTACK_SESSION_H

#include <linux/cpumask.h>
#include <linux/mutex.h>

#include "stream.h"
#include "target.h"

/* A session only moves down this list. */
enum js_state {
	JS_UNTOUCHED, /* a read() starts the default session */
	JS_PREPARING,
	JS_RUNNING,
	JS_STOPPED,
};

struct js_session {
	struct mutex lock; /* held for every ioctl */
	enum js_state state;
	const struct cred *opener;
	bool opener_has_syslog;
	struct pid_namespace *pid_ns;

	/* Fixed from the start on. */
	struct jstack_config config;
	struct pid *starter;
	struct cpumask cpus;

	struct js_quota quota;
	struct js_stream stream;
	struct js_tables tables;
	struct js_targets targets;

	/* See events.c. */
	struct list_head running;
	u64 disabled_since; /* or 0 */
	u64 disabled_ns;
	struct js_sampler *samplers[]; /* by CPU; may be NULL */
};

struct js_session *js_session_create(void);
void js_session_destroy(struct js_session *session);

bool js_session_may_see_kernel(const struct js_session *session);
/* Does nothing unless the session is untouched. */
int js_session_start_default(struct js_session *session);

/* These need the session's lock. */
void js_session_touch(struct js_session *session);
int js_session_start(struct js_session *session,
		     const struct jstack_config *config);
int js_session_stop(struct js_session *session);
void js_session_add_stats(struct js_session *session,
			  struct jstack_stats *stats);

static inline enum js_state js_session_state(struct js_session *session)
{
	return smp_load_acquire(&session->state); /* pairs with set_state() */
}

static inline struct js_sampler *js_session_sampler(struct js_session *session,
						    unsigned int cpu)
{
	return smp_load_acquire(&session->samplers[cpu]); /* see equip_cpu() */
}

#endif
