// SPDX-License-Identifier: GPL-2.0
/* x86-64: an instruction's length, and what it does to rsp, rbp and rip. */
#include "arch.h"
#include "memory.h"

#define MAX_INSN_BYTES 15
#define MAX_PREFIXES 6
/* The longest that we look for: movabs $target, %r10; call *%r10 */
#define FAR_CALL_BYTES 13
#define MOVABS_BYTES 10
#define REX_W 8
#define REX_R 4
#define REX_X 2
#define REX_B 1
/* As instructions number them. */
#define RSP 4
#define RBP 5

/*
 * What follows each opcode:
 *   .  nothing      b  imm8          z  imm16 or imm32    v  as z, or imm64
 *   m  ModRM        B  ModRM, imm8   Z  ModRM, as z       o  a 64-bit address
 *   g  ModRM, and an immediate for TEST     p  a prefix   x  not for us
 */
static const char one_byte_map[] = "mmmmbzxxmmmmbzxx"
				   "mmmmbzxxmmmmbzxx"
				   "mmmmbzpxmmmmbzpx"
				   "mmmmbzpxmmmmbzpx"
				   "xxxxxxxxxxxxxxxx"
				   "................"
				   "xxxmppppzZbB...."
				   "bbbbbbbbbbbbbbbb"
				   "BZxBmmmmmmmmmmmm"
				   "..........x....."
				   "oooo....bz......"
				   "bbbbbbbbvvvvvvvv"
				   "BBx.xxBZx.xxxxxx"
				   "mmmmxxx.mmmmmmmm"
				   "bbbbbbbbzzxb...."
				   "pxppx.gg......mm";

static const char two_byte_map[] = "mmmmx.xxxxxxxmxx"
				   "mmmmmmmmmmmmmmmm"
				   "xxxxxxxxmmmmmmmm"
				   "......x.xxxxxxxx"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm"
				   "BBBBmmm.mmmmmmmm"
				   "zzzzzzzzzzzzzzzz"
				   "mmmmmmmmmmmmmmmm"
				   "xx.mBmxxxxxmBmmm"
				   "mmmmmmmmmxBmmmmm"
				   "mmBmBBBm........"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmx";

#define NO_BASE 0xff

struct parts {
	const u8 *next;
	s64 immediate;
	s32 displacement;
	u8 map; /* 0: one byte; 1: 0F; 2: 0F38; 3: 0F3A */
	u8 opcode;
	u8 rex;
	bool narrow;	    /* the 66 prefix */
	bool short_address; /* the 67 prefix */
	bool direct;	    /* r/m is a register, not memory */
	u8 reg;
	u8 base; /* r/m's register, or its base if it has no index */
};

static s64 take(struct parts *p, unsigned int bytes)
{
	u64 value;

	memcpy(&value, p->next, sizeof(value));
	p->next += bytes;
	return sign_extend64(value, bytes * 8 - 1);
}

/* VEX and EVEX name their map, and hold B inverted where REX would have it. */
static void take_vector_prefix(struct parts *p)
{
	const u8 *prefix = p->next;

	p->map = 1;
	if (p->opcode != 0xc5) {
		p->map = prefix[0] & 7;
		p->rex = ~prefix[0] >> 5 & (REX_X | REX_B);
	}
	p->next += p->opcode == 0xc5 ? 1 : p->opcode == 0xc4 ? 2 : 3;
	p->opcode = *p->next++;
}

static char take_opcode(struct parts *p)
{
	for (int i = 0; i < MAX_PREFIXES && one_byte_map[*p->next] == 'p';
	     i++) {
		p->short_address |= *p->next == 0x67;
		p->narrow |= *p->next++ == 0x66;
	}
	if ((*p->next & 0xf0) == 0x40)
		p->rex = *p->next++;

	p->opcode = *p->next++;
	if (p->opcode == 0xc4 || p->opcode == 0xc5 || p->opcode == 0x62) {
		take_vector_prefix(p);
	} else if (p->opcode == 0x0f) {
		p->map = *p->next == 0x38 ? 2 : *p->next == 0x3a ? 3 : 1;
		p->next += p->map > 1;
		p->opcode = *p->next++;
	} else {
		return one_byte_map[p->opcode];
	}
	if (p->map == 1)
		return two_byte_map[p->opcode];
	return "xxmBxmmx"[p->map];
}

static void take_modrm(struct parts *p)
{
	u8 modrm = *p->next++, mod = modrm >> 6, base = modrm & 7;
	bool indexed = false;

	p->direct = mod == 3;
	p->reg = (modrm >> 3 & 7) | (p->rex & REX_R ? 8 : 0);
	if (!p->direct && base == RSP) {
		u8 sib = *p->next++;

		indexed = (sib >> 3 & 7) != RSP || p->rex & REX_X;
		base = sib & 7;
	}
	p->base = indexed ? NO_BASE : base | (p->rex & REX_B ? 8 : 0);
	if (mod == 0 && base == RBP) {
		p->base = NO_BASE;
		mod = 2;
	}
	if (mod == 1 || mod == 2)
		p->displacement = take(p, mod == 1 ? 1 : 4);
}

static bool take_operands(struct parts *p, char form)
{
	unsigned int wide = p->narrow && !(p->rex & REX_W) ? 2 : 4;

	/* Intel and AMD disagree on how long a branch with that prefix is. */
	if (p->narrow && form == 'z' && (p->map || p->opcode >= 0xe8))
		return false;
	if (form == 'm' || form == 'B' || form == 'Z' || form == 'g')
		take_modrm(p);
	if (form == 'g' && (p->reg & 7) < 2)
		form = p->opcode & 1 ? 'z' : 'b';

	if (form == 'b' || form == 'B')
		p->immediate = take(p, 1);
	else if (form == 'o' || (form == 'v' && p->rex & REX_W))
		p->next += form == 'o' && p->short_address ? 4 : 8;
	else if (form == 'z' || form == 'Z' || form == 'v')
		p->immediate = take(p, wide);
	return form != 'x' && form != 'p';
}

static u8 dwarf_number(u8 reg)
{
	static const u8 legacy[8] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return reg < 8 ? legacy[reg] : reg;
}

static void push(struct walk_insn *insn, u8 reg)
{
	insn->sp_delta = -WORD;
	insn->slot = -WORD;
	insn->reg = dwarf_number(reg);
	insn->flags = (reg == RBP ? INSN_STORES_FP : 0) |
		      (reg == NO_BASE ? 0 : INSN_PUSHES_REG);
}

static void pop(struct walk_insn *insn, u8 reg)
{
	if (reg == RSP)
		insn->kind = INSN_POP_SP;
	else
		insn->sp_delta = WORD;
	insn->flags = reg == RBP ? INSN_LOADS_FP : 0;
}

/* MOV and LEA: @to = @from + @offset. */
static void copy(struct walk_insn *insn, u8 to, u8 from, s32 offset)
{
	if (to == RSP) {
		insn->kind = from == RSP ? INSN_PLAIN :
			     from == RBP ? INSN_SP_FROM_FP :
					   INSN_SP_LOST;
		insn->sp_delta = offset;
		insn->reg = offset ? 0 : dwarf_number(from);
	} else if (to == RBP && from == RSP) {
		insn->kind = INSN_FP_FROM_SP;
		insn->slot = offset;
	} else if (from == RSP) {
		insn->kind = INSN_SAVE_SP;
		insn->slot = offset;
		insn->reg = dwarf_number(to);
	}
}

static void move(const struct parts *p, struct walk_insn *insn)
{
	bool load = p->opcode == 0x8b;

	if (p->direct) {
		copy(insn, load ? p->reg : p->base, load ? p->base : p->reg, 0);
	} else if (load && p->reg == RSP) {
		insn->kind = INSN_SP_LOST;
	} else if (p->base == RSP && p->reg == RBP && p->rex & REX_W) {
		insn->slot = p->displacement;
		insn->flags = load ? INSN_LOADS_FP : INSN_STORES_FP;
	}
}

/* ADD, OR, ADC, SBB, AND, SUB, XOR and CMP, numbered in that order. */
static void arithmetic(const struct parts *p, struct walk_insn *insn)
{
	bool immediate = p->opcode >= 0x80;
	u8 operation = immediate ? p->reg & 7 : p->opcode >> 3;
	bool to_reg = !immediate && p->opcode & 2;

	if (operation == 7 ||
	    (to_reg ? p->reg != RSP : !p->direct || p->base != RSP))
		return;
	if (immediate && (operation == 0 || operation == 5))
		insn->sp_delta = operation ? -p->immediate : p->immediate;
	else
		insn->kind = INSN_SP_LOST;
}

static void group_ff(const struct parts *p, struct walk_insn *insn)
{
	u8 operation = p->reg & 7;

	if (operation == 2)
		insn->kind = INSN_CALL;
	else if (operation == 4)
		insn->kind = INSN_COMPUTED_JUMP;
	else if (operation == 6)
		push(insn, NO_BASE);
}

static void jump(const struct parts *p, u8 kind, u64 next_pc,
		 struct walk_insn *insn)
{
	insn->kind = kind;
	insn->target = next_pc + p->immediate;
}

static void classify(const struct parts *p, u64 next_pc, struct walk_insn *insn)
{
	u8 reg = (p->opcode & 7) | (p->rex & REX_B ? 8 : 0);

	switch (p->opcode) {
	case 0x50 ... 0x57:
		return push(insn, reg);
	case 0x58 ... 0x5f:
		return pop(insn, reg);
	case 0x68:
	case 0x6a:
	case 0x9c:
		return push(insn, NO_BASE);
	case 0x8f:
	case 0x9d:
		return pop(insn, NO_BASE);
	case 0xc9: /* LEAVE */
		insn->kind = INSN_SP_FROM_FP;
		return pop(insn, RBP);
	case 0x89:
	case 0x8b:
		return move(p, insn);
	case 0x8d:
		return copy(insn, p->reg, p->base, p->displacement);
	case 0x01:
	case 0x03:
	case 0x21:
	case 0x23:
	case 0x29:
	case 0x2b:
	case 0x81:
	case 0x83:
		return arithmetic(p, insn);
	case 0xff:
		return group_ff(p, insn);
	case 0xe8:
		insn->kind = INSN_CALL;
		return;
	case 0xe9:
	case 0xeb:
		return jump(p, INSN_JUMP, next_pc, insn);
	case 0x70 ... 0x7f:
		return jump(p, INSN_BRANCH, next_pc, insn);
	case 0xc3:
		insn->kind = INSN_RETURN;
		return;
	}
}

void walk_x86_64_decode(struct walk *w, u64 pc, struct walk_insn *insn)
{
	u64 left = w->code.high - pc;
	const u8 *code = walk_view(
		w, &w->code, pc, left < MAX_INSN_BYTES ? left : MAX_INSN_BYTES);
	struct parts p = { .next = code };

	*insn = (struct walk_insn){ .kind = INSN_STOP };
	if (!code || !take_operands(&p, take_opcode(&p)))
		return;
	insn->size = p.next - code;
	if (insn->size > left || insn->size > MAX_INSN_BYTES)
		return;

	insn->kind = INSN_PLAIN;
	insn->uses_slot = !p.direct && p.base == RSP;
	if (!p.map)
		classify(&p, pc + insn->size, insn);
	else if (p.map == 1 && (p.opcode & 0xf0) == 0x80)
		jump(&p, INSN_BRANCH, pc + insn->size, insn);
}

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

bool walk_x86_64_follows_call(struct walk *w, u64 pc, u64 *target)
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

u64 walk_x86_64_jump_target(struct walk *w, u64 pc)
{
	struct walk_insn insn;

	walk_x86_64_decode(w, pc, &insn);
	if (insn.kind == INSN_JUMP)
		return insn.target;
	if (insn.kind == INSN_COMPUTED_JUMP)
		return far_jump_target(w, pc - MOVABS_BYTES);
	return far_jump_target(w, pc);
}
