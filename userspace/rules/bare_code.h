/* SPDX-License-Identifier: GPL-2.0 */
/*
 * musl is built without CFI, and every thread starts and waits in it. Its rules
 * are derived from its instructions, as those of HotSpot's stubs are.
 */
#ifndef KJSTACK_RULES_BARE_CODE_H
#define KJSTACK_RULES_BARE_CODE_H

#include "elf/symbols.h"
#include "rules/rule_set.h"

struct bare_code {
	GBytes *bytes;
	uint64_t addr;
	uint16_t machine;
};

/* Copies @file's .text; or nothing, if that is too large or not @wanted. */
struct bare_code bare_code_copy(const struct elf_file *file, bool wanted);

/* Row starts count from @base. */
struct rule_set *bare_code_rules(const struct bare_code *code,
				 const struct symbols *symbols, uint64_t base);

#endif
