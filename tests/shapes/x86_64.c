// SPDX-License-Identifier: GPL-2.0
/* Executes x86-64 instructions on a state, as Zydis describes their operands. */
#include <Zydis/Zydis.h>

#include "machine.h"

enum {
	RDX = 1,
	RBX = 3,
	RBP = 6,
	RSP = 7,
	R15 = 15
};

struct step {
	struct machine *state;
	uint64_t pc;
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static ZydisDecoder decoder;

static void prepare(const struct cache *cache)
{
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
}

/* The integer register that @reg is part of, or NULL. */
static uint64_t *register_of(struct machine *state, ZydisRegister reg)
{
	static const uint8_t dwarf[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	unsigned int number = ZydisRegisterGetLargestEnclosing(
				      ZYDIS_MACHINE_MODE_LONG_64, reg) -
			      ZYDIS_REGISTER_RAX;

	if (number >= 16)
		return NULL;
	return &state->regs[number < 8 ? dwarf[number] : number];
}

static uint64_t address_of(const struct step *s, const ZydisDecodedOperand *op)
{
	const uint64_t *base = register_of(s->state, op->mem.base);

	if (op->mem.base == ZYDIS_REGISTER_RIP)
		return s->pc + s->insn.length + op->mem.disp.value;
	return base && !op->mem.index ? sum(*base, op->mem.disp.value) :
					UNKNOWN;
}

static uint64_t get(const struct step *s, const ZydisDecodedOperand *op)
{
	const uint64_t *reg;

	switch (op->type) {
	case ZYDIS_OPERAND_TYPE_IMMEDIATE:
		return op->imm.value.u +
		       (op->imm.is_relative ? s->pc + s->insn.length : 0);
	case ZYDIS_OPERAND_TYPE_MEMORY:
		return op->size == 64 ?
			       machine_load(s->state, address_of(s, op)) :
			       UNKNOWN;
	case ZYDIS_OPERAND_TYPE_REGISTER:
		reg = register_of(s->state, op->reg.value);
		return reg && (op->size >= 32 ||
			       op->reg.value == ZYDIS_REGISTER_SPL) ?
			       masked(*reg, ~0ULL >> (64 - op->size)) :
			       UNKNOWN;
	default:
		return UNKNOWN;
	}
}

static void set(struct step *s, const ZydisDecodedOperand *op, uint64_t value)
{
	uint64_t *reg;

	if (op->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return machine_store(s->state, address_of(s, op), op->size / 8,
				     value);
	reg = register_of(s->state, op->reg.value);
	if (reg)
		*reg = op->size == 64 ? value : UNKNOWN;
}

static void push(struct machine *state, uint64_t value)
{
	state->regs[RSP] = sum(state->regs[RSP], -8);
	machine_store(state, state->regs[RSP], 8, value);
}

static uint64_t pop(struct machine *state)
{
	uint64_t value = machine_load(state, state->regs[RSP]);

	state->regs[RSP] = sum(state->regs[RSP], 8);
	return value;
}

static void clobber(struct step *s)
{
	for (unsigned int i = 0; i < s->insn.operand_count; i++)
		if (s->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			set(s, &s->operands[i], UNKNOWN);
}

static void compute(struct step *s)
{
	const ZydisDecodedOperand *to = &s->operands[0], *from = to + 1;
	struct machine *state = s->state;
	uint64_t value;

	switch (s->insn.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		return set(s, to, get(s, from));
	case ZYDIS_MNEMONIC_LEA:
		return set(s, to, address_of(s, from));
	case ZYDIS_MNEMONIC_ADD: /* of 0 to the stack, it is a fence */
		if (get(s, from))
			set(s, to, sum(get(s, to), get(s, from)));
		return;
	case ZYDIS_MNEMONIC_SUB:
		return set(s, to, difference(get(s, to), get(s, from)));
	case ZYDIS_MNEMONIC_AND:
		return set(s, to, masked(get(s, to), get(s, from)));
	case ZYDIS_MNEMONIC_XCHG:
		value = get(s, to);
		set(s, to, get(s, from));
		return set(s, from, value);
	case ZYDIS_MNEMONIC_TEST:
		value = masked(get(s, to), get(s, from));
		state->is_zero = !value;
		state->is_not_zero = value && value != UNKNOWN;
		return;
	case ZYDIS_MNEMONIC_PUSH:
		return push(state, get(s, to));
	case ZYDIS_MNEMONIC_POP:
		return set(s, to, pop(state));
	case ZYDIS_MNEMONIC_PUSHFQ:
		return push(state, UNKNOWN);
	case ZYDIS_MNEMONIC_POPFQ:
		return (void)pop(state);
	case ZYDIS_MNEMONIC_LEAVE:
		state->regs[RSP] = state->regs[RBP];
		state->regs[RBP] = pop(state);
		return;
	default:
		clobber(s);
	}
}

static enum control control_of(const ZydisDecodedInstruction *insn)
{
	if (insn->mnemonic == ZYDIS_MNEMONIC_HLT ||
	    insn->mnemonic == ZYDIS_MNEMONIC_INT3 ||
	    insn->mnemonic == ZYDIS_MNEMONIC_UD2)
		return TRAPS;
	switch (insn->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return insn->operand_count_visible ? BRANCHES : GOES_ON;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return JUMPS;
	case ZYDIS_CATEGORY_CALL:
		return CALLS;
	case ZYDIS_CATEGORY_RET:
		return RETURNS;
	default:
		return GOES_ON;
	}
}

static struct effect execute(const struct blob *blob, uint32_t offset,
			     struct machine *state)
{
	struct effect effect = { IS_NO_CODE, 1, UNKNOWN };
	struct step s;

	s.state = state;
	s.pc = blob->start + offset;
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, blob->code + offset,
					       blob->end - s.pc, &s.insn,
					       s.operands)))
		return effect;
	effect.control = control_of(&s.insn);
	effect.length = s.insn.length;
	if (s.insn.mnemonic == ZYDIS_MNEMONIC_JZ) {
		effect.always = state->is_zero;
		effect.never = state->is_not_zero;
	}
	state->is_zero = false;
	state->is_not_zero = false;
	if (effect.control == GOES_ON)
		compute(&s);
	else if (effect.control == RETURNS)
		effect.target = pop(state);
	else if (effect.control != TRAPS)
		effect.target = get(&s, &s.operands[0]);
	return effect;
}

static char *text(const struct blob *blob, uint32_t offset)
{
	ZydisDisassembledInstruction insn;
	uint64_t pc = blob->start + offset;

	if (ZYAN_FAILED(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, pc,
					      blob->code + offset,
					      blob->end - pc, &insn)))
		return g_strdup("(bad)");
	return g_strdup(insn.text);
}

const struct isa shapes_x86_64 = {
	.sp = RSP,
	.fp = RBP,
	.lr = NO_REGISTER,
	.thread = R15,
	.exception_pc = RDX,
	.callee_saved = 1 << RBX | 1 << RBP | 1 << RSP | 0xf000,
	.prepare = prepare,
	.execute = execute,
	.text = text,
};
