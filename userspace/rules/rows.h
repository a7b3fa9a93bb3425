/* SPDX-License-Identifier: GPL-2.0 */
/* What the sources of a file's rules have in common. */
#ifndef KJSTACK_RULES_ROWS_H
#define KJSTACK_RULES_ROWS_H

#include <elf.h>
#include <stdbool.h>

#include "rules/rule_set.h"

/* DWARF's register numbers. */
enum {
	X86_RBP = 6,
	X86_RSP = 7,
	X86_NR_REGS = 16,
	ARM_FP = 29,
	ARM_LR = 30,
	ARM_SP = 31,
	ARM_NR_REGS = 32,
};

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
	if (machine == EM_AARCH64)
		return (struct jstack_rule){
			.kind = JSTACK_RULE_FRAME,
			.sp = { .base = ARM_SP, .offset = pushed },
			.pc = { .base = ARM_LR },
			.fp = { .base = ARM_FP },
		};
	return (struct jstack_rule){
		.kind = JSTACK_RULE_FRAME,
		.sp = { .base = X86_RSP, .offset = pushed + 8 },
		.pc = { .base = JSTACK_BASE_CFA, .offset = -8, .deref = 1 },
		.fp = { .base = X86_RBP },
	};
}

#endif
