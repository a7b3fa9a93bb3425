// SPDX-License-Identifier: GPL-2.0
/* aarch64: registers and signal frames. */
#include "aarch64.h"

#define SIGNAL_REGS_OFFSET 312 /* rt_sigframe.uc.uc_mcontext.regs */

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
	.follows_call = walk_aarch64_follows_call,
	.jump_target = walk_aarch64_jump_target,
	.stub_shape = walk_aarch64_stub_shape,
	.restore_signal = restore_signal,
};
