/* SPDX-License-Identifier: GPL-2.0 */
/* A session's allocation probes: uprobes that are set in one target each. */
#ifndef JSTACK_PROBE_H
#define JSTACK_PROBE_H

#include "sampler.h"

struct js_probes {
	struct js_sampling *sampling;
	struct js_weights *weights; /* NULL unless it runs, and may have probes */
	u32 count;
	atomic_t rests;
	unsigned long rest_until; /* in jiffies, or 0 */
};

/* These need the session's lock. */
int js_probes_start(struct js_probes *probes, struct js_sampling *sampling);
void js_probes_stop(struct js_probes *probes);
int js_probe_add(struct js_probes *probes, struct js_target *target,
		 const struct jstack_probe *request);
/* Those of @target, or all if it is NULL. Their handlers have then finished. */
void js_probes_remove(struct js_probes *probes, const struct js_target *target);

/* Sets or lifts the breakpoints of every session, as js_enabled says. */
void js_probes_refresh(void);
void js_probes_exit(void);

#endif
