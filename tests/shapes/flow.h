/* SPDX-License-Identifier: GPL-2.0 */
/* Carries states forward from a blob's entries, along every path, until they settle. */
#ifndef JSTACK_SHAPES_FLOW_H
#define JSTACK_SHAPES_FLOW_H

#include "machine.h"

/* An instruction, on the paths that reach it with one value of sp. */
struct point {
	struct machine before;
	struct effect effect;
	uint32_t offset;
	bool is_safepoint; /* a call that the JVM itself can walk past */
	/* The state contradicts the JVM's frame size, or a return goes astray. */
	bool is_unsound;
	struct point *other; /* the same instruction, with another sp */
};

struct analysis {
	const struct cache *cache;
	const struct isa *isa;
	const struct blob *blob;
	uint32_t size;
	struct point **points; /* by offset; NULL where nothing leads */
	GPtrArray *pending;    /* the points whose state has changed */
};

/* It also gives a MARK_ENTRY to each stub that @blob calls or jumps to. */
struct analysis *analyse(const struct cache *cache, const struct blob *blob);
void analysis_free(struct analysis *flow);

#endif
