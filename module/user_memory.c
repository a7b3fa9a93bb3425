// SPDX-License-Identifier: GPL-2.0
/*
 * The slow path. A page that the MMU refuses although the process may read it is
 * read through the direct map. That takes no NUMA hinting fault, so the page
 * stays on its node. A page that is absent is noted for the reader.
 */
#include <linux/hash.h>
#include <linux/ktime.h>

#include "breaker.h"
#include "unwind/walk.h"
#include "user_memory.h"

/* Each may take a page fault, which costs as much as a short walk. */
#define MAX_FAILED_READS 16
/* The fast path closes after so many. A run may add two faults to each. */
#define MAX_FAST_PATH_FAULTS 8

static void open_slow_path(struct js_user_memory *memory)
{
	memory->is_slow_path_open = true;
	memory->faults = 0;
	memory->failures = 0;
#pragma GCC unroll 16
	for (u32 i = 0; i < JS_RECENT_PAGES; i++) {
		memory->recent[i].last_addr = 0;
		memory->recent[i].direct = NULL; /* not even speculatively */
	}
	js_vmas_begin(&memory->vmas, js_irqs_were_on(memory->regs));
}

static void close_fast_path(struct js_user_memory *memory)
{
	memory->limit = 0;
	js_guard_distrust(&memory->guard);
}

void js_forbid_reads(struct js_user_memory *memory)
{
	close_fast_path(memory);
	open_slow_path(memory);
	memory->failures = MAX_FAILED_READS;
}

static bool load_by_mmu(struct js_user_memory *memory, u64 *to, u64 addr,
			u32 words)
{
	bool ok;

	js_guard_open();
	ok = js_load_words(to, addr & memory->mask, words);
	js_guard_close();
	return ok;
}

static bool load_directly(const struct js_recent_page *recent, u64 *to,
			  u64 addr, u32 words)
{
	/* A page that has just been freed may have left the direct map. */
	return js_page_is_unchanged(&recent->page) &&
	       !copy_from_kernel_nofault(to,
					 recent->direct + offset_in_page(addr),
					 words * sizeof(*to)) &&
	       js_page_is_unchanged(&recent->page);
}

static void note_absent(struct js_user_memory *memory, u64 page)
{
	for (u32 i = 0; i < memory->nr_absent; i++)
		if (memory->absent[i] == page)
			return;
	if (memory->nr_absent < ARRAY_SIZE(memory->absent))
		memory->absent[memory->nr_absent++] = page;
}

/* For a page that the MMU refuses: finds it in the direct map, if that is allowed. */
static bool find_directly(struct js_user_memory *memory,
			  struct js_recent_page *recent, u64 addr)
{
	enum js_access access = js_vmas_access(&memory->vmas, addr);

	if (access == JS_ACCESS_DENIED)
		return false;
	if (recent->page.state == JS_PAGE_ABSENT)
		note_absent(memory, addr & PAGE_MASK);

	if (access == JS_ACCESS_GRANTED ||
	    js_page_is_plainly_readable(&recent->page))
		recent->direct = js_page_address(&recent->page);
	memory->lacked_page |= !recent->direct;
	return recent->direct;
}

static noinline bool read_new_page(struct js_user_memory *memory,
				   struct js_recent_page *recent, u64 *to,
				   u64 addr, u32 words)
{
	recent->direct = NULL;
	js_find_page(&recent->page, addr);
	js_guard_note(&memory->guard, addr,
		      recent->page.state == JS_PAGE_MAPPED);
	/* Some Arm cores refuse a mapped page too, if reclaim has aged it. */
	if (recent->page.state == JS_PAGE_MAPPED &&
	    js_guard_learn(&memory->guard, addr) &&
	    load_by_mmu(memory, to, addr, words))
		return true;
	if (!find_directly(memory, recent, addr))
		return false;
	if (load_directly(recent, to, addr, words))
		return true;
	memory->lacked_page = true;
	return false;
}

static bool read_recent_page(struct js_user_memory *memory,
			     const struct js_recent_page *recent, u64 *to,
			     u64 addr, u32 words)
{
	if (recent->last_addr != (addr | ~PAGE_MASK))
		return false;
	if (recent->direct)
		return load_directly(recent, to, addr, words);
	if (load_by_mmu(memory, to, addr, words))
		return true;
	memory->failures++;
	return false;
}

static bool read_within_page(struct js_user_memory *memory, u64 *to, u64 addr,
			     u32 words)
{
	struct js_recent_page *recent;

	if (memory->failures >= MAX_FAILED_READS || addr >= JS_USER_LIMIT)
		return false;
	addr &= memory->mask;
	recent = &memory->recent[hash_32(addr >> PAGE_SHIFT,
					 ilog2(JS_RECENT_PAGES))];
	if (read_recent_page(memory, recent, to, addr, words))
		return true;

	recent->last_addr = 0;
	if (!read_new_page(memory, recent, to, addr, words)) {
		memory->failures++;
		return false;
	}
	recent->last_addr = addr | ~PAGE_MASK;
	return true;
}

/* Reads at most a page's worth of words, from the one that holds @addr. */
bool js_read_slowly(struct js_user_memory *memory, u64 *to, u64 addr, u32 words)
{
	u32 room =
		(PAGE_SIZE - offset_in_page(addr & -sizeof(*to))) / sizeof(*to);

	if (!memory->is_slow_path_open)
		open_slow_path(memory);
	/* If the fast path admits it, it has most likely faulted there. */
	if (js_may_load(memory, addr) &&
	    ++memory->faults >= MAX_FAST_PATH_FAULTS)
		close_fast_path(memory);
	if (likely(words <= room))
		return read_within_page(memory, to, addr, words);
	return read_within_page(memory, to, addr, room) &&
	       read_within_page(memory, to + room, (addr | ~PAGE_MASK) + 1,
				words - room);
}

bool walk_fetch(void *host, u64 *to, u64 addr, u32 words)
{
	struct js_user_memory *memory = host;

	/* The unwinder promises this, and the host's safety rests on it. */
	if (unlikely(offset_in_page(addr) + words * sizeof(*to) > PAGE_SIZE))
		return false;
	return (js_may_load(memory, addr) &&
		load_by_mmu(memory, to, addr, words)) ||
	       js_read_slowly(memory, to, addr, words);
}

bool walk_is_overdue(void *host)
{
	const struct js_user_memory *memory = host;

	return ktime_get_mono_fast_ns() >
	       memory->start_ns + js_breaker_longest_sample();
}
