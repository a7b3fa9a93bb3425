/* SPDX-License-Identifier: GPL-2.0 */
/* Builds the rows and the distinct rules of one unwind table. */
#ifndef KJSTACK_RULES_RULE_SET_H
#define KJSTACK_RULES_RULE_SET_H

#include <glib.h>

#include "isa/insn.h"

struct rule_set {
	GArray *rows;	   /* struct jstack_row */
	GArray *rules;	   /* struct jstack_rule */
	GHashTable *index; /* finds a rule in @rules */
};

struct rule_set *rule_set_new(void);
void rule_set_free(struct rule_set *set);

/*
 * @rule holds from @start on. Starts do not decrease; a second rule for one
 * start replaces the first, and one equal to its predecessor adds no row.
 */
void rule_set_add(struct rule_set *set, uint32_t start,
		  const struct jstack_rule *rule);

/* The index of @rule, which is added if new: for those who append rows. */
uint32_t rule_set_intern(struct rule_set *set, const struct jstack_rule *rule);

/* The rule that holds @at; JSTACK_RULE_NONE before the first row. */
const struct jstack_rule *rule_set_find(const struct rule_set *set,
					uint32_t at);

/* Bounds on what a hostile file can make us build. */
#define MAX_FILE_ROWS (1 << 22)
#define MAX_FILE_RULES (1 << 16)

static inline bool has_room(const struct rule_set *set)
{
	return set->rows->len < MAX_FILE_ROWS &&
	       set->rules->len < MAX_FILE_RULES;
}

/* For code that has only pushed @pushed bytes since it was called. */
static inline struct jstack_rule frameless_rule(uint16_t machine, int pushed)
{
	const struct isa *isa = isa_of(machine);
	const struct jstack_value below_cfa = { -8, 0, JSTACK_BASE_CFA, true };
	bool in_lr = isa->link != REG_NONE;

	return (struct jstack_rule){
		.kind = JSTACK_RULE_FRAME,
		.sp = { .base = isa->sp, .offset = pushed + (in_lr ? 0 : 8) },
		.pc = in_lr ? (struct jstack_value){ .base = isa->link } :
			      below_cfa,
		.fp = { .base = isa->fp },
	};
}

#endif
