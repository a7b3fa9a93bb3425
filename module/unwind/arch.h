/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between the architectures. Both compile on either. */
#ifndef JSTACK_UNWIND_ARCH_H
#define JSTACK_UNWIND_ARCH_H

#include "state.h"

enum insn_kind {
	INSN_PLAIN,	 /* at most, it moves sp by @sp_delta */
	INSN_SP_FROM_FP, /* sp = fp, and then as INSN_PLAIN */
	INSN_FP_FROM_SP, /* fp = sp + @slot */
	INSN_SAVE_SP,	 /* @reg = sp + @slot */
	INSN_POP_SP,
	INSN_SP_LOST, /* or copied from @reg */
	INSN_CALL,
	INSN_BRANCH,   /* to @target, or not */
	INSN_JUMP,     /* to @target */
	INSN_FAR_JUMP, /* to some fixed place in another blob */
	INSN_COMPUTED_JUMP,
	INSN_RETURN,
	INSN_STOP, /* a trap, or no instruction that we know */
};

/* fp is moved at sp + @slot; lr is in the next word if both are. */
#define INSN_LOADS_FP (1 << 0)
#define INSN_STORES_FP (1 << 1)
#define INSN_LOADS_LR (1 << 2)
#define INSN_STORES_LR (1 << 3)
#define INSN_PUSHES_REG (1 << 4)

/* An instruction, as far as it matters to the frame. */
struct walk_insn {
	u64 target;
	/* Wider than any operand, so that no sum or negation overflows. */
	s64 sp_delta;
	s64 slot; /* from sp as it was before */
	u8 size;
	u8 kind;
	u8 flags;
	u8 reg;		/* a DWARF number */
	bool uses_slot; /* it has an operand at sp plus a constant */
};

#define WALK_NO_REGISTER 0xff

struct walk_arch {
	u8 sp;
	u8 fp;
	u8 lr; /* or WALK_NO_REGISTER, where a call pushes */
	/* HotSpot's conventions, the same from JDK 8 to 27. */
	u8 thread;
	u8 method;
	u8 bcp;
	/* Locals may lie well above their frame; see locals_fit(). */
	bool loose_locals;
	u32 red_zone;
	struct walk_shape frameless;

	/* These three read through the code window. */
	void (*decode)(struct walk *w, u64 pc, struct walk_insn *insn);
	/* Does @pc follow a call? *@target is 0 if the code does not tell it. */
	bool (*follows_call)(struct walk *w, u64 pc, u64 *target);
	/* Where the jump leads that @pc is part of; 0 if it is no fixed jump. */
	u64 (*jump_target)(struct walk *w, u64 pc);
	/* Optional: the shape at the cursor of the stub that begins at @entry. */
	bool (*stub_shape)(struct walk *w, u64 entry, bool leaf,
			   struct walk_shape *shape);
	/* Loads request.regs from the signal frame at the cursor. */
	bool (*restore_signal)(struct walk *w);
};

extern const struct walk_arch walk_x86_64;
extern const struct walk_arch walk_aarch64;

void walk_x86_64_decode(struct walk *w, u64 pc, struct walk_insn *insn);
bool walk_x86_64_follows_call(struct walk *w, u64 pc, u64 *target);
u64 walk_x86_64_jump_target(struct walk *w, u64 pc);
void walk_aarch64_decode(struct walk *w, u64 pc, struct walk_insn *insn);
bool walk_aarch64_follows_call(struct walk *w, u64 pc, u64 *target);
u64 walk_aarch64_jump_target(struct walk *w, u64 pc);
bool walk_aarch64_stub_shape(struct walk *w, u64 entry, bool leaf,
			     struct walk_shape *shape);

static inline bool walk_calls_push(const struct walk *w)
{
	return w->arch->lr == WALK_NO_REGISTER;
}

#endif
