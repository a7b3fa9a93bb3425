/* SPDX-License-Identifier: GPL-2.0 */
/* What registers and stack slots are known to hold before one instruction. */
#ifndef KJSTACK_RULES_STATE_H
#define KJSTACK_RULES_STATE_H

#include "isa/insn.h"
#include "module/unwind/slots.h"

enum symbol {
	SYMBOL_UNKNOWN,
	SYMBOL_ZERO,
	SYMBOL_CALLER_SP,
	SYMBOL_CALLER_PC,
	SYMBOL_CALLER_FP,
	SYMBOL_METHOD, /* the one that the interpreter enters or runs */
	SYMBOL_THREAD,
	SYMBOL_ENTRY_SP, /* where that is no fixed way from the caller's */
	SYMBOL_FRAME,	 /* an interpreted frame's fp */
	/* From here on, two for each place in the code: see state_step(). */
	SYMBOL_PLACES,
};

struct value {
	uint32_t symbol;
	int32_t offset;
};

struct slot {
	struct value address;
	struct value content;
};

#define STATE_MAX_SLOTS 16

struct state {
	const struct isa *isa;
	int32_t alignment; /* of the caller's sp */
	uint64_t known;	   /* bit n: regs[n] is valid */
	struct value regs[REG_NONE];
	unsigned int nr_slots;
	struct slot slots[STATE_MAX_SLOTS];
};

/* How control comes to the first instruction of a routine. */
enum entry_kind {
	ENTRY_CALL,	 /* by a call, or a tail jump */
	ENTRY_FRAMED,	 /* with someone's frame-pointer frame in place */
	ENTRY_EXCEPTION, /* the caller's pc is in isa.exception_pc */
	ENTRY_POLL,	 /* it is in the thread, at offset @detail */
	ENTRY_LINKER,	 /* as from the interpreter; sender sp in @detail */
	ENTRY_METHOD,	 /* likewise, and isa.method is the callee */
	ENTRY_BYTECODE,	 /* fp is a whole interpreted frame */
};

void state_init(struct state *state, const struct isa *isa,
		enum entry_kind kind, int32_t detail);

/* Runs @insn, which lies at @place. False if that surely changed nothing. */
bool state_step(struct state *state, const struct insn *insn, uint32_t place);

/* Gives sp a name of its own, where paths with different ones meet. */
void state_loosen_sp(struct state *state, uint32_t place);
/* Takes what fp now points at for a saved fp and a return address. */
void state_adopt_frame(struct state *state);
/* Keeps what @other agrees with. True if anything was dropped. */
bool state_meet(struct state *state, const struct state *other);

struct value state_register(const struct state *state, uint8_t reg);
struct value state_load(const struct state *state, struct value address);

static inline struct value value_of(enum symbol symbol, int32_t offset)
{
	return (struct value){ symbol, offset };
}

static inline struct value value_plus(struct value value, int32_t offset)
{
	if (value.symbol != SYMBOL_UNKNOWN)
		value.offset = (uint32_t)value.offset + (uint32_t)offset;
	return value;
}

static inline bool value_equal(struct value a, struct value b)
{
	return a.symbol == b.symbol && a.offset == b.offset;
}

static inline bool value_is(struct value value, enum symbol symbol)
{
	return value_equal(value, value_of(symbol, 0));
}

#endif
