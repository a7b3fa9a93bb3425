/* SPDX-License-Identifier: GPL-2.0 */
/* What a pc means, worked out once and remembered. */
#ifndef JSTACK_UNWIND_SITE_H
#define JSTACK_UNWIND_SITE_H

#include "peek.h"

/* A HeapBlock is only its length and its used flag (JDK 8 to 27). */
#define WALK_HEADER_WORDS 2

/* One pc has another slot for each arrival, so a slot need not name its own. */
static __always_inline struct walk_site *
walk_site_slot(struct walk *w, u64 pc, enum walk_arrival arrival)
{
	return w->sites + (walk_hash(pc, WALK_SITE_BITS) ^ arrival);
}

/*
 * Changes when the nmethod in @block is freed or replaced; 0 if unreadable.
 *
 * HotSpot does not wipe a freed block, and allocates from the tails of free
 * ones, so the id alone proves nothing: the used flag and the length count too.
 */
static __always_inline u32 walk_peek_fingerprint(struct walk *w, u64 block)
{
	const struct jstack_hotspot *vm = w->vm;
	u64 blob = block + vm->block_header_size;
	void *host = w->request.host;
	u64 id, header[WALK_HEADER_WORDS];

	if (!walk_peek(host, &id, blob + vm->nmethod_compile_id.offset, 1) ||
	    !walk_peek(host, header, block, WALK_HEADER_WORDS))
		return 0;
	return walk_fingerprint(w, id, header[0], header[1]);
}

static __always_inline struct walk_call *walk_call_slot(struct walk *w, u64 pc)
{
	return w->calls + walk_hash(pc, WALK_CALL_BITS);
}

/* Is @call's nmethod still there? This is for a run of peeks. */
static __always_inline bool walk_peek_call(struct walk *w,
					   struct walk_call *call)
{
	u64 block = call->frame.addr - call->block_distance;

	if (!block || walk_peek_fingerprint(w, block) != call->fingerprint)
		return false;
	call->checked = w->id;
	return true;
}

const struct walk_site *walk_resolve_site(struct walk *w, u64 pc,
					  enum walk_arrival arrival);

/* The result lasts until the next look-up. */
static inline const struct walk_site *walk_site(struct walk *w, u64 pc,
						enum walk_arrival arrival)
{
	const struct walk_site *site = walk_site_slot(w, pc, arrival);

	if (likely(site->frame.addr == pc &&
		   (site->checked == w->id ||
		    (!site->block && site->serial == w->map_serial))))
		return site;
	return walk_resolve_site(w, pc, arrival);
}

#endif
