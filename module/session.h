/* SPDX-License-Identifier: GPL-2.0 */
/* An open /dev/jstack. It owns its events, probes, targets, tables and rings. */
#ifndef JSTACK_SESSION_H
#define JSTACK_SESSION_H

#include <linux/mutex.h>

#include "probe.h"
#include "stream.h"

struct js_session {
	struct mutex lock; /* held for every ioctl */
	bool opener_has_syslog;
	struct js_tables tables;
	struct js_sampling sampling;
	struct js_probes probes;
	struct js_stream stream;
	struct js_sampler *samplers[]; /* for sampling.samplers */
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

#endif
