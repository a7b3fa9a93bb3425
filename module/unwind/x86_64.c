// SPDX-License-Identifier: GPL-2.0
/* x86-64: registers and signal frames. */
#include "arch.h"
#include "memory.h"
#include "x86_64.h"

#define SIGNAL_REGS_OFFSET 40 /* ucontext.uc_mcontext */

/* The handler's return has popped all but the ucontext. */
static bool restore_signal(struct walk *w)
{
	static const u8 order[] = { R8,	 R9,  R10, R11, R12, R13, R14, R15,
				    RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP };
	struct walk_regs *regs = &w->request.regs;
	const u64 *saved = walk_stack_words(w, w->at.sp + SIGNAL_REGS_OFFSET,
					    ARRAY_SIZE(order) + 1);

	if (!saved)
		return false;
	for (unsigned int i = 0; i < ARRAY_SIZE(order); i++)
		regs->regs[order[i]] = saved[i];
	regs->pc = saved[ARRAY_SIZE(order)];
	regs->known = (1 << ARRAY_SIZE(order)) - 1;
	return true;
}

const struct walk_arch walk_x86_64 = {
	.sp = RSP,
	.fp = RBP,
	.lr = WALK_NO_REGISTER,
	.thread = R15,
	.method = RBX,
	.bcp = R13,
	.red_zone = 128,
	.frameless = {
		.sp = { .base = RSP, .offset = WORD },
		.pc = { .base = JSTACK_BASE_CFA, .offset = -WORD, .deref = 1 },
		.fp = { .base = RBP },
	},
	.decode = walk_x86_64_decode,
	.follows_call = walk_x86_64_follows_call,
	.jump_target = walk_x86_64_jump_target,
	.restore_signal = restore_signal,
};
