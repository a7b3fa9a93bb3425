/* SPDX-License-Identifier: GPL-2.0 */
/* -e alloc: sets a JVM's probes, and counts their samples. */
#ifndef KJSTACK_RECORD_ALLOCATIONS_H
#define KJSTACK_RECORD_ALLOCATIONS_H

#include "record/sampled_process.h"

/*
 * If the recording wants them and its session has started: sets them once the
 * process is a running JVM. It tries only once.
 */
bool allocations_probe(struct sampled_process *sampled, GError **error);

static inline bool is_allocation(const struct jstack_sample *sample)
{
	return sample->nr_frames &&
	       sample_frames(sample)->kind == JSTACK_FRAME_CLASS;
}

/* @raw is @sample's stack, with no origin yet. */
void allocations_count(struct sampled_process *sampled,
		       struct known_thread *thread,
		       const struct jstack_sample *sample,
		       struct raw_stack raw);

#endif
