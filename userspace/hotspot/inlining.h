/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns DebugNonSafepoints on in a running JVM. Each compilation reads the flag as
 * it starts (JDK 8 on), so code that is compiled already stays approximate.
 */
#ifndef KJSTACK_HOTSPOT_INLINING_H
#define KJSTACK_HOTSPOT_INLINING_H

#include "hotspot/jvm.h"

/* Writes the flag's one byte, unless it is on already. @jvm has a layout. */
bool jvm_make_inlining_exact(struct jvm *jvm, GError **error);
/* Is it on through such a write, by this reader or another? */
bool jvm_inlining_was_made_exact(struct jvm *jvm);
/* Was the nmethod of a compiled frame made without the flag? False if it is gone. */
bool jvm_frame_is_approximate(struct jvm *jvm,
			      const struct jstack_frame *frame);

#endif
