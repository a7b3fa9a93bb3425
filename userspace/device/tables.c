// SPDX-License-Identifier: GPL-2.0
#include "device/tables.h"

#include <errno.h>
#include <sys/ioctl.h>

/* Short-lived processes come back for the same libraries. */
#define MAX_IDLE_IMAGES 32

struct image_table {
	struct image *image;
	uint64_t base;
	uint32_t id;
	unsigned int holders;
};

struct tables {
	int fd;
	bool complained;
	GHashTable *by_image;
	GQueue idle; /* struct image_table with no holder, oldest first */
};

static void free_image_table(void *data)
{
	struct image_table *table = data;

	image_unref(table->image);
	g_free(table);
}

struct tables *tables_new(int session_fd)
{
	struct tables *tables = g_new0(struct tables, 1);

	tables->fd = session_fd;
	tables->by_image =
		g_hash_table_new_full(NULL, NULL, NULL, free_image_table);
	return tables;
}

void tables_free(struct tables *tables)
{
	g_queue_clear(&tables->idle);
	g_hash_table_unref(tables->by_image);
	g_free(tables);
}

uint32_t tables_add(struct tables *tables, const struct rule_set *rules,
		    const char *name)
{
	const struct jstack_table table = {
		.rows = (uintptr_t)rules->rows->data,
		.rules = (uintptr_t)rules->rules->data,
		.nr_rows = rules->rows->len,
		.nr_rules = rules->rules->len,
	};
	int id = table.nr_rows ? ioctl(tables->fd, JSTACK_ADD_TABLE, &table) :
				 0;

	if (id >= 0)
		return id;
	if (!tables->complained)
		notice("the module refused the unwind rules of %s (%s); stacks through it may break",
		       name, g_strerror(errno));
	tables->complained = true;
	return 0;
}

void tables_remove(struct tables *tables, uint32_t id)
{
	if (id)
		ioctl(tables->fd, JSTACK_REMOVE_TABLE, &id);
}

static struct image_table *upload_image(struct tables *tables,
					struct image *image)
{
	struct image_table *table = g_new0(struct image_table, 1);
	struct rule_set *rules = image_rules(image, &table->base);

	table->image = image_ref(image);
	if (rules) {
		table->id = tables_add(tables, rules, image_name(image));
		rule_set_free(rules);
	}
	g_hash_table_insert(tables->by_image, image, table);
	return table;
}

uint32_t tables_hold_image(struct tables *tables, struct image *image,
			   uint64_t *base)
{
	struct image_table *table =
		g_hash_table_lookup(tables->by_image, image);

	if (!table)
		table = upload_image(tables, image);
	else if (!table->holders)
		g_queue_remove(&tables->idle, table);
	table->holders++;
	*base = table->base;
	return table->id;
}

void tables_release_image(struct tables *tables, struct image *image)
{
	struct image_table *table =
		g_hash_table_lookup(tables->by_image, image);

	if (--table->holders)
		return;
	g_queue_push_tail(&tables->idle, table);
	if (tables->idle.length > MAX_IDLE_IMAGES) {
		table = g_queue_pop_head(&tables->idle);
		tables_remove(tables, table->id);
		g_hash_table_remove(tables->by_image, table->image);
	}
}
