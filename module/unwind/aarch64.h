/* SPDX-License-Identifier: GPL-2.0 */
/* aarch64: the encodings that its files share. */
#ifndef JSTACK_UNWIND_AARCH64_H
#define JSTACK_UNWIND_AARCH64_H

#include "arch.h"
#include "memory.h"

#define A64_FIRST_SAVED 19
#define A64_FP 29
#define A64_LR 30
#define A64_SP 31
#define A64_INSN_BYTES 4

static inline u32 a64_bits(u32 insn, unsigned int low, unsigned int count)
{
	return insn >> low & ((1U << count) - 1);
}

static inline s64 a64_signed(u32 insn, unsigned int low, unsigned int count)
{
	return sign_extend64(insn >> low, count - 1);
}

/* The instruction at @pc in the code window, or 0, which is undefined. */
static inline u32 a64_insn_at(struct walk *w, u64 pc)
{
	const u8 *code = pc % A64_INSN_BYTES ?
				 NULL :
				 walk_view(w, &w->code, pc, A64_INSN_BYTES);
	u32 insn = 0;

	if (code)
		memcpy(&insn, code, sizeof(insn));
	return insn;
}

/* The fixed address that the BR or BLR at @pc was just given, or 0. */
u64 walk_aarch64_far_target(struct walk *w, u64 pc, u32 branch);

#endif
