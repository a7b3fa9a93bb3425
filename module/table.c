// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/sched.h>

#include "arch.h"
#include "bounds.h"
#include "table.h"
#include "unwind/validate.h"
#include "upload.h"

/* The rules follow it, and the rows follow them. */
struct js_table {
	struct walk_table walk;
	unsigned long users;
};

static struct js_table *load_table(struct js_quota *quota,
				   const struct jstack_table *request)
{
	size_t rules_size = request->nr_rules * sizeof(struct jstack_rule);
	size_t rows_size = request->nr_rows * sizeof(struct jstack_row);
	struct js_table *table;
	void *rules, *rows;
	int err;

	table = js_alloc(quota, sizeof(*table) + rules_size + rows_size);
	if (IS_ERR(table))
		return table;

	rules = table + 1;
	rows = rules + rules_size;
	table->users = 1;
	table->walk = (struct walk_table){
		.rows = rows,
		.rules = rules,
		.nr_rows = request->nr_rows,
		.nr_rules = request->nr_rules,
	};

	err = js_upload(rules, request->rules, rules_size);
	if (!err)
		err = js_upload(rows, request->rows, rows_size);
	if (!err)
		err = js_validation_error(
			validate_table(&table->walk, JS_ARCH));
	if (err) {
		js_free(table);
		return ERR_PTR(err);
	}
	return table;
}

int js_table_add(struct js_tables *tables, struct js_quota *quota,
		 const struct jstack_table *request)
{
	struct js_table *table;
	u32 id;
	int err;

	if (request->nr_rows > JS_MAX_ROWS || request->nr_rules > JS_MAX_RULES)
		return -ERANGE;
	if (tables->count == JS_MAX_TABLES)
		return -ENOSPC;

	table = load_table(quota, request);
	if (IS_ERR(table))
		return PTR_ERR(table);

	/* Cyclic, so that a stale id does not name somebody else's rules. */
	err = xa_alloc_cyclic(&tables->by_id, &id, table, XA_LIMIT(1, INT_MAX),
			      &tables->next_id, JS_GFP);
	if (err < 0) {
		js_free(table);
		return err;
	}
	tables->count++;
	return id;
}

int js_table_remove(struct js_tables *tables, u32 id)
{
	struct js_table *table = id ? xa_erase(&tables->by_id, id) : NULL;

	if (!table)
		return -ENOENT;
	tables->count--;
	js_table_put(&table->walk);
	return 0;
}

const struct walk_table *js_table_get(struct js_tables *tables, u32 id)
{
	struct js_table *table = xa_load(&tables->by_id, id);

	if (!table)
		return NULL;
	table->users++;
	return &table->walk;
}

void js_table_put(const struct walk_table *walk)
{
	struct js_table *table = container_of(walk, struct js_table, walk);

	if (!--table->users)
		js_free_rcu(table);
}

void js_tables_init(struct js_tables *tables)
{
	xa_init_flags(&tables->by_id, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
}

void js_tables_destroy(struct js_tables *tables)
{
	struct js_table *table;
	unsigned long id;

	xa_for_each(&tables->by_id, id, table) {
		js_table_put(&table->walk);
		cond_resched();
	}
	xa_destroy(&tables->by_id);
}
