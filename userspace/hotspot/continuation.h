/* SPDX-License-Identifier: GPL-2.0 */
/* What a walk needs to get from a virtual thread to its chunks and its carrier. */
#ifndef KJSTACK_HOTSPOT_CONTINUATION_H
#define KJSTACK_HOTSPOT_CONTINUATION_H

#include "hotspot/jvm.h"

/* Adds to a running JVM's layout whatever of that has come into being. */
void continuation_refresh(struct jvm *jvm);

/* Will a refresh after the JVM's first yield let walks go on into chunks? */
static inline bool
continuation_awaits_yield(const struct jstack_hotspot *layout)
{
	return layout && layout->chunks.chunk_size.width &&
	       !layout->chunks.yield_end;
}

/* Has the JVM ever made a virtual thread? */
bool continuation_is_in_use(struct jvm *jvm);

/* A Continuation's StackChunks, newest first, as objects of heap.h; 0 at the end. */
uint64_t continuation_tail(struct jvm *jvm, uint64_t continuation);
uint64_t continuation_next_chunk(struct jvm *jvm, uint64_t chunk);

/*
 * Once Continuation.doYield has frozen its callers, it returns to the carrier
 * (JDK 21+). Given its code, is @pc past the point where it switches stacks?
 */
bool continuation_has_yielded(struct jvm *jvm, uint64_t code_start,
			      uint64_t pc);

#endif
