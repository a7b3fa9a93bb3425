/* SPDX-License-Identifier: GPL-2.0 */
/* Rows that help the kernel to work out an aarch64 stub's shape where no rule does. */
#ifndef KJSTACK_RULES_HINTS_H
#define KJSTACK_RULES_HINTS_H

#include <stdbool.h>

#include "rules/routines.h"

/* Is @name listed as an aarch64 stub that keeps sp, and returns through lr? */
bool hints_is_leaf(const char *name);

/*
 * A stub lies from @start to @end in @code, after all earlier ones. Its rows lie
 * @code's size further on, so add them after all the rules.
 */
void hints_add(struct rule_set *rules, const struct code *code, uint32_t start,
	       uint32_t end, bool leaf);

#endif
