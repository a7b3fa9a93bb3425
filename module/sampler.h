/* SPDX-License-Identifier: GPL-2.0 */
/* What one session has on each CPU, and what those samplers share. */
#ifndef JSTACK_SAMPLER_H
#define JSTACK_SAMPLER_H

#include <linux/irq_work.h>
#include <linux/poll.h>

#include "kernel_stack.h"
#include "ring.h"
#include "target.h"
#include "user_memory.h"

/* The part of a session that is at work between its start and its stop. */
struct js_sampling {
	const struct cred *opener;
	struct pid_namespace *pid_ns;
	struct js_quota quota;
	struct js_targets targets;
	wait_queue_head_t readers;

	/* Fixed from the start on. */
	struct jstack_config config;
	struct pid *starter;
	struct cpumask cpus;

	/* See events.c. */
	struct list_head running; /* empty unless it is */
	u64 disabled_since;	  /* or 0 */
	u64 disabled_ns;
	struct js_sampler **samplers; /* by CPU; each may be NULL */
};

/* Counted apart: an event's NMI may land in a probe's handler. */
enum js_source {
	JS_FROM_EVENT,
	JS_FROM_PROBE,
	JS_NR_SOURCES,
};

/* One handler at a time may use its walk and its ring: see take_sample(). */
struct js_sampler {
	struct js_sampling *sampling;
	struct walk *walk;
	u32 cpu;
	struct js_ring ring;
	struct irq_work wakeup;
	struct js_user_memory *memory;
	struct jstack_stats stats[JS_NR_SOURCES]; /* only handlers write them */
	struct js_kernel_stack kernel_stack;

	struct perf_event *event; /* see events.c */
	bool refused;		  /* perf would not give this CPU its event */
	u64 reported_dropped[JS_NR_SOURCES]; /* see stream.c */
	u64 reported_skipped[JS_NR_SOURCES];
};

struct js_sampler *js_sampler_create(struct js_sampling *sampling, u32 cpu);
/* Its event must have gone a grace period ago. */
void js_sampler_destroy(struct js_sampler *sampler);

void js_sampler_add_stats(const struct js_sampler *sampler,
			  struct jstack_stats *total);

static inline struct js_sampler *js_sampler_of(struct js_sampling *sampling,
					       unsigned int cpu)
{
	return smp_load_acquire(&sampling->samplers[cpu]); /* see equip_cpu() */
}

static inline void js_wake_readers(struct js_sampling *sampling)
{
	wake_up_interruptible_poll(&sampling->readers, EPOLLIN | EPOLLRDNORM);
}

#endif
