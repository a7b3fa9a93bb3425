/* SPDX-License-Identifier: GPL-2.0 */
/* What one session has on one CPU. */
#ifndef JSTACK_SAMPLER_H
#define JSTACK_SAMPLER_H

#include <linux/irq_work.h>

#include "kernel_stack.h"
#include "ring.h"
#include "user_memory.h"

struct js_session;

/* A sampler has one event, so its handler never interrupts itself. */
struct js_sampler {
	struct js_session *session;
	struct walk *walk;
	u32 cpu;
	struct js_ring ring;
	struct irq_work wakeup;
	struct js_user_memory memory;
	struct jstack_stats stats; /* only the handler writes them */
	struct js_kernel_stack kernel_stack;

	struct perf_event *event; /* see events.c */
	bool refused;		  /* perf would not give this CPU its event */
	u64 reported_dropped;	  /* see stream.c */
	u64 reported_skipped;
};

/* The largest record that a session with this configuration can make. */
u32 js_max_record(const struct jstack_config *config);

struct js_sampler *js_sampler_create(struct js_session *session, u32 cpu);
/* Its event must have gone a grace period ago. */
void js_sampler_destroy(struct js_sampler *sampler);

void js_sampler_add_stats(const struct js_sampler *sampler,
			  struct jstack_stats *total);

#endif
