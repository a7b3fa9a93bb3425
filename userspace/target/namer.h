/* SPDX-License-Identifier: GPL-2.0 */
/* Names any frame of one process. */
#ifndef KJSTACK_TARGET_NAMER_H
#define KJSTACK_TARGET_NAMER_H

#include "device/session.h"
#include "profile/symbol.h"
#include "target/description.h"

enum naming {
	NAMED,	       /* as well as it ever will be */
	NAMELESS,      /* for now */
	NAMELESS_JAVA, /* a Java method that is gone, or cannot be read */
};

struct namer;

/* Borrows both. @session names kernel frames, and may be NULL. */
struct namer *namer_new(struct description *description,
			struct session *session);
void namer_free(struct namer *namer);

/*
 * Appends at least one struct symbol to @symbols, innermost first. The strings
 * last until the next call.
 */
enum naming namer_name(struct namer *namer, const struct jstack_frame *frame,
		       GArray *symbols);

/* Appends [unknown]. */
enum naming namer_unknown(GArray *symbols);

/* An address inside the instruction that a native or kernel frame is at. */
static inline uint64_t frame_instruction(const struct jstack_frame *frame)
{
	return frame->addr - !(frame->flags & JSTACK_FRAME_INTERRUPTED);
}

#endif
