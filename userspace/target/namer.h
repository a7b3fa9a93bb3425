/* SPDX-License-Identifier: GPL-2.0 */
/* Names any frame of one process. It only reads the description. */
#ifndef KJSTACK_TARGET_NAMER_H
#define KJSTACK_TARGET_NAMER_H

#include "device/session.h"
#include "profile/symbol.h"
#include "target/description.h"

struct namer;

/* Borrows both. @session names kernel frames, and may be NULL. */
struct namer *namer_new(struct description *description,
			struct session *session);
void namer_free(struct namer *namer);

/*
 * Appends at least one struct symbol to @symbols, innermost first. The strings
 * last until the next call. Returns false if a later try may find a better name.
 * @generation is that of the description when the frame was walked.
 */
bool namer_name_as_of(struct namer *namer, const struct jstack_frame *frame,
		      uint32_t generation, GArray *symbols);

static inline bool namer_name(struct namer *namer,
			      const struct jstack_frame *frame, GArray *symbols)
{
	return namer_name_as_of(namer, frame, UINT32_MAX, symbols);
}

/* An address inside the instruction that a native or kernel frame is at. */
static inline uint64_t frame_instruction(const struct jstack_frame *frame)
{
	return frame->addr - !(frame->flags & JSTACK_FRAME_INTERRUPTED);
}

#endif
