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

static __always_inline struct walk_method *walk_method_slot(struct walk *w,
							    u64 addr)
{
	return w->methods + walk_hash(addr, WALK_METHOD_BITS);
}

/* Classes are unloaded and their memory reused, so read it once in each walk. */
static __always_inline bool walk_method_holds(const struct walk *w,
					      const struct walk_method *slot,
					      u64 addr)
{
	return slot->addr == addr && slot->checked == w->id;
}

static inline const struct walk_method *walk_method(struct walk *w, u64 addr)
{
	struct walk_method *method = walk_method_slot(w, addr);

	if (likely(walk_method_holds(w, method, addr)))
		return method;
	return walk_read_method(w, addr, method) ? method : NULL;
}

#endif
