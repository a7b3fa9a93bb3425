/* SPDX-License-Identifier: GPL-2.0 */
/* Makes one sample record of the current task, in the handler. */
#ifndef JSTACK_SAMPLE_H
#define JSTACK_SAMPLE_H

#include "sampler.h"
#include "target.h"

/* One interrupt or hit of a probe, and the task that it has landed in. */
struct js_tick {
	struct pt_regs *regs;	  /* where the interrupt landed */
	struct pt_regs *user;	  /* or NULL, if they cannot be had */
	struct js_target *target; /* or NULL */
	bool starting; /* no target yet, but the reader will make it one */
	u64 weight;    /* not 0 for a probe: the bytes that it stands for */
	u64 klass;
};

/*
 * @sample has js_max_record() bytes. Returns whether it holds something that
 * the reader should see soon.
 */
bool js_sample_fill(struct jstack_sample *sample, struct js_sampler *sampler,
		    const struct js_tick *tick, u64 now);

#endif
