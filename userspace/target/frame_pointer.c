// SPDX-License-Identifier: GPL-2.0
#include "target/frame_pointer.h"

#include "module/unwind/rule.h"
#include "rules/flow.h"

static const struct isa *const isa = host_isa;

/* Functions in a row that leave fp alone. */
#define MAX_FRAMES 8
#define MAX_FUNCTION_BYTES 65536

static bool is_register(struct jstack_value value, uint8_t reg)
{
	return value.base == reg && !value.deref;
}

static bool is_slot(struct jstack_value value)
{
	return value.base == JSTACK_BASE_CFA && value.deref;
}

/* The rule at @offset in a function, from following it from its entry. */
static struct jstack_rule derive_rule(const uint8_t *code, uint32_t size,
				      uint32_t offset)
{
	struct flow *flow = flow_new(isa, code, size);
	struct rule_set *rules = rule_set_new();
	struct jstack_rule rule;

	if (flow_follow_function(flow))
		flow_rows(flow, 0, rules);
	rule = *rule_set_find(rules, offset);
	rule_set_free(rules);
	flow_free(flow);
	return rule;
}

static struct jstack_rule rule_from_code(const struct description *description,
					 uint64_t pc)
{
	const struct code_range *range = description_find(description, pc);
	const struct jstack_rule none = { .kind = JSTACK_RULE_NONE };
	g_autofree uint8_t *code = NULL;
	uint64_t start, size;

	if (!range || !range->image ||
	    !symbols_function_extent(range->image->symbols, pc - range->bias,
				     &start, &size) ||
	    size > MAX_FUNCTION_BYTES)
		return none;
	start += range->bias;
	code = g_malloc(size);
	if (!process_read(description->process, start, code, size))
		return none;
	return derive_rule(code, (uint32_t)size, (uint32_t)(pc - start));
}

/*
 * The two must agree on where the frame record is. They do not in a part that
 * the compiler split from a function, whose symbol is no entry.
 */
static bool gives_frame_size(const struct jstack_rule *derived,
			     const struct jstack_rule *cfi)
{
	return derived->kind == JSTACK_RULE_FRAME &&
	       is_register(derived->sp, isa->sp) && is_slot(derived->fp) &&
	       is_slot(cfi->fp) && derived->fp.offset == cfi->fp.offset;
}

/* Moves to the caller, if @rule leaves fp as it is and needs only sp. */
static bool pass_frame(struct process *process, const struct jstack_rule *rule,
		       uint64_t *sp, uint64_t *pc)
{
	if (!is_register(rule->sp, isa->sp) ||
	    !is_register(rule->fp, isa->fp) || !is_slot(rule->pc))
		return false;
	*sp += rule->sp.offset;
	if (!process_read(process, *sp + rule->pc.offset, pc, sizeof(*pc)))
		return false;
	--*pc; /* into the call */
	return true;
}

void frame_pointer_recover(const struct description *description,
			   const struct walk_map *map, struct walk_regs *regs)
{
	uint64_t sp = regs->regs[isa->sp], pc = regs->pc;
	const struct jstack_rule *cfi;
	struct jstack_rule derived;
	int frames = 0;
	u64 row;

	if (regs->known & 1U << isa->fp)
		return;
	do {
		cfi = walk_find_rule(walk_find_range(map, pc), pc, &row);
		if (!cfi || cfi->kind != JSTACK_RULE_FRAME ||
		    frames++ == MAX_FRAMES)
			return;
	} while (pass_frame(description->process, cfi, &sp, &pc));
	if (!is_register(cfi->sp, isa->fp))
		return;

	derived = rule_from_code(description, pc);
	if (!gives_frame_size(&derived, cfi))
		return;
	regs->regs[isa->fp] = sp + derived.sp.offset - cfi->sp.offset;
	regs->known |= 1U << isa->fp;
}
