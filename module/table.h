/* SPDX-License-Identifier: GPL-2.0 */
/* A session's unwind tables. The session's lock covers all of this. */
#ifndef JSTACK_TABLE_H
#define JSTACK_TABLE_H

#include <linux/xarray.h>

#include "quota.h"
#include "unwind/walk.h"

struct js_tables {
	struct xarray by_id;
	u32 next_id;
	u32 count;
};

void js_tables_init(struct js_tables *tables);
void js_tables_destroy(struct js_tables *tables);

/* Returns the new table's id. */
int js_table_add(struct js_tables *tables, struct js_quota *quota,
		 const struct jstack_table *request);
int js_table_remove(struct js_tables *tables, u32 id);

/* Takes a reference, or returns NULL. */
const struct walk_table *js_table_get(struct js_tables *tables, u32 id);
/* The handler may go on using the table until a grace period has passed. */
void js_table_put(const struct walk_table *table);

#endif
