/* SPDX-License-Identifier: GPL-2.0 */
/* What a reader says about a target's code. A map never changes. */
#ifndef JSTACK_MAP_H
#define JSTACK_MAP_H

#include "table.h"

struct js_map {
	struct walk_map walk;
	u32 generation;
	struct jstack_hotspot hotspot;
	struct walk_range ranges[];
};

/* Both need the session's lock. The memory goes after a grace period. */
struct js_map *js_map_create(struct js_tables *tables, struct js_quota *quota,
			     const struct jstack_map *request);
void js_map_destroy(struct js_map *map);

#endif
