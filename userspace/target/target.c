// SPDX-License-Identifier: GPL-2.0
#include "target/target.h"

#include <errno.h>

#include "device/tables.h"

/* Lets go of the tables that the last map used, and that are still listed. */
static void release_tables(struct target *target)
{
	struct tables *tables = target->session->tables;
	GHashTableIter iter;
	void *id;

	for (unsigned int i = 0; i < target->images->len; i++)
		tables_release_image(tables, target->images->pdata[i]);
	g_hash_table_iter_init(&iter, target->code_tables);
	while (g_hash_table_iter_next(&iter, NULL, &id))
		tables_remove(tables, GPOINTER_TO_UINT(id));
	g_ptr_array_unref(target->images);
	g_hash_table_unref(target->code_tables);
}

struct target *target_add(struct session *session,
			  struct description *description, GError **error)
{
	pid_t pid = process_pid(description->process);
	uint64_t cookie = session_add_target(session, pid, error);
	struct target *target;

	if (!cookie)
		return NULL;
	target = g_new0(struct target, 1);
	target->session = session;
	target->description = description;
	target->cookie = cookie;
	target->images = g_ptr_array_new();
	target->code_tables = g_hash_table_new(NULL, NULL);

	/* The module has bound whichever program has the pid now. */
	if (!process_is_current(description->process))
		fail(error, "process %d has exited or started another program",
		     pid);
	else if (target_sync(target, error))
		return target;
	target_remove(target);
	return NULL;
}

void target_remove(struct target *target)
{
	session_remove_target(target->session, target->cookie);
	release_tables(target);
	g_free(target);
}

/* Finds or uploads @code's table, and lists it in @next rather than in @target. */
static struct jstack_range convert_range(struct target *target,
					 struct target *next,
					 const struct code_range *code)
{
	struct jstack_range range = { code->start, code->end, code->start, 0,
				      code->flags };
	struct tables *tables = target->session->tables;
	void *key = GUINT_TO_POINTER(code->generation), *id;
	uint64_t base;

	if (code->image) {
		range.table = tables_hold_image(tables, code->image, &base);
		range.base = code->bias + base;
		g_ptr_array_add(next->images, code->image);
	} else if (code->rules) {
		if (g_hash_table_steal_extended(target->code_tables, key, NULL,
						&id))
			range.table = GPOINTER_TO_UINT(id);
		else
			range.table = tables_add(tables, code->rules,
						 "generated code");
		g_hash_table_insert(next->code_tables, key,
				    GUINT_TO_POINTER(range.table));
	}
	return range;
}

static struct jstack_range *convert_ranges(struct target *target)
{
	const GArray *code = target->description->ranges;
	struct jstack_range *ranges = g_new(struct jstack_range, code->len);
	struct target next = *target;

	next.images = g_ptr_array_new();
	next.code_tables = g_hash_table_new(NULL, NULL);
	for (unsigned int i = 0; i < code->len; i++)
		ranges[i] = convert_range(target, &next,
					  &g_array_index(code,
							 struct code_range, i));
	release_tables(target);
	*target = next;
	return ranges;
}

bool target_sync(struct target *target, GError **error)
{
	const struct description *description = target->description;
	const struct jstack_hotspot *layout = description_layout(description);
	g_autofree struct jstack_range *ranges = NULL;
	struct jstack_map map;

	if (target->generation == description->generation)
		return true;
	target->generation = description->generation;
	ranges = convert_ranges(target);
	map = (struct jstack_map){
		.cookie = target->cookie,
		.ranges = (uintptr_t)ranges,
		.nr_ranges = description->ranges->len,
		.hotspot = (uintptr_t)layout,
		.hotspot_size = layout ? sizeof(*layout) : 0,
		.generation = description->generation,
		.flags = description_is_starting(description) ?
				 JSTACK_MAP_STARTING :
				 0,
	};
	if (!session_set_map(target->session, &map))
		return fail(
			error,
			"the module refused the description of process %d: %s",
			process_pid(description->process), g_strerror(errno));
	return true;
}
