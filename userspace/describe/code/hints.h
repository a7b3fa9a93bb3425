/* SPDX-License-Identifier: GPL-2.0 */
/* Rows that leave a stub's shape for the kernel to work out. */
#ifndef KJSTACK_DESCRIBE_CODE_HINTS_H
#define KJSTACK_DESCRIBE_CODE_HINTS_H

#include <stdbool.h>

#include "describe/rule_set.h"

/* Is @name listed as an aarch64 stub that keeps sp, and returns through lr? */
bool hints_is_leaf(const char *name);

/* A stub lies from @start to @end, which is after all earlier ones. */
void hints_add(struct rule_set *rules, uint32_t start, uint32_t end, bool leaf);

#endif
