// SPDX-License-Identifier: GPL-2.0
/* Executes aarch64 instructions on a state, from their disassembly. */
#include "objdump.h"

enum {
	X3 = 3,
	X28 = 28,
	FP = 29,
	LR = 30
};

/* @names is a list with a space on both sides of each. */
static bool is_one_of(const struct a64_insn *insn, const char *names)
{
	size_t length = strlen(insn->mnemonic);

	for (const char *at = names; (at = strstr(at, insn->mnemonic)); at++)
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	return false;
}

static bool is(const struct a64_insn *insn, const char *name)
{
	return !strcmp(insn->mnemonic, name);
}

static bool begins(const struct a64_insn *insn, const char *prefix)
{
	return g_str_has_prefix(insn->mnemonic, prefix);
}

static uint64_t get(const struct machine *state, const struct operand *op)
{
	if (op->kind == OPERAND_NUMBER)
		return op->value;
	if (op->kind != OPERAND_REGISTER || op->reg == NO_REGISTER)
		return UNKNOWN;
	return masked(state->regs[op->reg], ~0ULL >> (64 - 8 * op->bytes));
}

static void set(struct machine *state, const struct operand *op, uint64_t value)
{
	if (op->kind == OPERAND_REGISTER && op->reg != NO_REGISTER)
		state->regs[op->reg] =
			masked(value, ~0ULL >> (64 - 8 * op->bytes));
}

/* The last source of an addition, which may be shifted or extended. */
static uint64_t addend(const struct machine *state, const struct a64_insn *insn)
{
	const struct operand *shift = &insn->operands[3];
	uint64_t value = get(state, &insn->operands[2]);

	if (shift->kind == OPERAND_SHIFT)
		return value == UNKNOWN ? value : value << shift->value;
	return strstr(insn->text, "xt") || strstr(insn->text, "sr #") ?
		       UNKNOWN :
		       value;
}

static void transfer(struct machine *state, const struct a64_insn *insn,
		     const struct operand *memory)
{
	const struct operand *after = memory + 1;
	uint64_t *base = &state->regs[memory->reg];
	uint64_t addr = sum(*base, memory->value), at = addr;
	bool plain = is_one_of(insn, " ldr ldur ldp str stur stp ");

	if (memory->writes_back)
		*base = addr;
	else if (after < insn->operands + MAX_OPERANDS && after->kind)
		*base = sum(*base, get(state, after));

	for (const struct operand *op = insn->operands; op < memory; op++) {
		/* An atomic's old value goes to its second operand. */
		bool loads = begins(insn, "ld") || begins(insn, "swp") ||
			     begins(insn, "cas");
		bool is_status = op == insn->operands &&
				 (begins(insn, "stx") || begins(insn, "stlx"));

		if (loads || is_status)
			set(state, op,
			    plain && op->bytes == 8 ? machine_load(state, at) :
						      UNKNOWN);
		else if (begins(insn, "st"))
			machine_store(state, at, op->bytes,
				      plain ? get(state, op) : UNKNOWN);
		at = sum(at, op->bytes);
	}
}

static uint64_t result(const struct machine *state, const struct a64_insn *insn,
		       uint64_t pc)
{
	const struct operand *ops = insn->operands;
	unsigned int shift = ops[2].kind == OPERAND_SHIFT ? ops[2].value : 0;

	if (is(insn, "mov"))
		return get(state, &ops[1]);
	if (is(insn, "movk"))
		return sum(masked(get(state, ops), ~(0xffffULL << shift)),
			   ops[1].value << shift);
	if (is(insn, "add"))
		return sum(get(state, &ops[1]), addend(state, insn));
	if (is(insn, "sub"))
		return difference(get(state, &ops[1]), addend(state, insn));
	if (is(insn, "and"))
		return masked(get(state, &ops[1]), addend(state, insn));
	if (is(insn, "orr") && ops[1].kind == OPERAND_NUMBER)
		return addend(state, insn);
	if (is(insn, "adr"))
		return pc + ops[1].value;
	if (is(insn, "adrp"))
		return (pc & -4096ULL) + ops[1].value;
	return UNKNOWN;
}

static void compute(struct machine *state, const struct a64_insn *insn,
		    uint64_t pc)
{
	for (unsigned int i = 0; i < MAX_OPERANDS; i++)
		if (insn->operands[i].kind == OPERAND_MEMORY &&
		    insn->operands[i].reg != NO_REGISTER)
			return transfer(state, insn, &insn->operands[i]);
	/* A signed pointer stands for the plain one. */
	if (!is_one_of(insn, " cmp cmn tst ccmp ccmn ") &&
	    !begins(insn, "pac") && !begins(insn, "aut") &&
	    !begins(insn, "xpac"))
		set(state, insn->operands, result(state, insn, pc));
}

static enum control control_of(const struct a64_insn *insn)
{
	if (!insn || is_one_of(insn, " .inst udf "))
		return IS_NO_CODE;
	if (is_one_of(insn, " b br "))
		return JUMPS;
	if (is_one_of(insn, " bl blr "))
		return CALLS;
	if (begins(insn, "b.") || is_one_of(insn, " cbz cbnz tbz tbnz "))
		return BRANCHES;
	if (begins(insn, "ret"))
		return RETURNS;
	return is_one_of(insn, " brk hlt dcps1 dcps2 dcps3 ") ? TRAPS : GOES_ON;
}

static struct effect execute(const struct blob *blob, uint32_t offset,
			     struct machine *state)
{
	const struct a64_insn *insn = objdump_insn(blob, offset);
	struct effect effect = { control_of(insn), 4, UNKNOWN };
	uint64_t pc = blob->start + offset;

	if (effect.control == GOES_ON)
		compute(state, insn, pc);
	if (effect.control == GOES_ON || effect.control >= TRAPS)
		return effect;
	effect.target = insn->operands[0].kind ? get(state, insn->operands) :
						 state->regs[LR];
	for (unsigned int i = 0; i < MAX_OPERANDS; i++)
		if (insn->operands[i].kind == OPERAND_LABEL)
			effect.target = pc + insn->operands[i].value;
	return effect;
}

/* A label in the text is not this instruction's own, so its distance is added. */
static char *text(const struct blob *blob, uint32_t offset)
{
	const struct a64_insn *insn = objdump_insn(blob, offset);

	for (unsigned int i = 0; insn && i < MAX_OPERANDS; i++)
		if (insn->operands[i].kind == OPERAND_LABEL)
			return g_strdup_printf(
				"%.*s%#lx",
				(int)(g_strrstr(insn->text, " 0x") + 1 -
				      insn->text),
				insn->text,
				blob->start + offset + insn->operands[i].value);
	return g_strdup(insn ? insn->text : "(bad)");
}

const struct isa shapes_aarch64 = {
	.sp = A64_SP,
	.fp = FP,
	.lr = LR,
	.thread = X28,
	.exception_pc = X3,
	.callee_saved = 0xbff80000, /* x19 to x29, and sp */
	.prepare = objdump_prepare,
	.execute = execute,
	.text = text,
};
