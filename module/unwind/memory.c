// SPDX-License-Identifier: GPL-2.0
#include "memory.h"

#include "arch.h"
#include "peek.h"

/* How far above sp a stack of unknown bounds may reach. */
#define MAX_STACK_BYTES (64 << 20)

static u32 words_to_page_end(u64 addr, u32 at_most)
{
	u32 words = (WALK_PAGE_SIZE - addr % WALK_PAGE_SIZE) / WORD;

	return words < at_most ? words : at_most;
}

bool walk_next_batch(struct walk *w)
{
	if (w->fetches_in_reserve < WALK_READ_BATCH ||
	    walk_is_overdue(w->request.host)) {
		w->fetches_in_reserve = 0;
		w->fetches_left = -1;
		return false;
	}
	w->fetches_in_reserve -= WALK_READ_BATCH;
	w->fetches_left += WALK_READ_BATCH;
	return true;
}

bool walk_read(struct walk *w, u64 *to, u64 addr, u32 words)
{
	if (addr % WORD)
		return false;
	while (words) {
		u32 part = words_to_page_end(addr, words);

		if (!walk_charge(w, 1) ||
		    !walk_fetch(w->request.host, to, addr, part))
			return false;
		to += part;
		addr += (u64)part * WORD;
		words -= part;
	}
	return true;
}

bool walk_read_field(struct walk *w, u64 object, struct jstack_field field,
		     u64 *value)
{
	u64 word;

	if (!field.width || !walk_charge(w, 1) ||
	    !walk_peek_once(w, &word, object + field.offset, 1))
		return false;
	*value = walk_field_value(word, object, field);
	return true;
}

bool walk_stack_word(struct walk *w, u64 addr, u64 *value)
{
	u64 word;

	if (!walk_on_stack(w, addr, 1) || !walk_charge(w, 1) ||
	    !walk_peek_once(w, &word, addr, 1))
		return false;
	*value = word;
	return true;
}

/*
 * Walks go upwards, so read ahead from @addr; but enter the next page only if
 * asked to, since it may not be there.
 */
bool walk_fill(struct walk *w, struct walk_window *window, u64 addr, u32 bytes)
{
	u64 start = addr & -WORD;
	u32 needed = (addr - start + bytes + WORD - 1) / WORD;
	u32 words = words_to_page_end(start, window->ahead);
	u64 room = (window->high - start) / WORD;

	if (!walk_within(start, window->low, window->high) || needed > room ||
	    needed > WALK_WINDOW_WORDS)
		return false;
	if (words < needed)
		words = needed;
	if (words > room)
		words = room;

	window->bytes = 0;
	if (!walk_read(w, window->words, start, words))
		return false;
	window->ahead = window->ahead < WALK_WINDOW_WORDS ? 2 * window->ahead :
							    WALK_WINDOW_WORDS;
	window->start = start;
	window->bytes = (u64)words * WORD;
	return true;
}

void walk_enter_stack(struct walk *w)
{
	const struct jstack_thread *thread = w->request.thread;
	u64 sp = w->at.sp, high = sp + MAX_STACK_BYTES;

	if (thread && walk_within(sp, thread->stack_low, thread->stack_high))
		high = thread->stack_high;
	walk_open_window(&w->stack, sp - w->arch->red_zone, high);
}
