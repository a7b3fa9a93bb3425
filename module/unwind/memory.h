/* SPDX-License-Identifier: GPL-2.0 */
/* The checked ways to read a target. Its memory is hostile and changes. */
#ifndef JSTACK_UNWIND_MEMORY_H
#define JSTACK_UNWIND_MEMORY_H

#include "state.h"

/* Reads are granted so many at a time, with a look at the clock in between. */
#define WALK_READ_BATCH 48

/* Whole words from any aligned address, charged to the walk's budget. */
bool walk_read(struct walk *w, u64 *to, u64 addr, u32 words);
bool walk_fill(struct walk *w, struct walk_window *window, u64 addr, u32 bytes);
/* Confines stack reads to the stack that holds the cursor. */
void walk_enter_stack(struct walk *w);

static inline void walk_open_window(struct walk_window *window, u64 low,
				    u64 high)
{
	window->bytes = 0;
	window->ahead = WALK_FIRST_READ_WORDS;
	window->low = low & -WORD;
	window->high = (high + WORD - 1) & -WORD;
}

/* @bytes at @addr, or NULL. They last until the window is next used. */
static inline const u8 *walk_view(struct walk *w, struct walk_window *window,
				  u64 addr, u32 bytes)
{
	u64 offset = addr - window->start;

	if (unlikely(offset >= window->bytes ||
		     offset + bytes > window->bytes)) {
		if (!walk_fill(w, window, addr, bytes))
			return NULL;
		offset = addr % WORD;
	}
	return (const u8 *)window->words + offset % (WALK_WINDOW_WORDS * WORD);
}

static inline const u64 *walk_stack_words(struct walk *w, u64 addr, u32 words)
{
	if (unlikely(addr % WORD))
		return NULL;
	return (const u64 *)walk_view(w, &w->stack, addr, words * WORD);
}

/* Are there @words aligned words of the stack at @addr? */
static __always_inline bool walk_on_stack(const struct walk *w, u64 addr,
					  u32 words)
{
	return addr % WORD == 0 &&
	       walk_within(addr, w->stack.low, w->stack.high) &&
	       w->stack.high - addr >= (u64)words * WORD;
}

bool walk_stack_word(struct walk *w, u64 addr, u64 *value);

/* Why a stack read at @addr failed. */
static inline enum jstack_end walk_stack_failure(const struct walk *w, u64 addr)
{
	if (addr % WORD || !walk_within(addr, w->stack.low, w->stack.high))
		return JSTACK_END_STACK;
	return JSTACK_END_MEMORY;
}

/* A field, given the aligned word that holds it. An absent one is 0. */
static __always_inline u64 walk_field_value(u64 word, u64 object,
					    struct jstack_field field)
{
	unsigned int spare = (WORD - field.width) * 8;
	u64 value = word >> (object + field.offset) % WORD * 8;

	if (!field.width)
		return 0;
	value <<= spare;
	value = field.flags & JSTACK_FIELD_SIGNED ? (u64)((s64)value >> spare) :
						    value >> spare;
	return field.flags & JSTACK_FIELD_RELATIVE ? object + value : value;
}

bool walk_next_batch(struct walk *w);

static inline bool walk_charge(struct walk *w, s32 fetches)
{
	w->fetches_left -= fetches;
	return likely(w->fetches_left >= 0) || walk_next_batch(w);
}

bool walk_read_field(struct walk *w, u64 object, struct jstack_field field,
		     u64 *value);

#endif
