/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Most reads are of a word or a few, and a call costs more than such a read. So
 * the module does them inline, and opens user memory once for a run of them.
 *
 * walk_begin_peeks()  starts a run
 * walk_peek()         reads a small, constant number of words, from the one that
 *                     holds @addr; which may be any number at all
 * walk_reach()        admits at most a page's worth of words, and the rest of
 *                     the page that they end in
 * walk_load()         reads one word that was so admitted. These two may fail
 *                     where walk_peek() would not
 * walk_load_mask()    must be applied to the address of such a load. It aligns
 *                     it, and keeps it out of the kernel under speculation
 * walk_end_peeks()    ends the run
 *
 * Within a run, call only what is __always_inline: objtool insists on it. Nor
 * index an array or load a bool there, since UBSAN would add a call. The caller
 * charges the walk's budget.
 */
#ifndef JSTACK_UNWIND_PEEK_H
#define JSTACK_UNWIND_PEEK_H

#include "state.h"

#ifdef __KERNEL__

#include "module/user_memory.h"

#else

static inline void walk_begin_peeks(void)
{
}

static inline bool walk_reach(void *host, u64 addr, u64 words)
{
	return true;
}

static inline u64 walk_load_mask(const void *host)
{
	return -WORD;
}

static inline bool walk_load(void *host, u64 *to, u64 addr)
{
	return walk_fetch(host, to, addr, 1);
}

static inline bool walk_peek(void *host, u64 *to, u64 addr, u32 words)
{
	for (u64 i = 0; i < words; i++)
		if (!walk_fetch(host, &to[i], (addr & -WORD) + i * WORD, 1))
			return false;
	return true;
}

static inline void walk_end_peeks(void)
{
}

#endif

/* A run of one. */
static __always_inline bool walk_peek_once(struct walk *w, u64 *to, u64 addr,
					   u32 words)
{
	bool ok;

	walk_begin_peeks();
	ok = walk_peek(w->request.host, to, addr, words);
	walk_end_peeks();
	return ok;
}

#endif
