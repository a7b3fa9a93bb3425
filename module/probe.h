/* SPDX-License-Identifier: GPL-2.0 */
/* A session's allocation probes: uprobes that are set in one target each. */
#ifndef JSTACK_PROBE_H
#define JSTACK_PROBE_H

#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "sampler.h"

struct js_probes {
	struct js_sampling *sampling;
	struct js_weights *weights; /* NULL unless it runs, and may have probes */
	u32 count;
	atomic_t failed;

	struct delayed_work backoff_work;
	bool are_lifted; /* for a back-off; under the lock of all probes */
	spinlock_t backoff_lock; /* for the two below */
	u64 backoff_since;	 /* or 0 */
	u64 backoff_ns;
};

void js_probes_init(struct js_probes *probes, struct js_sampling *sampling);

/* These need the session's lock. */
int js_probes_start(struct js_probes *probes);
void js_probes_stop(struct js_probes *probes);
int js_probe_add(struct js_probes *probes, struct js_target *target,
		 const struct jstack_probe *request);
/* Those of @target, or all if it is NULL. Their handlers have then finished. */
void js_probes_remove(struct js_probes *probes, const struct js_target *target);
void js_probes_add_stats(struct js_probes *probes, struct jstack_stats *stats);

/* Sets or lifts the breakpoints of every session, as js_enabled says. */
void js_probes_refresh(void);

#endif
