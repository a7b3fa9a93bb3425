// SPDX-License-Identifier: GPL-2.0
/*
 * Runs instructions on symbols instead of numbers.
 *
 * One thing is assumed: a store through an unknown address, or one based on
 * another symbol, does not hit a known slot. Code that overwrote its own saved
 * registers in that way could not return.
 */
#include "rules/state.h"

/* Of a compiled method's whole frame, on both architectures. */
#define COMPILED_ALIGNMENT 16

static const struct value unknown;

struct value state_register(const struct state *state, uint8_t reg)
{
	return state->known >> reg & 1 ? state->regs[reg] : unknown;
}

static void set_register(struct state *state, uint8_t reg, struct value value)
{
	state->regs[reg] = value;
	state->known &= ~(1ULL << reg);
	state->known |= (uint64_t)(value.symbol != SYMBOL_UNKNOWN) << reg;
}

struct value state_load(const struct state *state, struct value address)
{
	for (unsigned int i = 0; i < state->nr_slots; i++)
		if (value_equal(state->slots[i].address, address))
			return state->slots[i].content;
	return unknown;
}

/* Forgets the slots of @symbol that overlap the offsets [@low, @high). */
static void forget_slots(struct state *state, uint32_t symbol, int64_t low,
			 int64_t high)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < state->nr_slots; i++) {
		struct value at = state->slots[i].address;

		if (at.symbol != symbol || at.offset <= low - 8 ||
		    at.offset >= high)
			state->slots[kept++] = state->slots[i];
	}
	state->nr_slots = kept;
}

static void store(struct state *state, struct value address, uint8_t size,
		  struct value content)
{
	forget_slots(state, address.symbol, address.offset,
		     (int64_t)address.offset + size);
	if (content.symbol != SYMBOL_UNKNOWN &&
	    state->nr_slots < STATE_MAX_SLOTS)
		state->slots[state->nr_slots++] =
			(struct slot){ address, content };
}

static void store_symbol(struct state *state, struct value address,
			 enum symbol symbol)
{
	store(state, address, 8, value_of(symbol, 0));
}

static void link_frame(struct state *state, struct value fp)
{
	set_register(state, state->isa->fp, fp);
	store_symbol(state, fp, SYMBOL_CALLER_FP);
	store_symbol(state, value_plus(fp, 8 * SLOT_RETURN_PC),
		     SYMBOL_CALLER_PC);
}

static void enter_by_call(struct state *state, struct value sp)
{
	const struct isa *isa = state->isa;

	if (isa->link == REG_NONE) {
		sp = value_plus(sp, -8);
		store_symbol(state, sp, SYMBOL_CALLER_PC);
	} else {
		set_register(state, isa->link, value_of(SYMBOL_CALLER_PC, 0));
	}
	set_register(state, isa->sp, sp);
}

void state_init(struct state *state, const struct isa *isa,
		enum entry_kind kind, int32_t detail)
{
	struct value caller_sp = value_of(SYMBOL_CALLER_SP, 0);
	struct value some_sp = value_of(SYMBOL_ENTRY_SP, 0);
	struct value frame = value_of(SYMBOL_FRAME, 0);

	*state = (struct state){ .isa = isa, .alignment = isa->sp_alignment };
	set_register(state, isa->thread, value_of(SYMBOL_THREAD, 0));
	set_register(state, isa->fp, value_of(SYMBOL_CALLER_FP, 0));
	set_register(state, isa->sp, caller_sp);
	switch (kind) {
	case ENTRY_CALL:
		enter_by_call(state, caller_sp);
		break;
	case ENTRY_FRAMED:
		set_register(state, isa->sp, some_sp);
		link_frame(state, value_plus(caller_sp, -16));
		break;
	case ENTRY_EXCEPTION:
		state->alignment = COMPILED_ALIGNMENT;
		set_register(state, isa->exception_pc,
			     value_of(SYMBOL_CALLER_PC, 0));
		if (isa->link != REG_NONE)
			enter_by_call(state, caller_sp);
		break;
	case ENTRY_POLL:
		store_symbol(state, value_of(SYMBOL_THREAD, detail),
			     SYMBOL_CALLER_PC);
		break;
	case ENTRY_METHOD:
		set_register(state, isa->method, value_of(SYMBOL_METHOD, 0));
		__attribute__((fallthrough));
	case ENTRY_LINKER:
		set_register(state, (uint32_t)detail % JSTACK_NR_REGS,
			     caller_sp);
		enter_by_call(state, some_sp);
		break;
	case ENTRY_BYTECODE:
		set_register(state, isa->sp, some_sp);
		link_frame(state, frame);
		store_symbol(state, value_plus(frame, 8 * SLOT_SENDER_SP),
			     SYMBOL_CALLER_SP);
		store_symbol(state, value_plus(frame, 8 * SLOT_METHOD),
			     SYMBOL_METHOD);
		break;
	}
}

void state_adopt_frame(struct state *state)
{
	const struct isa *isa = state->isa;

	state_init(state, isa, ENTRY_FRAMED, 0);
	set_register(state, isa->sp, state_register(state, isa->fp));
}

void state_loosen_sp(struct state *state, uint32_t place)
{
	set_register(state, state->isa->sp,
		     value_of(SYMBOL_PLACES + 2 * place + 1, 0));
}

static struct value aligned(const struct state *state, struct value value,
			    int32_t mask)
{
	if (value.symbol != SYMBOL_CALLER_SP || mask != -state->alignment)
		return unknown;
	return value_of(SYMBOL_CALLER_SP, value.offset & mask);
}

/*
 * Exception and safepoint stubs choose where their caller goes on by storing
 * over their frame's return address. That is still a pc of the same caller.
 */
static bool patches_return(const struct state *state, const struct op *op,
			   struct value address)
{
	return op->base == state->isa->fp && op->offset == 8 * SLOT_RETURN_PC &&
	       op->size == 8 &&
	       value_is(state_load(state, address), SYMBOL_CALLER_PC);
}

/* Whoever built a borrowed frame saved all registers in it, fp included. */
static bool restores_fp(const struct state *state, const struct op *op,
			struct value base)
{
	return op->reg == state->isa->fp && base.symbol == SYMBOL_ENTRY_SP &&
	       state_register(state, op->reg).symbol == SYMBOL_CALLER_SP;
}

static struct value compute(const struct state *state, const struct op *op)
{
	struct value base = state_register(state, op->base);
	struct value old = state_register(state, op->reg);

	switch (op->kind) {
	case OP_MOVE:
		return value_plus(base, op->offset);
	case OP_ALIGN:
		return aligned(state, base, op->offset);
	case OP_SET:
		return value_of(SYMBOL_ZERO, op->offset);
	case OP_ADD:
		return base.symbol == SYMBOL_ZERO ?
			       value_plus(old, base.offset) :
			       unknown;
	default:
		if (base.symbol == SYMBOL_UNKNOWN)
			return unknown;
		return restores_fp(state, op, base) ?
			       old :
			       state_load(state, value_plus(base, op->offset));
	}
}

static bool pops(const struct state *state, const struct op *op)
{
	return op->base == (op->kind == OP_LOAD ? state->isa->sp : REG_TEMP);
}

/* False if @op touches nothing that is known. */
static bool run(struct state *state, const struct op *op)
{
	struct value result;

	if (op->kind == OP_STORE) {
		struct value address =
			value_plus(state_register(state, op->base), op->offset);

		if (address.symbol == SYMBOL_UNKNOWN)
			return false;
		store(state, address, op->size,
		      patches_return(state, op, address) ?
			      value_of(SYMBOL_CALLER_PC, 0) :
			      state_register(state, op->reg));
		return true;
	}
	result = compute(state, op);
	/*
	 * A Method counts as being entered only until it leaves its register,
	 * unless a collector's barrier has borrowed that and pops it back.
	 */
	if (result.symbol == SYMBOL_METHOD && !pops(state, op))
		result = unknown;
	if (value_equal(result, state_register(state, op->reg)))
		return false;
	set_register(state, op->reg, result);
	return true;
}

/* A callee finds its caller's Method in the frame, so only one with a frame keeps it. */
static uint32_t lost_in_call(const struct state *state)
{
	const struct isa *isa = state->isa;
	bool frameless =
		value_is(state_register(state, isa->fp), SYMBOL_CALLER_FP);

	return ~isa->callee_saved | (uint32_t)frameless << isa->method;
}

bool state_step(struct state *state, const struct insn *insn, uint32_t place)
{
	const struct isa *isa = state->isa;
	uint64_t clobbers = insn->clobbers;
	bool changed = false;
	struct value sp;

	for (unsigned int i = 0; i < insn->nr_ops; i++)
		changed |= run(state, &insn->ops[i]);
	if (insn->kind == INSN_CALL)
		clobbers |= lost_in_call(state);
	if (!changed && !(state->known & clobbers))
		return false;
	state->known &= ~clobbers;

	/* Realigned, or moved by a variable: later pushes count from here. */
	if (!(state->known >> isa->sp & 1))
		set_register(state, isa->sp,
			     value_of(SYMBOL_PLACES + 2 * place, 0));
	/* A signal or a call may overwrite whatever is below sp. */
	sp = state->regs[isa->sp];
	forget_slots(state, sp.symbol, INT32_MIN, sp.offset);
	return true;
}

bool state_meet(struct state *state, const struct state *other)
{
	unsigned int nr_slots = state->nr_slots;
	uint64_t known = state->known;

	for (uint64_t left = known; left; left &= left - 1) {
		uint8_t reg = __builtin_ctzll(left);

		if (!value_equal(state->regs[reg], state_register(other, reg)))
			set_register(state, reg, unknown);
	}
	state->nr_slots = 0;
	for (unsigned int i = 0; i < nr_slots; i++) {
		struct slot slot = state->slots[i];

		if (value_equal(slot.content, state_load(other, slot.address)))
			state->slots[state->nr_slots++] = slot;
	}
	return state->known != known || state->nr_slots != nr_slots;
}
