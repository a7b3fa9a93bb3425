// SPDX-License-Identifier: GPL-2.0
/*
 * On x86-64 a trap leaves the pc one byte past the breakpoint. If that is the end
 * of the instruction, as of "push rbp", a CPU sample in the trap would be unwound
 * as if it had run. So a longer one is taken: a push if there is one, since the
 * kernel emulates those, and steps most others with a second trap.
 */
#include "isa/breakpoint.h"

static bool is_long_push(const uint8_t *code, const struct insn *insn)
{
	return insn->length == 2 && code[0] == 0x41 && (code[1] & 0xf8) == 0x50;
}

static bool keeps(const struct insn *insn, uint32_t registers)
{
	uint64_t written = insn->clobbers;

	for (unsigned int i = 0; i < insn->nr_ops; i++)
		if (insn->ops[i].kind != OP_STORE)
			written |= 1ULL << insn->ops[i].reg;
	return (insn->kind == INSN_PLAIN || insn->kind == INSN_NOP) &&
	       !(written & registers);
}

size_t breakpoint_offset(const struct isa *isa, const uint8_t *code,
			 size_t size, uint32_t registers)
{
	struct insn insn;
	size_t best = 0;

	if (isa->machine != EM_X86_64)
		return 0;
	for (size_t at = 0; at < size; at += insn.length) {
		isa->decode(code + at, size - at, &insn);
		/* A trap is another's breakpoint, which hides what follows. */
		if (insn.kind == INSN_TRAP || is_long_push(code + at, &insn))
			return at;
		if (insn.length > 1)
			best = at;
		if (!keeps(&insn, registers))
			break;
	}
	return best;
}
