// SPDX-License-Identifier: GPL-2.0
#include "record/allocations.h"

#include "hotspot/allocation.h"

bool allocations_probe(struct sampled_process *sampled, GError **error)
{
	const struct description *description = sampled->learner.description;
	const struct target *target = sampled->learner.target;
	uint64_t period = sampled->aggregator->options->periods[EVENT_ALLOC];
	struct jstack_probe sites[ALLOCATION_SITES];

	if (!period || sampled->is_probed || !description->code_scanned)
		return true;
	sampled->is_probed = true;
	if (!jvm_allocation_sites(description->jvm, sites, error))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(sites); i++) {
		sites[i].cookie = target->cookie;
		sites[i].period = period;
		if (!session_add_probe(target->session, sampled->process,
				       &sites[i], error))
			return false;
	}
	return true;
}

/* The frames between the class and the innermost Java method are the allocator's. */
static uint32_t count_allocator_frames(const struct raw_stack *raw)
{
	for (uint32_t i = 1; i < raw->nr_frames; i++)
		if (raw->frames[i].kind != JSTACK_FRAME_NATIVE &&
		    raw->frames[i].kind != JSTACK_FRAME_STUB)
			return i - 1;
	return 0;
}

void allocations_count(struct sampled_process *sampled,
		       struct known_thread *thread,
		       const struct jstack_sample *sample, struct raw_stack raw)
{
	const struct jstack_weight *weight =
		(const void *)sample_section(sample, JSTACK_SECTION_WEIGHT);
	struct sample counted = { (int64_t)sample->time_ns, .count = 1,
				  .weight = weight->bytes };
	uint32_t dropped = count_allocator_frames(&raw);
	/* The sample lies in our own buffer, and this is its last use. */
	struct jstack_frame *frames = (struct jstack_frame *)raw.frames;

	frames[dropped] = frames[0];
	raw.frames += dropped;
	raw.nr_frames -= dropped;
	raw.origin = sampled_process_origin(sampled, EVENT_ALLOC, thread, NULL,
					    sample->time_ns);
	counted.stack = sampled_process_stack(sampled, EVENT_ALLOC, &raw);
	sampled_process_count(sampled, EVENT_ALLOC, counted);
}
