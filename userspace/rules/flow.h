/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows the routines in one piece of code, one at a time, and collects a
 * rule for each instruction of those that its user accepts.
 */
#ifndef KJSTACK_RULES_FLOW_H
#define KJSTACK_RULES_FLOW_H

#include "rules/rule_set.h"
#include "rules/state.h"

#define FLOW_MAX_SIZE (4 << 20)

/* The callers are interpreted, or entry frames: see locate_caller(). */
#define FLOW_ANY_SP (1 << 0)
/* The code builds frames for others, and returns into the last of them. */
#define FLOW_BUILDS_FRAMES (1 << 1)
/* The entry state is certain: take whatever follows from it. */
#define FLOW_UNCHECKED (1 << 2)
/* A computed jump leads, among other places, to the next instruction. */
#define FLOW_PAST_INDIRECT (1 << 3)

/* What became of the guess that a routine starts here, in that state. */
enum verdict {
	VERDICT_NOT_CODE, /* whatever the state */
	VERDICT_REFUTED,  /* some path returns to who knows where */
	VERDICT_CONFLICT, /* it jumps into accepted code that has other rules */
	VERDICT_OPEN,	  /* no path returns */
	VERDICT_PROVED, /* all that return do so to the caller, sp and fp right */
};

struct flow;

/* Borrows @code, whose size is at most FLOW_MAX_SIZE. */
struct flow *flow_new(const struct isa *isa, const uint8_t *code,
		      uint32_t size);
void flow_free(struct flow *flow);

/* The instruction at @offset, which is less than the size. */
struct insn flow_insn(struct flow *flow, uint32_t offset);
/* Says that the call at @offset may not return. */
void flow_stop_at(struct flow *flow, uint32_t offset);
bool flow_is_accepted(const struct flow *flow, uint32_t offset);

enum verdict flow_follow(struct flow *flow, uint32_t entry,
			 const struct state *state, unsigned int flags);
/* Keeps the rules of the routine that was followed last. */
void flow_accept(struct flow *flow);
/* Follows code that is one C function, and accepts it unless it is refuted. */
bool flow_follow_function(struct flow *flow);
/* Takes back those of the routine that was last in conflict with another. */
void flow_retract(struct flow *flow);
/* The state at the nearest accepted computed jump before @offset, or NULL. */
const struct state *flow_indirect_before(const struct flow *flow,
					 uint32_t offset);

/* Adds rows as if the code began at @base. Returns where its last rule ends. */
uint32_t flow_rows(const struct flow *flow, uint32_t base,
		   struct rule_set *rules);

#endif
