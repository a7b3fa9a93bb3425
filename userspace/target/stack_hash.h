/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A keyed hash of raw stacks, taken from the root in. Outer frames that are the
 * same as in the last stack are only compared, which is quicker.
 */
#ifndef KJSTACK_TARGET_STACK_HASH_H
#define KJSTACK_TARGET_STACK_HASH_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "uapi/jstack.h"

#define HASH_STEP 4

struct frame_words {
	uint64_t addr;
	uint64_t rest;
};

struct stack_hash {
	uint64_t ignored; /* bits of a frame's second word */
	uint64_t keys[3];
	/* Of the last stack. The nth covers its end and its n * HASH_STEP outer frames. */
	uint64_t *outer;
	struct frame_span *spans; /* copies of those frames, from the root in */
	uint32_t nr_spans;
	uint32_t room; /* in both, as frames */
};

/* Without @positions, bcis make no difference. */
void stack_hash_init(struct stack_hash *hash, bool positions);
void stack_hash_clear(struct stack_hash *hash);

/* @frames are innermost first. @tag counts in the result, but not in @outer. */
uint64_t stack_hash_of(struct stack_hash *hash,
		       const struct jstack_frame *frames, uint32_t nr_frames,
		       uint32_t end, uint64_t tag);

/* What tells a frame from others. */
static inline struct frame_words
stack_hash_words(const struct stack_hash *hash,
		 const struct jstack_frame *frame)
{
	struct frame_words words;

	memcpy(&words, frame, sizeof(words));
	words.rest |= hash->ignored;
	return words;
}

#endif
