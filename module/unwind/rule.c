// SPDX-License-Identifier: GPL-2.0
#include "rule.h"

#include "arch.h"
#include "memory.h"

const struct walk_range *walk_find_range(const struct walk_map *map, u64 pc)
{
	u32 low = 0, high = map->nr_ranges;

	while (low < high) {
		u32 middle = low + (high - low) / 2;
		const struct walk_range *range = &map->ranges[middle];

		if (pc < range->start)
			high = middle;
		else if (pc >= range->end)
			low = middle + 1;
		else
			return range;
	}
	return NULL;
}

const struct jstack_rule *walk_find_rule(const struct walk_range *range, u64 pc,
					 u64 *start)
{
	const struct walk_table *table = range ? range->table : NULL;
	const struct jstack_row *row;
	u32 low = 0, high;

	if (!table || pc < range->base)
		return NULL;
	for (high = table->nr_rows; low < high;) {
		u32 middle = low + (high - low) / 2;

		if (table->rows[middle].start <= pc - range->base)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;

	row = &table->rows[array_index_nospec(low - 1, table->nr_rows)];
	*start = range->base + row->start;
	return &table->rules[array_index_nospec(row->rule, table->nr_rules)];
}

bool walk_register(const struct walk *w, u8 number, u64 *value)
{
	const struct walk_regs *regs = &w->request.regs;

	if (number == w->arch->sp)
		*value = w->at.sp;
	else if (number == w->arch->fp)
		*value = w->at.fp;
	else if (number < JSTACK_NR_REGS && walk_interrupted(w) &&
		 regs->known >> number & 1)
		*value = regs->regs[array_index_nospec(number, JSTACK_NR_REGS)];
	else
		return false;
	return true;
}

static bool evaluate(struct walk *w, struct jstack_value value, u64 cfa,
		     u64 *result)
{
	u64 base = cfa;

	if (value.base != JSTACK_BASE_CFA &&
	    !walk_register(w, value.base, &base))
		return false;
	*result = base + value.offset;
	if (!value.deref)
		return true;
	/* A safepoint poll's pc is in the thread until it is copied out. */
	if (!walk_stack_word(w, *result, result) &&
	    (value.base != w->arch->thread ||
	     !walk_read(w, result, *result, 1)))
		return false;
	*result += value.addend;
	return true;
}

/* Callers that are found by their fp have no use for an exact sp. */
static bool is_found_by_fp(const struct walk *w, u64 pc)
{
	return walk_in_interpreter(w, pc) ||
	       (w->vm && pc == w->vm->call_stub_return);
}

bool walk_follow(struct walk *w, const struct walk_shape *shape,
		 struct walk_cursor *caller)
{
	bool exact = evaluate(w, shape->sp, 0, &caller->sp);

	if (unlikely(!exact)) {
		if (shape->pc.base == JSTACK_BASE_CFA ||
		    shape->fp.base == JSTACK_BASE_CFA)
			return false;
		caller->sp = w->at.sp;
	}
	if (!evaluate(w, shape->fp, caller->sp, &caller->fp))
		caller->fp = 0;
	if (!evaluate(w, shape->pc, caller->sp, &caller->pc))
		return false;
	caller->pc &= w->request.code_mask;

	/* On aarch64 an interpreted callee starts inside its caller's frame. */
	if (caller->sp <= w->at.sp && is_found_by_fp(w, caller->pc)) {
		caller->sp = w->at.sp;
		return true;
	}
	/* Only a running function can be without a frame. */
	if (caller->sp == w->at.sp)
		return exact && walk_interrupted(w);
	return caller->sp > w->at.sp && caller->sp <= w->stack.high;
}
