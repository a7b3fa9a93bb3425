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
	uint32_t end;	 /* enum jstack_end */
	uint32_t origin; /* from profile_origin() */
};

struct named_stack {
	uint32_t id;	    /* from profile_stack() */
	enum naming naming; /* the worst of its frames' */
};

/* As namer_name(). */
typedef enum naming frame_namer(void *data, const struct jstack_frame *frame,
				GArray *symbols);

struct stacks;

/* Without @positions, stacks that differ only in lines and bcis are one. */
struct stacks *stacks_new(frame_namer *name, void *data, bool positions);
void stacks_free(struct stacks *stacks);

/* Call this when addresses change their meaning, or the profile is another. */
void stacks_forget(struct stacks *stacks);
struct named_stack stacks_intern(struct stacks *stacks, struct profile *profile,
				 const struct raw_stack *raw);

/* The [broken:REASON] or [truncated] symbol for a walk that ended in @end. */
uint32_t stacks_end_marker(struct profile *profile, uint32_t end);

#endif
