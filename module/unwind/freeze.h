/* SPDX-License-Identifier: GPL-2.0 */
/* A virtual thread that may be half way through a freeze (JDK 21+). */
#ifndef JSTACK_UNWIND_FREEZE_H
#define JSTACK_UNWIND_FREEZE_H

#include "steps.h"

struct walk_mount {
	u64 thread;
	u64 entry; /* the ContinuationEntry */
	bool thawing;
	/* The frame that has called doYield, or NULL. */
	const struct jstack_frame *yielder;
};

/* The newest chunk, whose frames are the last that were emitted. */
struct walk_tail {
	u64 chunk;
	const struct jstack_frame *newest;
	bool has_parent;
};

const struct jstack_frame *walk_find_yielder(const struct walk *w);
/*
 * Takes out those of the tail's frames that are on the stack too. Returns false
 * if there is no telling which they are.
 */
bool walk_join_tail(struct walk *w, const struct walk_mount *mount,
		    const struct walk_tail *tail);

#endif
