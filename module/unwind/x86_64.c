// SPDX-License-Identifier: GPL-2.0
/* x86-64: registers, calls and signal frames. */
#include "arch.h"
#include "memory.h"
#include "x86_64.h"

/* The longest that we look for: movabs $target, %r10; call *%r10 */
#define FAR_CALL_BYTES 13
#define MOVABS_BYTES 10
#define SIGNAL_REGS_OFFSET 40 /* ucontext.uc_mcontext */

/* The length of "call *r/m" that begins at @code, less any prefix; or 0. */
static unsigned int indirect_call_size(const u8 *code)
{
	unsigned int mod = code[1] >> 6, rm = code[1] & 7;

	if (code[0] != 0xff || (code[1] >> 3 & 7) != 2)
		return 0;
	if (mod == 3)
		return 2;
	if (mod == 0)
		return rm == 5 ? 6 : rm == 4 ? ((code[2] & 7) == 5 ? 7 : 3) : 2;
	return (mod == 1 ? 3 : 6) + (rm == 4);
}

static bool follows_call(struct walk *w, u64 pc, u64 *target)
{
	const u8 *code =
		walk_view(w, &w->code, pc - FAR_CALL_BYTES, FAR_CALL_BYTES);
	const u8 *end;
	s32 distance;

	if (!code)
		return false;
	end = code + FAR_CALL_BYTES;
	if (!memcmp(code, "\x49\xba", 2) &&
	    !memcmp(end - 3, "\x41\xff\xd2", 3)) {
		memcpy(target, code + 2, sizeof(*target));
		return true;
	}
	if (end[-5] == 0xe8) {
		memcpy(&distance, end - 4, sizeof(distance));
		*target = pc + distance;
		return true;
	}
	for (unsigned int size = 2; size <= 7; size++)
		if (indirect_call_size(end - size) == size)
			return true;
	return false;
}

static u64 far_jump_target(struct walk *w, u64 start)
{
	const u8 *code = walk_view(w, &w->code, start, FAR_CALL_BYTES);
	u64 target = 0;

	if (code && !memcmp(code, "\x49\xba", 2) &&
	    !memcmp(code + MOVABS_BYTES, "\x41\xff\xe2", 3))
		memcpy(&target, code + 2, sizeof(target));
	return target;
}

static u64 jump_target(struct walk *w, u64 pc)
{
	struct insn insn;

	walk_x86_64_decode(w, pc, &insn);
	if (insn.kind == INSN_JUMP)
		return insn.target;
	if (insn.kind == INSN_COMPUTED_JUMP)
		return far_jump_target(w, pc - MOVABS_BYTES);
	return far_jump_target(w, pc);
}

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
	.follows_call = follows_call,
	.jump_target = jump_target,
	.restore_signal = restore_signal,
};
