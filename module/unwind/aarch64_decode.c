// SPDX-License-Identifier: GPL-2.0
/* aarch64: what an instruction does to sp, fp, lr and pc. */
#include "aarch64.h"

static u32 rd(u32 code)
{
	return a64_bits(code, 0, 5);
}

static u32 rn(u32 code)
{
	return a64_bits(code, 5, 5);
}

/* HotSpot reaches far by ADRP and ADD, or by MOVZ and two MOVKs (JDK 8+). */
u64 walk_aarch64_far_target(struct walk *w, u64 pc, u32 branch)
{
	u32 reg = rn(branch);
	u32 third = a64_insn_at(w, pc - 12);
	u32 second = a64_insn_at(w, pc - 8);
	u32 last = a64_insn_at(w, pc - 4);

	if ((second & 0x9f00001f) == (0x90000000 | reg) &&
	    (last & 0xffc003ff) == (0x91000000 | reg << 5 | reg)) {
		s64 pages =
			a64_signed(second, 5, 19) * 4 + a64_bits(second, 29, 2);

		return ((pc - 8) & ~0xfffULL) + pages * 4096 +
		       a64_bits(last, 10, 12);
	}
	if ((third & 0xffe0001f) == (0xd2800000 | reg) &&
	    (second & 0xffe0001f) == (0xf2a00000 | reg) &&
	    (last & 0xffe0001f) == (0xf2c00000 | reg))
		return a64_bits(third, 5, 16) |
		       (u64)a64_bits(second, 5, 16) << 16 |
		       (u64)a64_bits(last, 5, 16) << 32;
	return 0;
}

static void branch(struct walk *w, u64 pc, u32 code, struct insn *insn)
{
	if ((code & 0x7c000000) == 0x14000000) { /* B, BL */
		insn->kind = code >> 31 ? INSN_CALL : INSN_JUMP;
		insn->target = pc + a64_signed(code, 0, 26) * A64_INSN_BYTES;
	} else if ((code & 0x7c000000) == 0x34000000 ||
		   code >> 24 == 0x54) { /* CBZ, TBZ, B.cond */
		insn->kind = INSN_BRANCH;
		insn->target =
			pc +
			a64_signed(code, 5, a64_bits(code, 25, 1) ? 14 : 19) *
				A64_INSN_BYTES;
	} else if ((code & 0xfefff000) == 0xd63f0000) { /* BLR */
		insn->kind = INSN_CALL;
	} else if ((code & 0xfe9ff000) == 0xd61f0000) { /* BR, RET */
		if (rn(code) == A64_LR ||
		    (code & 0xfffffbff) == 0xd65f0bff) /* RETAA, RETAB */
			insn->kind = INSN_RETURN;
		else if (walk_aarch64_far_target(w, pc, code))
			insn->kind = INSN_FAR_JUMP;
		else
			insn->kind = INSN_COMPUTED_JUMP;
	} else if (code >> 24 == 0xd4 &&
		   (code & 0xffe0001f) != 0xd4000001) { /* traps but SVC */
		insn->kind = INSN_STOP;
	}
}

static void add_immediate(u32 code, struct insn *insn)
{
	s32 value = a64_bits(code, 10, 12) << (a64_bits(code, 22, 1) ? 12 : 0);

	if (a64_bits(code, 30, 1))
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
static void set_link(u64 pc, u32 code, struct insn *insn)
{
	insn->kind = INSN_JUMP;
	insn->target = pc + a64_signed(code, 5, 19) * A64_INSN_BYTES;
}

/* HotSpot moves sp by 4 KiB and more through a register that it has just set. */
static void add_register(struct walk *w, u64 pc, u32 code, struct insn *insn)
{
	u32 before = a64_insn_at(w, pc - A64_INSN_BYTES);
	s32 value = a64_bits(before, 5, 16);

	if (rn(code) == A64_SP && !a64_bits(code, 10, 3) &&
	    (before & 0x7fe0001f) ==
		    (0x52800000 | a64_bits(code, 16, 5))) /* MOVZ */
		insn->sp_delta = a64_bits(code, 30, 1) ? -value : value;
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
static void pair(u32 code, struct insn *insn)
{
	bool vector = a64_bits(code, 26, 1), load = a64_bits(code, 22, 1);
	u32 size = a64_bits(code, 30, 2), mode = a64_bits(code, 23, 2);
	s32 offset = a64_signed(code, 15, 7) * (vector	  ? 4 << size :
						size == 2 ? 8 :
							    4);
	u8 first = moves(rd(code), load),
	   second = moves(a64_bits(code, 10, 5), load);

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

static void single(u32 code, struct insn *insn)
{
	bool scaled = a64_bits(code, 24, 1);
	u32 mode = a64_bits(code, 10, 2);
	s32 offset = scaled ? (s32)a64_bits(code, 10, 12) * WORD :
			      a64_signed(code, 12, 9);

	if (!scaled && a64_bits(code, 21, 1)) /* by register, or atomic */
		return;
	insn->sp_delta = !scaled && mode & 1 ? offset : 0;
	insn->slot = !scaled && mode == 1 ? 0 : offset;
	if ((code & 0xfe800000) == 0xf8000000) /* a whole integer register */
		insn->flags = moves(rd(code), a64_bits(code, 22, 1));
}

/* LD1 and ST1 of whole registers, post-indexed by their size or by a register. */
static void structures(u32 code, struct insn *insn)
{
	static const u8 registers[16] = {
		[0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2
	};

	if (a64_bits(code, 16, 5) == 31)
		insn->sp_delta = registers[a64_bits(code, 12, 4)] *
				 (8 << a64_bits(code, 30, 1));
	else
		insn->kind = INSN_SP_LOST;
}

void walk_aarch64_decode(struct walk *w, u64 pc, struct insn *insn)
{
	u32 code = a64_insn_at(w, pc);

	*insn = (struct insn){ .size = A64_INSN_BYTES };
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
