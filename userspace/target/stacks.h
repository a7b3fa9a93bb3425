/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns one process's raw stacks into a profile's. A stack seen before costs a
 * hash, and a frame seen before is not named again. Its memory is bounded.
 */
#ifndef KJSTACK_TARGET_STACKS_H
#define KJSTACK_TARGET_STACKS_H

#include "profile/profile.h"
#include "target/namer.h"

struct raw_stack {
	const struct jstack_frame *frames;
	uint32_t nr_frames;
	uint32_t end;	     /* enum jstack_end */
	uint32_t generation; /* of the description that the walk followed */
	uint32_t origin;     /* from profile_origin() */
	uint32_t class; /* 0, or 1 + the symbol id of a class, to go innermost */
	uint64_t hash;	/* set by stacks_find() */
};

/* Drops the runtime's frames, inside the innermost Java method, if it has one. */
static inline void raw_stack_trim_to_java(struct raw_stack *raw)
{
	for (uint32_t i = 0; i < raw->nr_frames; i++) {
		if (raw->frames[i].kind == JSTACK_FRAME_NATIVE ||
		    raw->frames[i].kind == JSTACK_FRAME_STUB)
			continue;
		raw->frames += i;
		raw->nr_frames -= i;
		return;
	}
}

struct stacks;

/* Without @positions, stacks that differ only in lines and bcis are one. */
struct stacks *stacks_new(struct namer *namer, bool positions);
void stacks_free(struct stacks *stacks);
/* Call this when addresses change their meaning, or the profile is another. */
void stacks_forget(struct stacks *stacks);

/* Gives the id, from profile_stack(), of a stack that has been added. */
bool stacks_find(struct stacks *stacks, struct raw_stack *raw, uint32_t *id);

/* The next two are for the stack that was last looked for, and not found. */

/* The struct jstack_frame that adding @raw will name, until the next call. */
const GArray *stacks_new_frames(struct stacks *stacks,
				const struct raw_stack *raw);
/* Names it, and gives its id. */
uint32_t stacks_add(struct stacks *stacks, struct profile *profile,
		    const struct raw_stack *raw);

/* The [broken:REASON] or [truncated] symbol for a walk that ended in @end. */
uint32_t stacks_end_marker(struct profile *profile, uint32_t end);

#endif
