/* SPDX-License-Identifier: GPL-2.0 */
/* Judges the stack that was walked at one step. */
#ifndef STEP_ORACLE_H
#define STEP_ORACLE_H

#include "place.h"
#include "session/local_walk.h"

#define MAX_DEPTH 256

struct stack {
	uint64_t pc;
	struct place *here;
	enum jstack_end end;
	unsigned int nr_frames; /* innermost first */
	struct jstack_frame frames[MAX_DEPTH];
	struct place *places[MAX_DEPTH];
};

/*
 * What is false about @now, which reached its root, or NULL. @before is the
 * stack one step earlier, or NULL if that was not sound.
 */
const char *oracle_objection(const struct stack *now,
			     const struct stack *before);

#endif
