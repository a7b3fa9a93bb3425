/* SPDX-License-Identifier: GPL-2.0 */
/* Builds the stack that a state describes, and has the module's unwinder walk it. */
#ifndef JSTACK_SHAPES_TRIAL_H
#define JSTACK_SHAPES_TRIAL_H

#include "flow.h"

enum arrival {
	INTERRUPTED,
	BELOW_LEAF, /* at a return address, from a stub or native code */
	BELOW_JAVA, /* at a return address, from a compiled method */
	NR_ARRIVALS,
};

/* From the best to the worst. */
enum outcome {
	RIGHT,
	WRONG_FP,
	BROKEN,
	WRONG_CALLER, /* its pc or its sp */
	NO_TRUTH,     /* the analysis has lost sp or the return address */
	UNSOUND,      /* see struct point */
	NR_OUTCOMES,
};

/* Between them, the two stacks show both the unwinder's first and last word. */
struct verdict {
	/* The call was a virtual one, so it proves little; other words are junk. */
	enum outcome clean;
	/* Every other word is a stale return address from a call to this code. */
	enum outcome littered;
};

void trial_prepare(const struct cache *cache);
/* Without @rules, a stub is as it would be before the reader has described it. */
struct verdict trial_run(const struct analysis *flow, const struct point *point,
			 enum arrival arrival, bool rules);

#endif
