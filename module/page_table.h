/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the current process's page tables without a lock. As for
 * get_user_pages_fast(), having interrupts off keeps them from being freed.
 */
#ifndef JSTACK_PAGE_TABLE_H
#define JSTACK_PAGE_TABLE_H

#include <linux/mm.h>

enum js_page_state {
	JS_PAGE_ABSENT, /* never touched, or swapped out */
	JS_PAGE_MIGRATING,
	JS_PAGE_MAPPED,
	JS_PAGE_PROTNONE, /* by NUMA balancing or by mprotect() */
	JS_PAGE_HINTED,	  /* by NUMA balancing, for certain */
};

/* What one entry said of one base page. */
struct js_page {
	const u64 *entry;
	u64 value;
	unsigned long pfn; /* 0 if it may have no struct page */
	enum js_page_state state;
};

void js_find_page(struct js_page *page, u64 addr);
/* Its address in the direct map; or NULL, unless it is sound and ordinary RAM. */
const void *js_page_address(const struct js_page *page);
/* Does the entry alone show that the process may read the page? */
bool js_page_is_plainly_readable(const struct js_page *page);

/*
 * Nothing pins the page, so it may be freed and reused at any moment. What was
 * read from it is the process's only if this holds afterwards.
 */
static inline bool js_page_is_unchanged(const struct js_page *page)
{
	smp_rmb(); /* the page's words, then its entry */
	return READ_ONCE(*page->entry) == page->value;
}

#endif
