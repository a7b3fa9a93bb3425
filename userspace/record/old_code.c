// SPDX-License-Identifier: GPL-2.0
#include "record/old_code.h"

#include "device/session.h"
#include "hotspot/inlining.h"

#define SLOTS 8192

/* Direct-mapped by compile id, which starts at 1. */
struct old_code {
	struct jvm *jvm;
	uint32_t ids[SLOTS];
	bool is_old[SLOTS];
};

struct old_code *old_code_new(struct jvm *jvm)
{
	struct old_code *old = g_new0(struct old_code, 1);

	old->jvm = jvm;
	return old;
}

void old_code_free(struct old_code *old)
{
	g_free(old);
}

/* Only the frame that was running matters: a call has its exact scope anyway. */
void old_code_count(struct old_code *old, const struct jstack_sample *sample,
		    struct old_code_share *share)
{
	const struct jstack_frame *frame = sample_frames(sample);
	const struct jstack_frame *end = frame + sample->nr_frames;
	uint32_t slot;

	share->samples++;
	while (frame < end && frame->kind == JSTACK_FRAME_KERNEL)
		frame++;
	if (frame == end || frame->kind != JSTACK_FRAME_COMPILED)
		return;
	slot = frame->id % SLOTS;
	if (old->ids[slot] != frame->id)
		old->is_old[slot] = jvm_frame_is_approximate(old->jvm, frame);
	old->ids[slot] = frame->id;
	share->in_old_code += old->is_old[slot];
}
