// SPDX-License-Identifier: GPL-2.0
#include "rule.h"

#include "arch.h"
#include "memory.h"
#include "peek.h"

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

static noinline bool follow_any(struct walk *w, const struct walk_shape *shape,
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

static bool is_same(struct jstack_value a, struct jstack_value b)
{
	return !__builtin_memcmp(&a, &b, sizeof(a));
}

static bool ends_in_record(const struct walk *w, const struct walk_shape *shape)
{
	const struct walk_shape record = walk_record_shape(0, 0);

	return shape->sp.base == w->arch->sp && !shape->sp.deref &&
	       shape->sp.offset >= FRAME_RECORD &&
	       is_same(shape->pc, record.pc) && is_same(shape->fp, record.fp);
}

/* Most frames have a fixed size and end in a frame record, which is one read. */
bool walk_follow(struct walk *w, const struct walk_shape *shape,
		 struct walk_cursor *caller)
{
	u64 sp = w->at.sp + shape->sp.offset, record[2];

	if (!ends_in_record(w, shape) ||
	    !walk_on_stack(w, sp - FRAME_RECORD, 2) || !walk_charge(w, 1) ||
	    !walk_peek_once(w, record, sp - FRAME_RECORD, 2))
		return follow_any(w, shape, caller);
	*caller = (struct walk_cursor){ record[1] & w->request.code_mask, sp,
					record[0] };
	return true;
}
