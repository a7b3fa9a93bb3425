// SPDX-License-Identifier: GPL-2.0
#include <linux/ktime.h>

#include "breaker.h"
#include "unwind/walk.h"
#include "user_memory.h"

bool walk_fetch(void *host, u64 *to, u64 addr, u32 words)
{
	struct js_user_memory *memory = host;
	bool ok;

	/* The unwinder promises this, and the host's safety rests on it. */
	if (unlikely(addr % PAGE_SIZE + words * sizeof(*to) > PAGE_SIZE) ||
	    !walk_begin_peeks(memory, addr))
		return false;
	ok = js_may_load(memory, addr) &&
	     (js_load_words(to, addr & memory->mask, words) ||
	      js_note_failure(memory));
	walk_end_peeks(memory);
	return ok;
}

bool walk_is_overdue(void *host)
{
	const struct js_user_memory *memory = host;

	return ktime_get_mono_fast_ns() >
	       memory->start_ns + js_breaker_longest_sample();
}
