// SPDX-License-Identifier: GPL-2.0
#include "device/tables.h"

#include <errno.h>
#include <sys/ioctl.h>

/* Short-lived processes come back for the same libraries. */
#define MAX_IDLE_IMAGES 32

struct tables {
	int fd;
	bool complained;
	GHashTable *by_image;
	GQueue idle; /* struct table with no holder, oldest first */
};

static void free_table(void *data)
{
	struct table *table = data;

	if (table->id)
		ioctl(table->tables->fd, JSTACK_REMOVE_TABLE, &table->id);
	g_clear_pointer(&table->image, image_unref);
	g_free(table);
}

struct tables *tables_new(int session_fd)
{
	struct tables *tables = g_new0(struct tables, 1);

	tables->fd = session_fd;
	tables->by_image = g_hash_table_new_full(NULL, NULL, NULL, free_table);
	return tables;
}

void tables_free(struct tables *tables)
{
	g_queue_clear(&tables->idle);
	g_hash_table_unref(tables->by_image);
	g_free(tables);
}

static uint32_t upload(struct tables *tables, const struct rule_set *rules,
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

struct table *tables_hold_rules(struct tables *tables,
				const struct rule_set *rules)
{
	struct table table = { tables,
			       .id = upload(tables, rules, "generated code"),
			       .holders = 1 };

	return g_memdup2(&table, sizeof(table));
}

struct table *tables_hold_image(struct tables *tables, struct image *image)
{
	struct table *table = g_hash_table_lookup(tables->by_image, image);
	struct rule_set *rules;

	if (table) {
		if (!table->holders++)
			g_queue_remove(&tables->idle, table);
		return table;
	}
	table = g_new(struct table, 1);
	*table = (struct table){ tables, image_ref(image), .holders = 1 };
	rules = image_rules(image, &table->base);
	if (rules) {
		table->id = upload(tables, rules, image_name(image));
		rule_set_free(rules);
	}
	g_hash_table_insert(tables->by_image, image, table);
	return table;
}

void table_release(struct table *table)
{
	struct tables *tables = table->tables;

	if (!table->image)
		free_table(table);
	else if (!--table->holders)
		g_queue_push_tail(&tables->idle, table);
	if (tables->idle.length > MAX_IDLE_IMAGES) {
		table = g_queue_pop_head(&tables->idle);
		g_hash_table_remove(tables->by_image, table->image);
	}
}
