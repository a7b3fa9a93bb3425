// SPDX-License-Identifier: GPL-2.0
/*
 * The A64 instructions that write an integer register, write memory or branch.
 * The groups and their names are those of the Arm ARM's encoding index.
 *
 * Capstone 4, which Debian 12 has, will not do. It knows no LSE atomic, retaa or
 * SVE, says that cmp and tst write their first operand (4% of a libjvm's
 * instructions), and takes 440 ns for an instruction where this takes 9.
 */
#include <glib.h>
#include <string.h>

#include "isa/insn.h"

static uint32_t bits(uint32_t word, unsigned int low, unsigned int count)
{
	return word >> low & ((1U << count) - 1);
}

static int32_t signed_bits(uint32_t word, unsigned int low, unsigned int count)
{
	return (int32_t)(word << (32 - low - count)) >> (32 - count);
}

/* A register field in which 31 is the zero register, not sp. */
static uint8_t data_register(uint32_t word, unsigned int low)
{
	return bits(word, low, 5) == ARM_SP ? REG_NONE : bits(word, low, 5);
}

static void data_immediate(uint32_t word, struct insn *insn)
{
	uint8_t rd = bits(word, 0, 5), rn = bits(word, 5, 5);
	uint32_t immr = bits(word, 16, 6), imms = bits(word, 10, 6);
	int32_t imm = bits(word, 10, 12) << 12 * bits(word, 22, 1);
	/* A bit mask with ones from some low bit up, or 0. */
	int32_t mask = immr == imms + 1 && immr > 48 ? -(1 << (64 - immr)) : 0;

	if ((word & 0xbf800000) == 0x91000000) /* add, sub */
		insn_add(insn, OP_MOVE, rd, rn, bits(word, 30, 1) ? -imm : imm);
	else if ((word & 0xffc00000) == 0x92400000 && mask) /* and */
		insn_add(insn, OP_ALIGN, rd, data_register(word, 5), mask);
	/* The only constants that move sp are st1's negative steps. */
	else if ((word & 0xffc003e0) == 0xb24003e0 && mask) /* orr with zr */
		insn_add(insn, OP_SET, rd, REG_NONE, mask);
	else if ((word & 0xffe00000) == 0x92800000 && rd != ARM_SP) /* movn */
		insn_add(insn, OP_SET, rd, REG_NONE, ~bits(word, 5, 16));
	else if ((word & 0x3f000000) == 0x11000000 ||
		 ((word & 0x1f800000) == 0x12000000 && bits(word, 29, 2) != 3))
		insn_clobber(insn, rd); /* those that may write sp */
	else
		insn_clobber(insn, data_register(word, 0));
}

static void data_registers(uint32_t word, struct insn *insn)
{
	uint8_t rd = data_register(word, 0);

	if ((word & 0xffff8000) == 0xdac10000)
		return; /* pac, aut, xpac: the walk strips signatures */
	if ((word & 0x1fe00000) == 0x1a400000)
		return; /* ccmp, ccmn */
	if ((word & 0xffe0ffe0) == 0xaa0003e0 && rd != REG_NONE) /* mov */
		insn_add(insn, OP_MOVE, rd, data_register(word, 16), 0);
	else if ((word & 0x3fe00000) == 0x0b200000) /* add, sub extended */
		insn_clobber(insn, bits(word, 0, 5));
	else
		insn_clobber(insn, rd);
}

static void data_vectors(uint32_t word, struct insn *insn)
{
	static const struct {
		uint32_t mask, value;
	} to_integer[] = {
		{ 0xbfe0ec00, 0x0e002c00 }, /* smov, umov */
		{ 0x5f26fc00, 0x1e200000 }, /* fcvt[npmz][su] */
		{ 0x5f27fc00, 0x1e240000 }, /* fcvtas */
		{ 0x5f27fc00, 0x1e250000 }, /* fcvtau */
		{ 0x5f27fc00, 0x1e260000 }, /* fmov, fjcvtzs */
		{ 0x5f3e0000, 0x1e180000 }, /* fcvtz[su], fixed-point */
		{ 0xff20e000, 0x0420e000 }, /* SVE cnt, inc, dec */
		{ 0xfffff800, 0x04bf5000 }, /* SVE rdvl */
		{ 0xff2ee000, 0x0520a000 }, /* SVE last[ab], clast[ab] */
		{ 0xff38c000, 0x25208000 }, /* SVE cntp */
		{ 0xff38f800, 0x25288800 }, /* SVE incp, decp */
	};

	if ((word & 0xffa0f800) == 0x04205000) /* SVE addvl, addpl */
		insn_clobber(insn, bits(word, 0, 5));
	for (size_t i = 0; i < G_N_ELEMENTS(to_integer); i++)
		if ((word & to_integer[i].mask) == to_integer[i].value)
			insn_clobber(insn, data_register(word, 0));
}

struct access {
	bool load;
	bool vector;
	uint8_t size;
	uint8_t base;
};

static void transfer(struct insn *insn, const struct access *access,
		     uint8_t reg, int32_t offset)
{
	if (access->vector)
		reg = REG_NONE;
	if (!access->load)
		insn_add_store(insn, reg, access->base, offset, access->size);
	else if (access->size == 8 && reg != REG_NONE)
		insn_add(insn, OP_LOAD, reg, access->base, offset);
	else
		insn_clobber(insn, reg);
}

/* Bit 0 of an addressing mode asks for write-back; this one, afterwards. */
#define POST_INDEX 1

static void load_store_pair(uint32_t word, struct insn *insn)
{
	uint32_t opc = bits(word, 30, 2), mode = bits(word, 23, 2);
	bool vector = bits(word, 26, 1);
	struct access access = {
		.load = bits(word, 22, 1),
		.vector = vector,
		.size = 4 << (vector ? opc : opc / 2),
		.base = bits(word, 5, 5),
	};
	uint8_t regs[] = { data_register(word, 0), data_register(word, 10) };
	int32_t offset = signed_bits(word, 15, 7) * access.size;
	int32_t at = mode == POST_INDEX ? 0 : offset;
	int first = regs[0] == access.base; /* the base is loaded last */

	transfer(insn, &access, regs[first], at + first * access.size);
	transfer(insn, &access, regs[!first], at + !first * access.size);
	if (mode & 1)
		insn_add(insn, OP_MOVE, access.base, access.base, offset);
}

static void load_store_register(uint32_t word, struct insn *insn)
{
	uint32_t opc = bits(word, 22, 2), mode = bits(word, 10, 2);
	bool vector = bits(word, 26, 1);
	struct access access = {
		.load = vector ? opc & 1 : opc,
		.vector = vector,
		.size = vector && opc & 2 ? 16 : 1 << bits(word, 30, 2),
		.base = bits(word, 5, 5),
	};
	bool prefetch = !vector && access.size == 8 && opc == 2;
	uint8_t reg = prefetch ? REG_NONE : data_register(word, 0);
	int32_t offset = signed_bits(word, 12, 9);

	if (bits(word, 24, 1)) {
		transfer(insn, &access, reg, bits(word, 10, 12) * access.size);
	} else if (!bits(word, 21, 1)) {
		transfer(insn, &access, reg, mode == POST_INDEX ? 0 : offset);
		if (mode & 1)
			insn_add(insn, OP_MOVE, access.base, access.base,
				 offset);
	} else if (!vector && (access.load || mode != 2)) {
		insn_clobber(insn, reg); /* an indexed load, or an atomic */
	}
}

/* ld1 to st4. HotSpot saves vector registers with whole-register ones. */
static void load_store_structures(uint32_t word, struct insn *insn)
{
	static const uint8_t registers[16] = {
		[0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2,
	};
	uint32_t size = registers[bits(word, 12, 4)] * 8 << bits(word, 30, 1);
	bool whole = !bits(word, 24, 1);
	uint8_t base = bits(word, 5, 5);

	if (!bits(word, 22, 1))
		insn_add_store(insn, REG_NONE, base, 0, whole ? size : 8);
	if (!bits(word, 23, 1))
		return;
	if (whole && data_register(word, 16) == REG_NONE)
		insn_add(insn, OP_MOVE, base, base, size);
	else
		insn_add(insn, OP_ADD, base, data_register(word, 16), 0);
}

static void load_store_exclusive(uint32_t word, struct insn *insn)
{
	bool ordered = bits(word, 23, 1), pair = bits(word, 21, 1);
	uint8_t status = data_register(word, 16);

	if (pair && (ordered || !bits(word, 31, 1))) { /* cas, casp */
		insn_clobber(insn, status);
		insn_clobber(insn, ordered ? status : status + 1);
	} else if (bits(word, 22, 1)) {
		insn_clobber(insn, data_register(word, 0));
		insn_clobber(insn, data_register(word, 10));
	} else {
		insn_clobber(insn, status);
	}
}

static void load_store(uint32_t word, struct insn *insn)
{
	if (bits(word, 28, 2) == 3)
		load_store_register(word, insn);
	else if (bits(word, 28, 2) == 2)
		load_store_pair(word, insn);
	else if ((word & 0xbe000000) == 0x0c000000)
		load_store_structures(word, insn);
	else if ((word & 0x3f000000) == 0x08000000)
		load_store_exclusive(word, insn);
	else if (!bits(word, 26, 1) && bits(word, 24, 8) != 0xd8)
		insn_clobber(insn, data_register(word, 0)); /* ldr literal */
}

static enum insn_kind branch_register(uint32_t word, struct insn *insn)
{
	static const uint8_t kinds[8] = { INSN_INDIRECT, INSN_CALL,
					  INSN_RETURN };
	enum insn_kind kind = kinds[bits(word, 21, 3)];
	bool authenticates = bits(word, 11, 1);

	insn->via = kind == INSN_RETURN && authenticates ?
			    ARM_LR :
			    data_register(word, 5);
	return kind;
}

static enum insn_kind branch_or_system(uint32_t word, struct insn *insn)
{
	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		insn->distance = signed_bits(word, 0, 26) * 4;
		return bits(word, 31, 1) ? INSN_CALL : INSN_JUMP;
	}
	if ((word & 0x7e000000) == 0x36000000) { /* tbz, tbnz */
		insn->distance = signed_bits(word, 5, 14) * 4;
		return INSN_BRANCH;
	}
	if ((word & 0x7e000000) == 0x34000000 ||
	    (word & 0xff000000) == 0x54000000) { /* cbz, cbnz, b.cond */
		insn->distance = signed_bits(word, 5, 19) * 4;
		return (word & 0xff00000e) == 0x5400000e ? INSN_JUMP :
							   INSN_BRANCH;
	}
	if ((word & 0xfe1f0000) == 0xd61f0000)
		return branch_register(word, insn);
	if ((word & 0xff000000) == 0xd4000000) { /* svc goes on; brk does not */
		insn_clobber(insn, 0);
		return bits(word, 21, 3) ? INSN_TRAP : INSN_PLAIN;
	}
	if ((word & 0xffc00000) != 0xd5000000)
		return INSN_INVALID;
	if (bits(word, 21, 1)) /* mrs */
		insn_clobber(insn, data_register(word, 0));
	return word == 0xd503201f ? INSN_NOP : INSN_PLAIN;
}

static void decode(const uint8_t *code, size_t size, struct insn *insn)
{
	uint32_t word, group;

	*insn = (struct insn){ .length = MIN(size, 4), .via = REG_NONE };
	if (size < 4)
		return;
	memcpy(&word, code, sizeof(word));
	word = GUINT32_FROM_LE(word);
	group = bits(word, 25, 4);
	insn->kind = INSN_PLAIN;
	if ((group & 0xe) == 0x8)
		data_immediate(word, insn);
	else if ((group & 0xe) == 0xa)
		insn->kind = branch_or_system(word, insn);
	else if ((group & 0x5) == 0x4)
		load_store(word, insn);
	else if ((group & 0x7) == 0x5)
		data_registers(word, insn);
	else if ((group & 0x7) == 0x7 || group == 0x2)
		data_vectors(word, insn);
	else
		insn->kind = INSN_INVALID;
}

static bool is_exit(const uint8_t *code, size_t size, size_t at)
{
	return at % 4 == 0 && at + 4 <= size &&
	       !memcmp(code + at, "\xc0\x03\x5f\xd6", 4); /* ret */
}

const struct isa isa_aarch64 = {
	.decode = decode,
	.is_exit = is_exit,
	.exit_byte = 0xc0,
	.callee_saved = 0x3ff80000 | 1U << ARM_SP, /* x19 to x29 */
	.machine = EM_AARCH64,
	.entry_alignment = 4,
	.sp_alignment = 16,
	.nr_registers = 32,
	.sp = ARM_SP,
	.fp = ARM_FP,
	.link = ARM_LR,
	.arguments = { 0, 1, 2, 3 },
	.thread = 28,
	.method = 12,
	.exception_pc = 3,
};
