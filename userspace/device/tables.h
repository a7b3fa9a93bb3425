/* SPDX-License-Identifier: GPL-2.0 */
/* A session's rule tables. Each file's is uploaded once, whoever maps it. */
#ifndef KJSTACK_DEVICE_TABLES_H
#define KJSTACK_DEVICE_TABLES_H

#include "rules/image_rules.h"

struct tables;

struct tables *tables_new(int session_fd);
void tables_free(struct tables *tables);

/* Returns the table's id; or 0, with a notice, if the module refuses it. */
uint32_t tables_add(struct tables *tables, const struct rule_set *rules,
		    const char *name);
void tables_remove(struct tables *tables, uint32_t id);

/* The id of @image's table or 0, and the file address of its row start 0. */
uint32_t tables_hold_image(struct tables *tables, struct image *image,
			   uint64_t *base);
void tables_release_image(struct tables *tables, struct image *image);

#endif
