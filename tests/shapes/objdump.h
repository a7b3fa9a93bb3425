/* SPDX-License-Identifier: GPL-2.0 */
/* aarch64 instructions, as binutils reads them. */
#ifndef JSTACK_SHAPES_OBJDUMP_H
#define JSTACK_SHAPES_OBJDUMP_H

#include "machine.h"

#define A64_SP 31
#define MAX_OPERANDS 4

struct operand {
	enum {
		OPERAND_OTHER,
		OPERAND_REGISTER,
		OPERAND_NUMBER,
		OPERAND_LABEL, /* @value is its distance */
		OPERAND_SHIFT, /* left, by @value */
		OPERAND_MEMORY,
	} kind;
	uint8_t reg;	  /* an integer one, or NO_REGISTER */
	uint8_t bytes;	  /* of a register, or of a list of them */
	bool writes_back; /* before the access */
	uint64_t value;	  /* a memory operand's offset may be UNKNOWN */
};

struct a64_insn {
	const char *mnemonic; /* interned */
	const char *text;
	struct operand operands[MAX_OPERANDS];
};

/* Disassembles each word of @cache's code that was not seen before. */
void objdump_prepare(const struct cache *cache);
const struct a64_insn *objdump_insn(const struct blob *blob, uint32_t offset);

#endif
