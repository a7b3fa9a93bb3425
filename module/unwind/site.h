/* SPDX-License-Identifier: GPL-2.0 */
/* What a pc means, worked out once and remembered. */
#ifndef JSTACK_UNWIND_SITE_H
#define JSTACK_UNWIND_SITE_H

#include "state.h"

/* One pc has another slot for each arrival, so a slot need not name its own. */
static inline struct walk_site *walk_site_slot(struct walk *w, u64 pc,
					       enum walk_arrival arrival)
{
	return &w->sites[walk_hash(pc, WALK_SITE_BITS) ^ arrival];
}

const struct walk_site *walk_resolve_site(struct walk *w, u64 pc,
					  enum walk_arrival arrival);

/* The result lasts until the next look-up. */
static inline const struct walk_site *walk_site(struct walk *w, u64 pc,
						enum walk_arrival arrival)
{
	const struct walk_site *site = walk_site_slot(w, pc, arrival);

	if (likely(site->pc == pc && site->checked == w->id))
		return site;
	return walk_resolve_site(w, pc, arrival);
}

#endif
