/* SPDX-License-Identifier: GPL-2.0 */
/* Turns what is known at one instruction into its unwind rule. */
#ifndef KJSTACK_RULES_LOCATE_H
#define KJSTACK_RULES_LOCATE_H

#include "rules/state.h"

/* With @any_sp, the caller finds its frame by fp, so a near sp will do. */
struct jstack_rule locate_caller(const struct state *state, bool any_sp);
/* Does @rule, which may be another path's choice, find the caller in @state? */
bool locate_agrees(const struct state *state, const struct jstack_rule *rule);

#endif
