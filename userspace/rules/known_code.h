/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rules for code that often has no CFI but can be known by its instructions:
 * PLTs, signal trampolines and the first frames of processes and threads.
 */
#ifndef KJSTACK_RULES_KNOWN_CODE_H
#define KJSTACK_RULES_KNOWN_CODE_H

#include "elf/symbols.h"
#include "rules/rule_set.h"

/* What there is of it in @file, in a form that compares byte for byte. */
GBytes *known_code_find(const struct elf_file *file,
			const struct symbols *symbols, uint64_t base);

/* Lays its rules over those in @set. Both count from the same base. */
void known_code_apply(GBytes *known, struct rule_set *set);

#endif
