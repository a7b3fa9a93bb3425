/* SPDX-License-Identifier: GPL-2.0 */
/* A session's rule tables. Each file's is uploaded once, whoever maps it. */
#ifndef KJSTACK_DEVICE_TABLES_H
#define KJSTACK_DEVICE_TABLES_H

#include "rules/image_rules.h"

struct table {
	struct tables *tables;
	struct image *image; /* or NULL */
	uint64_t base;	     /* the file address of row start 0 */
	uint32_t id; /* 0: there are no rules, or the module refused them */
	unsigned int holders;
};

struct tables *tables_new(int session_fd);
void tables_free(struct tables *tables);

/* These hold a table until it is released. The second is for generated code. */
struct table *tables_hold_image(struct tables *tables, struct image *image);
struct table *tables_hold_rules(struct tables *tables,
				const struct rule_set *rules);
void table_release(struct table *table);

#endif
