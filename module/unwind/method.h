/* SPDX-License-Identifier: GPL-2.0 */
/* What a walk needs to know of a HotSpot Method. */
#ifndef JSTACK_UNWIND_METHOD_H
#define JSTACK_UNWIND_METHOD_H

#include "state.h"

/* In words. */
struct walk_geometry {
	u64 locals;
	u64 max_stack;
};

bool walk_read_method(struct walk *w, u64 addr, struct walk_method *method);
bool walk_read_geometry(struct walk *w, const struct walk_method *method,
			struct walk_geometry *geometry);

/* Classes are unloaded and their memory reused, so read it once in each walk. */
static inline const struct walk_method *walk_method(struct walk *w, u64 addr)
{
	struct walk_method *method =
		&w->methods[walk_hash(addr, WALK_METHOD_BITS)];

	if (likely(method->addr == addr && method->checked == w->id))
		return method;
	return walk_read_method(w, addr, method) ? method : NULL;
}

#endif
