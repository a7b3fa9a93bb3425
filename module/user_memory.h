/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The handler's one way to the memory of the task that it interrupted.
 *
 * The fast path, here, is a load with page faults disabled. It fails on pages
 * that NUMA balancing has made inaccessible until their next touch, as a few of
 * each walk's are on a machine with two nodes. Those take the slow path, in
 * user_memory.c, which first looks at the page tables.
 */
#ifndef JSTACK_USER_MEMORY_H
#define JSTACK_USER_MEMORY_H

#include "arch.h"
#include "page_table.h"
#include "vma.h"

#define JS_MAX_PEEK_WORDS 8
#define JS_RECENT_PAGES 16

/* A page that the slow path has found readable. */
struct js_recent_page {
	u64 last_addr;	    /* or 0 */
	const void *direct; /* NULL if the MMU will load from it */
	struct js_page page;
};

/* The unwinder's @host. It must not be in vmalloc memory. */
struct js_user_memory {
	/*
	 * Stricter than access_ok(), which lets through tagged addresses and,
	 * on some kernels, non-canonical ones that fault with a warning. It is
	 * 0 once the fast path is closed.
	 */
	u64 limit;
	/* Aligns an address, and keeps it in user space under speculation. */
	u64 mask;
	u64 start_ns;
	struct js_guard guard;

	/* The slow path's. */
	struct pt_regs *regs;
	bool is_slow_path_open;
	bool lacked_page; /* one that the process may well read */
	u32 faults;	  /* of the fast path */
	u32 failures;
	u32 nr_absent; /* the caller clears it */
	u64 absent[JSTACK_MAX_ABSENT_PAGES];
	u64 peeked[JS_MAX_PEEK_WORDS];
	struct js_vmas vmas;
	struct js_recent_page recent[JS_RECENT_PAGES];
};

void js_forbid_reads(struct js_user_memory *memory);
/* Being cold, it does not take registers from the loops that may call it. */
__cold bool js_read_slowly(struct js_user_memory *memory, u64 *to, u64 addr,
			   u32 words);

/* The unwinder may run between these two. */
static inline void js_user_memory_begin(struct js_user_memory *memory,
					struct pt_regs *regs, u64 now)
{
	memory->start_ns = now;
	memory->limit = JS_USER_LIMIT;
	memory->mask = JS_USER_MASK & -sizeof(u64);
	memory->regs = regs;
	memory->is_slow_path_open = false;
	memory->lacked_page = false;
	js_guard_begin(&memory->guard);
	pagefault_disable();
	if (unlikely(!js_mm_is_loaded(regs)))
		js_forbid_reads(memory);
}

static inline void js_user_memory_end(struct js_user_memory *memory)
{
	if (memory->is_slow_path_open)
		js_vmas_end(&memory->vmas);
	pagefault_enable();
	js_guard_end(&memory->guard);
}

static __always_inline bool js_may_load(struct js_user_memory *memory, u64 addr)
{
	return js_guard_knows(&memory->guard, addr) ||
	       (likely(addr < memory->limit) &&
		likely(js_guard_learn(&memory->guard, addr)));
}

/* unwind/peek.h describes the rest. */

static __always_inline void walk_begin_peeks(void)
{
	js_guard_open();
}

static __always_inline void walk_end_peeks(void)
{
	js_guard_close();
}

static __always_inline bool walk_reach(void *host, u64 addr, u64 words)
{
	u64 last = addr + (words - 1) * sizeof(u64);

	return js_may_load(host, addr) &&
	       (likely(!((addr ^ last) & PAGE_MASK)) ||
		js_may_load(host, last));
}

static __always_inline u64 walk_load_mask(const void *host)
{
	const struct js_user_memory *memory = host;

	return memory->mask;
}

static __always_inline bool walk_load(void *host, u64 *to, u64 addr)
{
	return likely(js_load_word(to, addr));
}

static __always_inline bool js_peek_quickly(void *host, u64 *to, u64 addr,
					    u32 words)
{
	if (!walk_reach(host, addr, words))
		return false;
	addr &= walk_load_mask(host);
#pragma GCC unroll 8
	for (u32 i = 0; i < words; i++)
		if (!walk_load(host, &to[i], addr + i * sizeof(*to)))
			return false;
	return true;
}

static __always_inline bool walk_peek(void *host, u64 *to, u64 addr, u32 words)
{
	struct js_user_memory *memory = host;
	bool ok;

	BUILD_BUG_ON(words > JS_MAX_PEEK_WORDS);
	if (likely(js_peek_quickly(memory, to, addr, words)))
		return true;

	js_guard_close();
	/* By way of a copy, so that @to can stay in registers. */
	ok = js_read_slowly(memory, memory->peeked, addr, words);
#pragma GCC unroll 8
	for (u32 i = 0; i < words; i++)
		to[i] = memory->peeked[i];
	js_guard_open();
	return ok;
}

#endif
