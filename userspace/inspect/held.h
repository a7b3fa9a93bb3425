/* SPDX-License-Identifier: GPL-2.0 */
/* The objects that a frame has locked, or is about to. */
#ifndef KJSTACK_INSPECT_HELD_H
#define KJSTACK_INSPECT_HELD_H

#include "hotspot/java.h"
#include "inspect/places.h"

/* uint64_t objects, newest first, less any that cannot be found. To be freed. */
GArray *held_objects(struct jvm *jvm, const struct place *place,
		     const struct java_scope *scope);

#endif
