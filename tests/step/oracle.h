/* SPDX-License-Identifier: GPL-2.0 */
/* Judges the stack that was walked at one step. */
#ifndef STEP_ORACLE_H
#define STEP_ORACLE_H

#include "place.h"
#include "target/local_walk.h"

#define MAX_DEPTH 2048

struct stack {
	uint64_t pc;
	struct place *here;
	enum jstack_end end;
	bool needs_hint;	/* it breaks without its stub's */
	unsigned int nr_frames; /* innermost first */
	struct jstack_frame frames[MAX_DEPTH];
	struct place *places[MAX_DEPTH];
};

/* These take stacks that reached their root, and say what is false, or NULL. */
const char *oracle_check_workload(const struct stack *stack);
const char *oracle_check_change(const struct stack *now,
				const struct stack *before);

#endif
