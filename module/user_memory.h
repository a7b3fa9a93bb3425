/* SPDX-License-Identifier: GPL-2.0 */
/* The handler's one way to the memory of the task that it interrupted. */
#ifndef JSTACK_USER_MEMORY_H
#define JSTACK_USER_MEMORY_H

#include "arch.h"

/* A failed read takes a page fault, which costs as much as a whole walk. */
#define JS_MAX_FAILED_READS 16

/* The unwinder's @host. It must not be in vmalloc memory. */
struct js_user_memory {
	/*
	 * Stricter than access_ok(), which lets through tagged addresses and,
	 * on some kernels, non-canonical ones that fault with a warning. It is
	 * 0 once too many reads have failed, and then no run of them begins.
	 */
	u64 limit;
	/* Aligns an address, and keeps it in user space under speculation. */
	u64 mask;
	u64 start_ns;
	u32 failures;
	struct js_guard guard;
};

/* The unwinder may run between these two. */
static inline void js_user_memory_begin(struct js_user_memory *memory,
					struct pt_regs *regs, u64 now)
{
	memory->start_ns = now;
	memory->limit = JS_USER_LIMIT;
	memory->mask = JS_USER_MASK & -sizeof(u64);
	memory->failures = 0;
	js_guard_reset(&memory->guard, regs);
	pagefault_disable();
}

static inline void js_user_memory_end(void)
{
	pagefault_enable();
}

static __always_inline bool js_note_failure(struct js_user_memory *memory)
{
	if (++memory->failures >= JS_MAX_FAILED_READS)
		memory->limit = 0;
	return false;
}

static __always_inline bool js_may_load(struct js_user_memory *memory, u64 addr)
{
	if (js_guard_knows(&memory->guard, addr))
		return true;
	if (unlikely(addr >= memory->limit))
		return false;
	return likely(js_guard_learn(&memory->guard, addr)) ||
	       js_note_failure(memory);
}

/* unwind/peek.h describes the rest. */

static __always_inline bool walk_begin_peeks(void *host, u64 addr)
{
	struct js_user_memory *memory = host;

	if (unlikely(addr >= memory->limit))
		return false;
	return likely(js_guard_open(&memory->guard, addr)) ||
	       js_note_failure(memory);
}

static __always_inline void walk_end_peeks(void *host)
{
	js_guard_close();
}

static __always_inline bool walk_reach(void *host, u64 *addr, u64 words)
{
	struct js_user_memory *memory = host;
	u64 last = *addr + (words - 1) * sizeof(u64);

	if (!js_may_load(memory, *addr) ||
	    (unlikely((*addr ^ last) & PAGE_MASK) &&
	     !js_may_load(memory, last)))
		return false;
	*addr &= memory->mask;
	return true;
}

static __always_inline bool walk_load(void *host, u64 *to, u64 addr)
{
	return likely(js_load_word(to, addr)) || js_note_failure(host);
}

static __always_inline bool walk_peek(void *host, u64 *to, u64 addr, u32 words)
{
	BUILD_BUG_ON(words * sizeof(*to) > PAGE_SIZE);
	if (!walk_reach(host, &addr, words))
		return false;
#pragma GCC unroll 8
	for (u32 i = 0; i < words; i++)
		if (!walk_load(host, &to[i], addr + i * sizeof(*to)))
			return false;
	return true;
}

#endif
