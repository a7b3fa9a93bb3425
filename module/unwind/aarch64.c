// SPDX-License-Identifier: GPL-2.0
/* aarch64: registers, calls and signal frames. */
#include "aarch64.h"

#define MAX_ADDRESS_INSNS 3 /* that a far jump needs to make its target */

#define SIGNAL_REGS_OFFSET 312 /* rt_sigframe.uc.uc_mcontext.regs */

static bool follows_call(struct walk *w, u64 pc, u64 *target)
{
	u64 call = pc - A64_INSN_BYTES;
	u32 insn = a64_insn_at(w, call);

	if ((insn & 0xfc000000) == 0x94000000) { /* BL */
		*target = call + a64_signed(insn, 0, 26) * A64_INSN_BYTES;
		return true;
	}
	if ((insn & 0xfefff000) != 0xd63f0000) /* BLR, authenticated or not */
		return false;
	*target = walk_aarch64_far_target(w, call, insn);
	return true;
}

static bool leaves_frame_alone(const struct insn *insn)
{
	return insn->kind == INSN_PLAIN && !insn->sp_delta && !insn->flags;
}

static u64 jump_target(struct walk *w, u64 pc)
{
	struct insn insn;

	walk_aarch64_decode(w, pc, &insn);
	if (insn.kind == INSN_JUMP)
		return insn.target;
	for (int i = 0; i < MAX_ADDRESS_INSNS && leaves_frame_alone(&insn);
	     i++) {
		pc += A64_INSN_BYTES;
		walk_aarch64_decode(w, pc, &insn);
	}
	if (insn.kind != INSN_FAR_JUMP)
		return 0;
	return walk_aarch64_far_target(w, pc, a64_insn_at(w, pc));
}

/* x0 to x30, sp and pc, in that order. */
static bool restore_signal(struct walk *w)
{
	struct walk_regs *regs = &w->request.regs;
	u64 addr = w->at.sp + SIGNAL_REGS_OFFSET;
	const u64 *saved = walk_stack_words(w, addr, JSTACK_NR_REGS);

	if (!saved)
		return false;
	memcpy(regs->regs, saved, sizeof(regs->regs));
	regs->known = ~0U;
	return walk_stack_word(w, addr + sizeof(regs->regs), &regs->pc);
}

const struct walk_arch walk_aarch64 = {
	.sp = A64_SP,
	.fp = A64_FP,
	.lr = A64_LR,
	.thread = 28,
	.method = 12,
	.bcp = 22,
	.loose_locals = true,
	.frameless = {
		.sp = { .base = A64_SP },
		.pc = { .base = A64_LR },
		.fp = { .base = A64_FP },
	},
	.decode = walk_aarch64_decode,
	.follows_call = follows_call,
	.jump_target = jump_target,
	.stub_shape = walk_aarch64_stub_shape,
	.restore_signal = restore_signal,
};
