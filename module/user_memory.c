// SPDX-License-Identifier: GPL-2.0
#include "unwind/walk.h"
#include "user_memory.h"

bool walk_fetch(void *host, u64 *to, u64 addr, u32 words)
{
	struct js_user_memory *memory = host;

	/*
	 * Stricter than access_ok(), which lets through tagged addresses and,
	 * on some kernels, non-canonical ones that fault with a warning.
	 */
	if (unlikely(addr >= memory->limit))
		return false;
	/* The unwinder promises this, and the host's safety rests on it. */
	if (unlikely(addr % PAGE_SIZE + words * sizeof(*to) > PAGE_SIZE))
		return false;

	if (likely(js_read_words(&memory->guard, to, addr, words)))
		return true;

	if (++memory->failures == JS_MAX_FAILED_READS)
		memory->limit = 0;
	return false;
}
