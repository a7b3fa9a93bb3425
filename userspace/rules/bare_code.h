/* SPDX-License-Identifier: GPL-2.0 */
/*
 * musl is built without CFI, and every thread starts and waits in it. Its rules
 * are derived from its instructions, as those of HotSpot's stubs are.
 */
#ifndef KJSTACK_RULES_BARE_CODE_H
#define KJSTACK_RULES_BARE_CODE_H

#include "elf/excerpts.h"
#include "elf/symbols.h"
#include "rules/rule_set.h"

/* Row starts count from @base. */
struct rule_set *bare_code_rules(const struct excerpt *code,
				 const struct symbols *symbols, uint64_t base);

#endif
