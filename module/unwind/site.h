/* SPDX-License-Identifier: GPL-2.0 */
/* What a pc means, worked out once and remembered. */
#ifndef JSTACK_UNWIND_SITE_H
#define JSTACK_UNWIND_SITE_H

#include "state.h"

#define WALK_ARRIVAL_BITS 2

static inline struct walk_site *walk_site_slot(struct walk *w, u64 pc, u32 tag)
{
	return &w->sites[walk_hash(pc + tag, WALK_SITE_BITS)];
}

const struct walk_site *walk_resolve_site(struct walk *w, u64 pc,
					  enum walk_arrival arrival);

/* The result lasts until the next look-up. */
static inline const struct walk_site *walk_site(struct walk *w, u64 pc,
						enum walk_arrival arrival)
{
	u32 tag = w->map_tag | arrival;
	const struct walk_site *site = walk_site_slot(w, pc, tag);

	if (likely(site->pc == pc && site->tag == tag &&
		   site->checked == w->id))
		return site;
	return walk_resolve_site(w, pc, arrival);
}

#endif
