// SPDX-License-Identifier: GPL-2.0
/* x86-64 instructions, by way of Zydis. */
#include <Zydis/Zydis.h>
#include <glib.h>
#include <string.h>

#include "module/unwind/x86_64.h"
#include "isa/insn.h"
#include "util/hash.h"

struct decoded {
	ZydisDecodedInstruction head;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static uint8_t whole_register(ZydisRegister reg)
{
	static const uint8_t legacy[] = {
		RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI
	};
	unsigned int number = reg - ZYDIS_REGISTER_RAX;

	if (reg < ZYDIS_REGISTER_RAX || reg > ZYDIS_REGISTER_R15)
		return REG_NONE;
	return number < G_N_ELEMENTS(legacy) ? legacy[number] : number;
}

static uint8_t register_of(const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return REG_NONE;
	return whole_register(operand->reg.value);
}

/* The base of a memory operand that is just a register and a displacement. */
static uint8_t base_of(const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    operand->mem.index != ZYDIS_REGISTER_NONE)
		return REG_NONE;
	return whole_register(operand->mem.base);
}

static void add_write(struct insn *insn, const ZydisDecodedOperand *to,
		      uint8_t from)
{
	if (base_of(to) != REG_NONE && insn->nr_ops < INSN_MAX_OPS)
		insn_add_store(insn, from, base_of(to), to->mem.disp.value,
			       MIN(to->size / 8, UINT8_MAX));
	else if (from != REG_NONE && register_of(to) != REG_NONE)
		insn_add(insn, OP_MOVE, register_of(to), from, 0);
	else if (to->type == ZYDIS_OPERAND_TYPE_REGISTER)
		insn_clobber(
			insn,
			whole_register(ZydisRegisterGetLargestEnclosing(
				ZYDIS_MACHINE_MODE_LONG_64, to->reg.value)));
}

/* Returns the register that holds the operand's value. */
static uint8_t add_read(struct insn *insn, const ZydisDecodedOperand *from)
{
	if (base_of(from) == REG_NONE || from->size != 64)
		return register_of(from);
	insn_add(insn, OP_LOAD, REG_TEMP, base_of(from), from->mem.disp.value);
	return REG_TEMP;
}

static void add_push(struct insn *insn, uint8_t reg)
{
	insn_add_store(insn, reg, RSP, -8, 8);
	insn_add(insn, OP_MOVE, RSP, RSP, -8);
}

static void add_pop(struct insn *insn, uint8_t reg)
{
	insn_add(insn, OP_LOAD, reg, RSP, 0);
	insn_add(insn, OP_MOVE, RSP, RSP, 8);
}

static bool add_arithmetic(struct insn *insn, const struct decoded *d)
{
	uint8_t reg = register_of(&d->operands[0]);
	int64_t value = d->operands[1].imm.value.s;

	if (d->operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return false;
	/* A fence is a locked addition of 0 to the top of the stack. */
	if (reg == REG_NONE)
		return d->head.attributes & ZYDIS_ATTRIB_HAS_LOCK && !value;
	if (d->head.mnemonic == ZYDIS_MNEMONIC_ADD)
		insn_add(insn, OP_MOVE, reg, reg, value);
	else if (d->head.mnemonic == ZYDIS_MNEMONIC_SUB)
		insn_add(insn, OP_MOVE, reg, reg, -value);
	else
		insn_add(insn, OP_ALIGN, reg, reg, value);
	return true;
}

/* False for an instruction whose results are not worth following. */
static bool add_exact_effects(struct insn *insn, const struct decoded *d)
{
	const ZydisDecodedOperand *first = &d->operands[0], *second = first + 1;

	switch (d->head.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		if (register_of(first) != REG_NONE &&
		    base_of(second) != REG_NONE)
			insn_add(insn, OP_LOAD, register_of(first),
				 base_of(second), second->mem.disp.value);
		else
			add_write(insn, first, register_of(second));
		return true;
	case ZYDIS_MNEMONIC_LEA:
		if (register_of(first) == REG_NONE)
			return false;
		insn_add(insn, OP_MOVE, register_of(first), base_of(second),
			 second->mem.disp.value);
		return true;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_AND:
		return add_arithmetic(insn, d);
	case ZYDIS_MNEMONIC_PUSH:
		add_push(insn, add_read(insn, first));
		return true;
	case ZYDIS_MNEMONIC_PUSHFQ:
		add_push(insn, REG_NONE);
		return true;
	case ZYDIS_MNEMONIC_POP:
		add_pop(insn, REG_TEMP);
		add_write(insn, first, REG_TEMP);
		return true;
	case ZYDIS_MNEMONIC_POPFQ:
		add_pop(insn, REG_TEMP);
		return true;
	case ZYDIS_MNEMONIC_LEAVE:
		insn_add(insn, OP_MOVE, RSP, RBP, 0);
		add_pop(insn, RBP);
		return true;
	default:
		return false;
	}
}

static void add_effects(struct insn *insn, const struct decoded *d)
{
	if (add_exact_effects(insn, d))
		return;
	for (unsigned int i = 0; i < d->head.operand_count; i++)
		if (d->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			add_write(insn, &d->operands[i], REG_NONE);
}

/* Nearly any bytes decode, so it pays to know what only a table would hold. */
static bool is_data(const ZydisDecodedInstruction *head)
{
	switch (head->meta.category) {
	case ZYDIS_CATEGORY_IO:
	case ZYDIS_CATEGORY_IOSTRINGOP:
	case ZYDIS_CATEGORY_INTERRUPT:
	case ZYDIS_CATEGORY_SEGOP:
		return true;
	case ZYDIS_CATEGORY_PUSH:
	case ZYDIS_CATEGORY_POP:
		return head->operand_width != 64;
	case ZYDIS_CATEGORY_RET:
		return head->opcode != 0xc3;
	default:
		return head->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED ||
		       head->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
		       head->mnemonic == ZYDIS_MNEMONIC_ENTER ||
		       (head->mnemonic == ZYDIS_MNEMONIC_ADD && !head->opcode);
	}
}

static enum insn_kind translate(struct insn *insn, const struct decoded *d)
{
	const ZydisDecodedOperand *first = &d->operands[0];
	bool direct = d->head.raw.imm[0].is_relative;

	if (d->head.mnemonic == ZYDIS_MNEMONIC_HLT ||
	    d->head.mnemonic == ZYDIS_MNEMONIC_INT3 ||
	    d->head.mnemonic == ZYDIS_MNEMONIC_UD2)
		return INSN_TRAP;
	if (is_data(&d->head))
		return INSN_INVALID;
	if (d->head.mnemonic == ZYDIS_MNEMONIC_NOP)
		return INSN_NOP;
	if (direct)
		insn->distance = d->head.raw.imm[0].value.s + d->head.length;
	if (d->head.mnemonic == ZYDIS_MNEMONIC_CALL)
		return INSN_CALL;
	if (d->head.mnemonic == ZYDIS_MNEMONIC_RET) {
		add_pop(insn, REG_TEMP);
		insn->via = REG_TEMP;
		return INSN_RETURN;
	}
	if (d->head.mnemonic == ZYDIS_MNEMONIC_JMP && !direct) {
		insn->via = add_read(insn, first);
		return INSN_INDIRECT;
	}
	add_effects(insn, d);
	if (!direct)
		return INSN_PLAIN;
	return d->head.mnemonic == ZYDIS_MNEMONIC_JMP ? INSN_JUMP : INSN_BRANCH;
}

static void decode_afresh(const uint8_t *code, size_t size, struct insn *insn)
{
	ZydisDecoderContext context;
	ZydisDecoder decoder;
	struct decoded d;

	*insn = (struct insn){ .length = 1, .via = REG_NONE };
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, code,
						      size, &d.head)) ||
	    ZYAN_FAILED(ZydisDecoderDecodeOperands(&decoder, &context, &d.head,
						   d.operands,
						   d.head.operand_count)))
		return;
	insn->length = d.head.length;
	insn->kind = translate(insn, &d);
}

/*
 * Zydis takes over a thousand instructions to decode one, and generated code
 * repeats itself, so recent results are remembered by their first bytes.
 */
#define MEMO_BITS 12

static void decode(const uint8_t *code, size_t size, struct insn *insn)
{
	static _Thread_local struct memo {
		uint8_t code[INSN_MAX_LENGTH];
		struct insn insn;
	} memos[1 << MEMO_BITS];
	struct memo *memo;
	uint64_t key;

	if (size < INSN_MAX_LENGTH) {
		decode_afresh(code, size, insn);
		return;
	}
	memcpy(&key, code, sizeof(key));
	memo = &memos[(key << 24) * HASH_FACTOR >> (64 - MEMO_BITS)];
	if (memo->insn.kind == INSN_INVALID ||
	    memcmp(memo->code, code, memo->insn.length) != 0) {
		decode_afresh(code, size, &memo->insn);
		memcpy(memo->code, code, INSN_MAX_LENGTH);
	}
	*insn = memo->insn;
}

#define MAX_POLL_BYTES 20

/* Both compilers end a frame with "add $N, %rsp; pop %rbp", a poll and "ret". */
static bool is_exit(const uint8_t *code, size_t size, size_t at)
{
	if (code[at] != 0xc3)
		return false;
	for (size_t pop = at; pop-- > 7 && at - pop <= MAX_POLL_BYTES;)
		if (code[pop] == 0x5d &&
		    (!memcmp(code + pop - 4, "\x48\x83\xc4", 3) ||
		     !memcmp(code + pop - 7, "\x48\x81\xc4", 3)))
			return true;
	return false;
}

const struct isa isa_x86_64 = {
	.decode = decode,
	.is_exit = is_exit,
	.exit_byte = 0xc3,
	.callee_saved = 1 << RBX | 1 << RBP | 1 << RSP | 1 << R12 | 1 << R13 |
			1 << R14 | 1 << R15,
	.machine = EM_X86_64,
	.entry_alignment = 8,
	.sp_alignment = 8,
	.nr_registers = 16,
	.sp = RSP,
	.fp = RBP,
	.link = REG_NONE,
	.arguments = { RDI, RSI, RDX, RCX },
	.thread = R15,
	.method = RBX,
	.exception_pc = RDX,
};
