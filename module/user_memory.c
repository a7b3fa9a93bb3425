// SPDX-License-Identifier: GPL-2.0
#include <linux/ktime.h>

#include "breaker.h"
#include "unwind/walk.h"
#include "user_memory.h"

static bool note_failure(struct js_user_memory *memory)
{
	if (++memory->failures == JS_MAX_FAILED_READS)
		memory->limit = 0;
	return false;
}

/* Out of line, so that the common case has few registers to save. */
static noinline bool learn_and_read(struct js_user_memory *memory, u64 *to,
				    u64 addr, u32 words)
{
	if (js_guard_learn(&memory->guard, addr) &&
	    js_read_words(to, addr, words))
		return true;
	return note_failure(memory);
}

static __always_inline bool fetch(struct js_user_memory *memory, u64 *to,
				  u64 addr, u32 words)
{
	/*
	 * Stricter than access_ok(), which lets through tagged addresses and,
	 * on some kernels, non-canonical ones that fault with a warning.
	 */
	if (unlikely(addr >= memory->limit))
		return false;
	if (unlikely(!js_guard_knows(&memory->guard, addr)))
		return learn_and_read(memory, to, addr, words);
	return likely(js_read_words(to, addr, words)) || note_failure(memory);
}

bool walk_fetch(void *host, u64 *to, u64 addr, u32 words)
{
	/* The unwinder promises this, and the host's safety rests on it. */
	if (unlikely(addr % PAGE_SIZE + words * sizeof(*to) > PAGE_SIZE))
		return false;
	return fetch(host, to, addr, words);
}

static noinline struct walk_word
fetch_word_slowly(struct js_user_memory *memory, u64 addr)
{
	bool ok = fetch(memory, &memory->word, addr, 1);

	return (struct walk_word){ ok ? memory->word : 0, ok };
}

/* The common case is a leaf function. A fault is taken again, to be counted. */
struct walk_word walk_fetch_word(void *host, u64 addr)
{
	struct js_user_memory *memory = host;
	u64 value;

	addr = round_down(addr, sizeof(value));
	if (likely(addr < memory->limit &&
		   js_guard_knows(&memory->guard, addr) &&
		   !__get_user(value,
			       (const u64 __user *)u64_to_user_ptr(addr))))
		return (struct walk_word){ value, true };
	return fetch_word_slowly(memory, addr);
}

bool walk_is_overdue(void *host)
{
	const struct js_user_memory *memory = host;

	return ktime_get_mono_fast_ns() >
	       memory->start_ns + js_breaker_longest_sample();
}
