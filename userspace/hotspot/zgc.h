/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ZGC's references carry a colour, and may point to where their object was
 * before the last collection. This does what its load barrier would, read-only.
 */
#ifndef KJSTACK_HOTSPOT_ZGC_H
#define KJSTACK_HOTSPOT_ZGC_H

#include "hotspot/heap.h"
#include "hotspot/internal.h"

struct zgc;

/* To be freed with g_free(); NULL if the JVM does not export enough. */
struct zgc *zgc_new(struct jvm *jvm, GError **error);

void zgc_describe(const struct zgc *zgc, struct jstack_chunks *chunks);

/* Where the object is now, given a reference from the heap or a handle; or 0. */
uint64_t zgc_resolve(struct jvm *jvm, const struct zgc *zgc,
		     uint64_t reference);
/* The same for a reference in a thread's stack. */
uint64_t zgc_resolve_local(struct jvm *jvm, const struct zgc *zgc,
			   uint64_t reference);
struct guesses zgc_guess_local(struct jvm *jvm, const struct zgc *zgc,
			       uint64_t reference);

/* Has the last relocation taken what was at @addr to @object? */
bool zgc_has_moved_to(struct jvm *jvm, const struct zgc *zgc, uint64_t addr,
		      uint64_t object);
/* Is it certain that no object is at @addr now? */
bool zgc_is_free(struct jvm *jvm, const struct zgc *zgc, uint64_t addr);

#endif
