/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the entries of a file's .eh_frame into rules. */
#ifndef KJSTACK_RULES_EH_FRAME_H
#define KJSTACK_RULES_EH_FRAME_H

#include "elf/excerpts.h"
#include "rules/rule_set.h"

/* Row starts count from @base, which is a multiple of 16. */
struct rule_set *eh_frame_rules(const struct excerpt *frame, uint64_t base);

#endif
