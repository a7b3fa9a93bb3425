/* SPDX-License-Identifier: GPL-2.0 */
/* Builds the rows and the distinct rules of one unwind table. */
#ifndef KJSTACK_RULES_RULE_SET_H
#define KJSTACK_RULES_RULE_SET_H

#include <glib.h>
#include <stdint.h>

#include "uapi/jstack.h"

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

#endif
