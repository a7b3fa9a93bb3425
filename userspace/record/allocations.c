// SPDX-License-Identifier: GPL-2.0
#include "record/allocations.h"

#include "hotspot/allocation.h"

bool allocations_probe(struct sampled_process *sampled, GError **error)
{
	const struct description *description = sampled->learner.description;
	const struct target *target = sampled->learner.target;
	uint64_t period = sampled->aggregator->options->periods[EVENT_ALLOC];
	struct jstack_probe sites[ALLOCATION_SITES];

	if (!period || sampled->tried_probes || !description->code_scanned)
		return true;
	sampled->tried_probes = true;
	if (!jvm_allocation_sites(description->jvm, sites, error))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(sites); i++) {
		sites[i].cookie = target->cookie;
		sites[i].period = period;
		if (!session_add_probe(target->session, sampled->process,
				       &sites[i], error))
			return false;
	}
	sampled->has_probes = true;
	return true;
}

/* The sample lies in our own buffer, and this is its last use. */
static void drop_allocator_frames(struct raw_stack *raw)
{
	struct jstack_frame class = *raw->frames++;

	raw->nr_frames--;
	raw_stack_trim_to_java(raw);
	raw->nr_frames++;
	*(struct jstack_frame *)--raw->frames = class;
}

void allocations_count(struct sampled_process *sampled,
		       struct known_thread *thread,
		       const struct jstack_sample *sample, struct raw_stack raw)
{
	const struct jstack_weight *weight =
		(const void *)sample_section(sample, JSTACK_SECTION_WEIGHT);
	struct sample counted = { (int64_t)sample->time_ns, .count = 1,
				  .weight = weight->bytes };

	/* One probe without the other would give a skewed picture. */
	if (!sampled->has_probes)
		return;
	drop_allocator_frames(&raw);
	raw.origin = sampled_process_origin(sampled, EVENT_ALLOC, thread, NULL,
					    sample->time_ns);
	counted.stack = sampled_process_stack(sampled, EVENT_ALLOC, &raw);
	sampled_process_count(sampled, EVENT_ALLOC, counted);
}
