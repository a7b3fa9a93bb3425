// SPDX-License-Identifier: GPL-2.0
/* aarch64: what an instruction does to sp, fp, lr and pc. */
#include "aarch64.h"

#define MAX_ADDRESS_INSNS 3 /* that a far jump needs to make its target */

static u32 bits(u32 insn, unsigned int low, unsigned int count)
{
	return insn >> low & ((1U << count) - 1);
}

static s64 signed_bits(u32 insn, unsigned int low, unsigned int count)
{
	return sign_extend64(insn >> low, count - 1);
}

/* The instruction at @pc in the code window, or 0, which is undefined. */
static u32 insn_at(struct walk *w, u64 pc)
{
	const u8 *code = pc % A64_INSN_BYTES ?
				 NULL :
				 walk_view(w, &w->code, pc, A64_INSN_BYTES);
	u32 insn = 0;

	if (code)
		memcpy(&insn, code, sizeof(insn));
	return insn;
}

/* Authenticated or not. */
static bool is_blr(u32 code)
{
	return (code & 0xfefff000) == 0xd63f0000;
}

static u32 rd(u32 code)
{
	return bits(code, 0, 5);
}

static u32 rn(u32 code)
{
	return bits(code, 5, 5);
}

/*
 * The fixed address that the BR or BLR at @pc was just given, or 0. HotSpot
 * reaches far by ADRP and ADD, or by MOVZ and two MOVKs (JDK 8+).
 */
static u64 far_target(struct walk *w, u64 pc, u32 branch)
{
	u32 reg = rn(branch);
	u32 third = insn_at(w, pc - 12);
	u32 second = insn_at(w, pc - 8);
	u32 last = insn_at(w, pc - 4);

	if ((second & 0x9f00001f) == (0x90000000 | reg) &&
	    (last & 0xffc003ff) == (0x91000000 | reg << 5 | reg)) {
		s64 pages =
			signed_bits(second, 5, 19) * 4 + bits(second, 29, 2);

		return ((pc - 8) & ~0xfffULL) + pages * 4096 +
		       bits(last, 10, 12);
	}
	if ((third & 0xffe0001f) == (0xd2800000 | reg) &&
	    (second & 0xffe0001f) == (0xf2a00000 | reg) &&
	    (last & 0xffe0001f) == (0xf2c00000 | reg))
		return bits(third, 5, 16) | (u64)bits(second, 5, 16) << 16 |
		       (u64)bits(last, 5, 16) << 32;
	return 0;
}

static void branch(struct walk *w, u64 pc, u32 code, struct walk_insn *insn)
{
	if ((code & 0x7c000000) == 0x14000000) { /* B, BL */
		insn->kind = code >> 31 ? INSN_CALL : INSN_JUMP;
		insn->target = pc + signed_bits(code, 0, 26) * A64_INSN_BYTES;
	} else if ((code & 0x7c000000) == 0x34000000 ||
		   code >> 24 == 0x54) { /* CBZ, TBZ, B.cond */
		insn->kind = INSN_BRANCH;
		insn->target =
			pc + signed_bits(code, 5, bits(code, 25, 1) ? 14 : 19) *
				     A64_INSN_BYTES;
	} else if (is_blr(code)) {
		insn->kind = INSN_CALL;
	} else if ((code & 0xfe9ff000) == 0xd61f0000) { /* BR, RET */
		if (rn(code) == A64_LR ||
		    (code & 0xfffffbff) == 0xd65f0bff) /* RETAA, RETAB */
			insn->kind = INSN_RETURN;
		else if (far_target(w, pc, code))
			insn->kind = INSN_FAR_JUMP;
		else
			insn->kind = INSN_COMPUTED_JUMP;
	} else if (code >> 24 == 0xd4 &&
		   (code & 0xffe0001f) != 0xd4000001) { /* traps but SVC */
		insn->kind = INSN_STOP;
	}
}

static void add_immediate(u32 code, struct walk_insn *insn)
{
	s32 value = bits(code, 10, 12) << (bits(code, 22, 1) ? 12 : 0);

	if (bits(code, 30, 1))
		value = -value;
	if (rd(code) == A64_SP) {
		insn->sp_delta = value;
		if (rn(code) != A64_SP)
			insn->kind = rn(code) == A64_FP ? INSN_SP_FROM_FP :
							  INSN_SP_LOST;
	} else if (rd(code) == A64_FP && rn(code) == A64_SP) {
		insn->kind = INSN_FP_FROM_SP;
		insn->slot = value;
	} else if (rn(code) == A64_SP && !value) {
		insn->kind = INSN_SAVE_SP;
		insn->reg = rd(code);
	}
}

/* C1 calls its monitorexit stub by a jump, having set lr to where it goes on. */
static void set_link(u64 pc, u32 code, struct walk_insn *insn)
{
	insn->kind = INSN_JUMP;
	insn->target = pc + signed_bits(code, 5, 19) * A64_INSN_BYTES;
}

/* HotSpot moves sp by 4 KiB and more through a register that it has just set. */
static void add_register(struct walk *w, u64 pc, u32 code,
			 struct walk_insn *insn)
{
	u32 before = insn_at(w, pc - A64_INSN_BYTES);
	s32 value = bits(before, 5, 16);

	if (rn(code) == A64_SP && !bits(code, 10, 3) &&
	    (before & 0x7fe0001f) ==
		    (0x52800000 | bits(code, 16, 5))) /* MOVZ */
		insn->sp_delta = bits(code, 30, 1) ? -value : value;
	else
		insn->kind = INSN_SP_LOST;
}

static u8 moves(u32 reg, bool load)
{
	if (reg == A64_FP)
		return load ? INSN_LOADS_FP : INSN_STORES_FP;
	if (reg == A64_LR)
		return load ? INSN_LOADS_LR : INSN_STORES_LR;
	return 0;
}

/* LDP and STP. Mode 1 is post-indexed and 3 pre-indexed. */
static void pair(u32 code, struct walk_insn *insn)
{
	bool vector = bits(code, 26, 1), load = bits(code, 22, 1);
	u32 size = bits(code, 30, 2), mode = bits(code, 23, 2);
	s32 offset = signed_bits(code, 15, 7) * (vector	   ? 4 << size :
						 size == 2 ? 8 :
							     4);
	u8 first = moves(rd(code), load),
	   second = moves(bits(code, 10, 5), load);

	insn->sp_delta = mode & 1 ? offset : 0;
	insn->slot = mode == 1 ? 0 : offset;
	if (vector || size != 2)
		return;
	if (!first) {
		insn->flags = second;
		insn->slot += WORD;
	} else {
		insn->flags = rd(code) == A64_FP ? first | second : first;
	}
}

static void single(u32 code, struct walk_insn *insn)
{
	bool scaled = bits(code, 24, 1);
	u32 mode = bits(code, 10, 2);
	s32 offset = scaled ? (s32)bits(code, 10, 12) * WORD :
			      signed_bits(code, 12, 9);

	if (!scaled && bits(code, 21, 1)) /* by register, or atomic */
		return;
	insn->sp_delta = !scaled && mode & 1 ? offset : 0;
	insn->slot = !scaled && mode == 1 ? 0 : offset;
	if ((code & 0xfe800000) == 0xf8000000) /* a whole integer register */
		insn->flags = moves(rd(code), bits(code, 22, 1));
}

/* LD1 and ST1 of whole registers, post-indexed by their size or by a register. */
static void structures(u32 code, struct walk_insn *insn)
{
	static const u8 registers[16] = {
		[0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2
	};

	if (bits(code, 16, 5) == 31)
		insn->sp_delta =
			registers[bits(code, 12, 4)] * (8 << bits(code, 30, 1));
	else
		insn->kind = INSN_SP_LOST;
}

void walk_aarch64_decode(struct walk *w, u64 pc, struct walk_insn *insn)
{
	u32 code = insn_at(w, pc);

	*insn = (struct walk_insn){ .size = A64_INSN_BYTES };
	insn->uses_slot = (code & 0x0a0003e0) == 0x080003e0;
	if (!(code >> 16))
		insn->kind = INSN_STOP;
	else if ((code & 0x1c000000) == 0x14000000)
		branch(w, pc, code, insn);
	else if ((code & 0xff00001f) == (0x10000000 | A64_LR)) /* ADR */
		set_link(pc, code, insn);
	else if ((code & 0xbf800000) == 0x91000000)
		add_immediate(code, insn);
	else if ((code & 0xbfe0001f) == 0x8b20001f)
		add_register(w, pc, code, insn);
	else if ((code & 0xff80001f) == 0x9200001f ||
		 (code & 0xffe0f81f) == 0x0420501f)
		insn->kind = INSN_SP_LOST; /* AND; SVE's ADDVL */
	else if (rn(code) != A64_SP)
		return;
	else if ((code & 0x3a000000) == 0x28000000)
		pair(code, insn);
	else if ((code & 0x3a000000) == 0x38000000)
		single(code, insn);
	else if ((code & 0xbfa00000) == 0x0c800000)
		structures(code, insn);
}

bool walk_aarch64_follows_call(struct walk *w, u64 pc, u64 *target)
{
	u64 call = pc - A64_INSN_BYTES;
	u32 insn = insn_at(w, call);

	if ((insn & 0xfc000000) == 0x94000000) { /* BL */
		*target = call + signed_bits(insn, 0, 26) * A64_INSN_BYTES;
		return true;
	}
	if (!is_blr(insn))
		return false;
	*target = far_target(w, call, insn);
	return true;
}

static bool leaves_frame_alone(const struct walk_insn *insn)
{
	return insn->kind == INSN_PLAIN && !insn->sp_delta && !insn->flags;
}

u64 walk_aarch64_jump_target(struct walk *w, u64 pc)
{
	struct walk_insn insn;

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
	return far_target(w, pc, insn_at(w, pc));
}
