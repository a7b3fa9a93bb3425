/* SPDX-License-Identifier: GPL-2.0 */
/* What a walk needs to get from a virtual thread to its carrier. */
#ifndef KJSTACK_HOTSPOT_CONTINUATION_H
#define KJSTACK_HOTSPOT_CONTINUATION_H

#include "hotspot/jvm.h"

/* Adds to a running JVM's layout whatever of that has come into being. */
void continuation_refresh(struct jvm *jvm);

/*
 * Once Continuation.doYield has frozen its callers, it returns to the carrier
 * (JDK 21+). Given its code, is @pc past the point where it switches stacks?
 */
bool continuation_has_yielded(struct jvm *jvm, uint64_t code_start,
			      uint64_t pc);

#endif
