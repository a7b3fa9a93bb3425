// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the caller's sp, pc and fp among the known registers and stack slots.
 * A value is often in several places at once. Below the top frame the walk
 * knows only sp and fp, so places that those two lead to come first.
 */
#include "rules/locate.h"

/* Further than any frame of generated code reaches. */
#define MAX_DISTANCE (1 << 15)

struct search {
	const struct state *state;
	uint32_t registers; /* those that the answer may use */
	enum symbol symbol;
	bool has_cfa; /* the rule gives the caller's exact sp */
};

static bool is_near(int64_t distance)
{
	return distance > -MAX_DISTANCE && distance < MAX_DISTANCE;
}

/* Expresses @value as a register and an offset. */
static bool from_register(const struct search *search, struct value value,
			  struct jstack_value *found)
{
	const struct state *state = search->state;

	/* Downwards: sp comes before fp, and lr before its copies. */
	for (uint32_t left = search->registers & state->known; left;) {
		uint8_t reg = 31 - __builtin_clz(left);
		struct value held = state->regs[reg];
		int64_t offset = (int64_t)value.offset - held.offset;

		if (held.symbol == value.symbol && is_near(offset)) {
			*found = (struct jstack_value){ .base = reg,
							.offset = offset };
			return true;
		}
		left ^= 1U << reg;
	}
	return false;
}

static bool from_slot(const struct search *search, const struct slot *slot,
		      struct jstack_value *found)
{
	if (slot->content.symbol != search->symbol ||
	    !is_near(slot->content.offset))
		return false;
	if (slot->address.symbol == SYMBOL_CALLER_SP && search->has_cfa &&
	    is_near(slot->address.offset))
		*found =
			(struct jstack_value){ .base = JSTACK_BASE_CFA,
					       .offset = slot->address.offset };
	else if (!from_register(search, slot->address, found))
		return false;
	found->deref = true;
	found->addend = -slot->content.offset;
	return true;
}

static bool find(const struct search *search, struct jstack_value *found)
{
	const struct state *state = search->state;

	if (from_register(search, value_of(search->symbol, 0), found))
		return true;
	for (unsigned int i = 0; i < state->nr_slots; i++)
		if (from_slot(search, &state->slots[i], found))
			return true;
	return false;
}

static bool locate(const struct state *state, enum symbol symbol, bool has_cfa,
		   struct jstack_value *found)
{
	const struct isa *isa = state->isa;
	struct search always = { state, 1U << isa->sp | 1U << isa->fp, symbol,
				 has_cfa };
	struct search on_top = { state, UINT32_MAX, symbol, has_cfa };

	return find(&always, found) || find(&on_top, found);
}

static bool holds(const struct state *state, struct value fp, int32_t slot,
		  enum symbol symbol)
{
	return value_is(state_load(state, value_plus(fp, 8 * slot)), symbol);
}

static bool is_interpreted_frame(const struct state *state, struct value fp)
{
	return holds(state, fp, SLOT_METHOD, SYMBOL_METHOD) &&
	       holds(state, fp, SLOT_SENDER_SP, SYMBOL_CALLER_SP) &&
	       holds(state, fp, SLOT_RETURN_PC, SYMBOL_CALLER_PC) &&
	       holds(state, fp, SLOT_CALLER_FP, SYMBOL_CALLER_FP);
}

static bool has_interpreted_frame(const struct state *state)
{
	for (unsigned int i = 0; i < state->nr_slots; i++) {
		const struct slot *slot = &state->slots[i];

		if (slot->content.symbol == SYMBOL_METHOD &&
		    is_interpreted_frame(state, value_plus(slot->address,
							   -8 * SLOT_METHOD)))
			return true;
	}
	return false;
}

/* What a callee that was entered now would take for its caller's sp. */
static struct jstack_value any_sp_above(const struct isa *isa,
					const struct jstack_value *pc)
{
	bool pushed = pc->deref && pc->base == isa->sp;

	return (struct jstack_value){ .base = isa->sp,
				      .offset = pushed ? pc->offset + 8 : 0 };
}

/*
 * A method entry keeps the Method in its register until well after the frame
 * is filled in (JDK 8 to 27), so the frame is whole once the register is not.
 */
struct jstack_rule locate_caller(const struct state *state, bool any_sp)
{
	const struct isa *isa = state->isa;
	struct jstack_rule rule = { .kind = JSTACK_RULE_FRAME };
	const struct jstack_rule none = { .kind = JSTACK_RULE_NONE };
	bool has_cfa;

	if (value_is(state_register(state, isa->method), SYMBOL_METHOD))
		rule.kind = JSTACK_RULE_METHOD_ENTRY;
	else if (is_interpreted_frame(state, state_register(state, isa->fp)))
		return (struct jstack_rule){ .kind = JSTACK_RULE_INTERPRETED };
	else if (has_interpreted_frame(state))
		return none; /* fp is on loan; a FRAME would skip the method */

	has_cfa = locate(state, SYMBOL_CALLER_SP, false, &rule.sp);
	if ((!has_cfa && !any_sp) ||
	    !locate(state, SYMBOL_CALLER_PC, has_cfa, &rule.pc))
		return none;
	if (!has_cfa)
		rule.sp = any_sp_above(isa, &rule.pc);
	if (!locate(state, SYMBOL_CALLER_FP, has_cfa, &rule.fp))
		rule.fp = (struct jstack_value){ .base = JSTACK_BASE_LOST };
	return rule;
}

static bool yields(const struct state *state, const struct jstack_value *value,
		   enum symbol symbol)
{
	struct value found = value->base == JSTACK_BASE_CFA ?
				     value_of(SYMBOL_CALLER_SP, 0) :
				     state_register(state, value->base);

	found = value_plus(found, value->offset);
	if (value->deref)
		found = value_plus(state_load(state, found), value->addend);
	return value_is(found, symbol);
}

bool locate_agrees(const struct state *state, const struct jstack_rule *rule)
{
	return rule->kind == JSTACK_RULE_FRAME &&
	       yields(state, &rule->sp, SYMBOL_CALLER_SP) &&
	       yields(state, &rule->pc, SYMBOL_CALLER_PC) &&
	       (rule->fp.base == JSTACK_BASE_LOST ||
		yields(state, &rule->fp, SYMBOL_CALLER_FP));
}
