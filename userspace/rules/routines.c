// SPDX-License-Identifier: GPL-2.0
/*
 * Code that no known routine reaches may be another routine, the target of a
 * computed jump, or a table. Each way of entering it is tried in turn, and one
 * is believed only if the code then returns properly, or joins code that is
 * already described and agrees with it.
 */
#include "rules/flow.h"
#include "rules/routines.h"

/* Guesses besides enum entry_kind. */
enum {
	AFTER_INDIRECT = ENTRY_BYTECODE + 1, /* as at the last computed jump */
	PAST_INDIRECT, /* by a call; it returns only after a computed jump */
	END,
};

#define MAX_GUESSES 4

/* How HotSpot enters each kind of code, from JDK 8 to 27. */
static const struct convention {
	/* For a known entry. The first is right, unless the code refutes it. */
	uint8_t known[MAX_GUESSES];
	/* For any other code that nothing reaches. */
	uint8_t other[MAX_GUESSES];
	unsigned int known_flags;
	unsigned int other_flags;
} conventions[] = {
	[CODE_STUBS] = { { ENTRY_CALL, END },
			 { ENTRY_CALL, AFTER_INDIRECT, PAST_INDIRECT, END } },
	[CODE_FRAMED] = { { ENTRY_FRAMED, END }, { END }, FLOW_UNCHECKED },
	/* A method's exception handler jumps here, with its frame on top. */
	[CODE_EXCEPTION] = { { ENTRY_EXCEPTION, END }, { END } },
	/* A poll in a loop comes by a signal; one at a return, by a jump. */
	[CODE_SAFEPOINT] = { { ENTRY_POLL, ENTRY_CALL, END }, { END } },
	/* Its later entries, one for exceptions, join the first one's code. */
	[CODE_DEOPT] = { { ENTRY_CALL, END },
			 { ENTRY_CALL, ENTRY_EXCEPTION, END },
			 FLOW_BUILDS_FRAMES,
			 FLOW_BUILDS_FRAMES },
	/* Only the interpreter and the call stub call an i2c adapter. */
	[CODE_ADAPTERS] = { { ENTRY_CALL, END },
			    { ENTRY_CALL, END },
			    FLOW_UNCHECKED | FLOW_ANY_SP,
			    FLOW_UNCHECKED },
	[CODE_LINKERS] = { { ENTRY_LINKER, END },
			   { ENTRY_LINKER, END },
			   FLOW_UNCHECKED,
			   FLOW_UNCHECKED },
	/* The rest of a codelet: entries by top-of-stack type, subroutines. */
	[CODE_METHOD_ENTRY] = { { ENTRY_METHOD, END },
				{ ENTRY_BYTECODE, END },
				FLOW_UNCHECKED,
				FLOW_UNCHECKED },
	[CODE_BYTECODES] = { { ENTRY_BYTECODE, END },
			     { ENTRY_BYTECODE, END },
			     FLOW_UNCHECKED,
			     FLOW_UNCHECKED },
};

struct analysis {
	const struct code *code;
	const struct convention *convention;
	struct flow *flow;
};

/*
 * The blob for polls in loops copies JavaThread::_saved_exception_pc into its
 * frame's return address before its first call. This finds that field.
 */
static bool find_poll_pc(const struct analysis *analysis, int32_t *field)
{
	const struct isa *isa = analysis->code->isa;
	bool loaded = false;
	struct insn insn;

	for (uint32_t at = 0; at < analysis->code->size; at += insn.length) {
		const struct op *op = &insn.ops[0];

		insn = flow_insn(analysis->flow, at);
		if (insn.kind == INSN_CALL || insn.kind == INSN_INVALID)
			break;
		if (!insn.nr_ops)
			continue;
		if (op->kind == OP_STORE && op->base == isa->fp &&
		    op->offset == 8 * SLOT_RETURN_PC)
			return loaded;
		loaded = op->kind == OP_LOAD && op->base == isa->thread;
		*field = op->offset;
	}
	return false;
}

static bool make_state(const struct analysis *analysis, uint32_t offset,
		       unsigned int guess, struct state *state)
{
	int32_t detail = analysis->code->sender_sp;

	if (guess == AFTER_INDIRECT) {
		const struct state *indirect =
			flow_indirect_before(analysis->flow, offset);

		if (indirect)
			*state = *indirect;
		return indirect;
	}
	if (guess == ENTRY_POLL && !find_poll_pc(analysis, &detail))
		return false;
	state_init(state, analysis->code->isa,
		   guess == PAST_INDIRECT ? ENTRY_CALL : guess, detail);
	return true;
}

/*
 * catch_exception borrows the call stub's frame. This guess comes last, since a
 * table that swallowed the prologue of the stub behind it would pass too.
 */
static bool try_framed(const struct analysis *analysis, uint32_t offset)
{
	struct state state;

	state_init(&state, analysis->code->isa, ENTRY_FRAMED, 0);
	if (flow_is_accepted(analysis->flow, offset) ||
	    flow_follow(analysis->flow, offset, &state, 0) != VERDICT_PROVED)
		return false;
	flow_accept(analysis->flow);
	return true;
}

static bool try_entry(const struct analysis *analysis, uint32_t offset,
		      bool known)
{
	const struct convention *convention = analysis->convention;
	const uint8_t *guess = known ? convention->known : convention->other;
	unsigned int flags = known ? convention->known_flags :
				     convention->other_flags;
	bool presumed = known || flags & FLOW_UNCHECKED;
	bool conflict = false;
	struct state state;

	for (; *guess != END; guess++) {
		enum verdict verdict;

		if (!make_state(analysis, offset, *guess, &state))
			continue;
		verdict = flow_follow(
			analysis->flow, offset, &state,
			*guess == PAST_INDIRECT ? FLOW_PAST_INDIRECT : flags);
		if (verdict == VERDICT_NOT_CODE)
			return false;
		if (verdict == VERDICT_PROVED ||
		    (verdict == VERDICT_OPEN && presumed)) {
			flow_accept(analysis->flow);
			return true;
		}
		conflict |= verdict == VERDICT_CONFLICT;
		presumed = false;
	}
	if (conflict && known && !try_framed(analysis, offset))
		flow_retract(analysis->flow);
	return false;
}

/* Blobs are larger than their code. The rest is zeros, or x86's int3. */
static uint32_t used_size(const struct code *code)
{
	uint32_t size = code->size;
	uint8_t filler = size ? code->bytes[size - 1] : 0;

	while (size && code->bytes[size - 1] == filler)
		size--;
	return MIN(size + 1, code->size);
}

/* Appends to @gaps where each run of unexplained bytes begins. */
static void sweep(const struct analysis *analysis, GArray *gaps)
{
	uint32_t alignment = analysis->code->isa->entry_alignment;
	uint32_t size = used_size(analysis->code);
	bool in_gap = false;

	for (uint32_t offset = 0; offset < size;) {
		struct insn insn = flow_insn(analysis->flow, offset);

		if (insn.kind == INSN_NOP || insn.kind == INSN_TRAP) {
			offset += insn.length;
		} else if (flow_is_accepted(analysis->flow, offset) ||
			   (insn.kind != INSN_INVALID &&
			    try_entry(analysis, offset, false))) {
			offset += insn.length;
			in_gap = false;
		} else {
			if (!in_gap)
				g_array_append_val(gaps, offset);
			offset += alignment - offset % alignment;
			in_gap = true;
		}
	}
}

static bool fill_gaps(const struct analysis *analysis, const GArray *gaps)
{
	bool found = false;

	for (unsigned int i = 0; i < gaps->len; i++)
		found |= try_framed(analysis, g_array_index(gaps, uint32_t, i));
	return found;
}

uint32_t routines_describe(const struct code *code, uint32_t base,
			   struct rule_set *rules)
{
	g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(uint32_t));
	struct analysis analysis = { .code = code };
	uint32_t end;

	if (code->kind == CODE_FRAMELESS) {
		struct jstack_rule rule = frameless_rule(code->isa->machine, 0);

		rule_set_add(rules, base, &rule);
		return code->size;
	}
	analysis.convention = &conventions[code->kind];
	analysis.flow = flow_new(code->isa, code->bytes, code->size);
	if (!code->nr_entries)
		try_entry(&analysis, 0, true);
	for (unsigned int i = 0; i < code->nr_entries; i++)
		if (!flow_is_accepted(analysis.flow, code->entries[i]))
			try_entry(&analysis, code->entries[i], true);
	sweep(&analysis, gaps);
	/* A stub that is not aligned may follow one that has just been found. */
	if (code->kind == CODE_STUBS && fill_gaps(&analysis, gaps))
		sweep(&analysis, gaps);
	end = flow_rows(analysis.flow, base, rules);
	flow_free(analysis.flow);
	return end;
}
