// SPDX-License-Identifier: GPL-2.0
#include "target/target.h"

#include <errno.h>

#include "device/tables.h"

static GHashTable *new_table_set(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL,
				     (GDestroyNotify)table_release);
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
	target->tables = new_table_set();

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
	g_hash_table_unref(target->tables);
	g_free(target);
}

/* Takes @code's table from @old, or uploads it. */
static struct jstack_range convert_range(struct target *target, GHashTable *old,
					 const struct code_range *code)
{
	struct jstack_range range = { code->start, code->end, code->start, 0,
				      code->flags };
	struct tables *tables = target->session->tables;
	void *key = GUINT_TO_POINTER(code->generation);
	struct table *table = g_hash_table_lookup(old, key);

	if (table)
		g_hash_table_steal(old, key);
	else if (code->image)
		table = tables_hold_image(tables, code->image);
	else if (code->rules)
		table = tables_hold_rules(tables, code->rules);
	else
		return range;
	g_hash_table_insert(target->tables, key, table);
	range.table = table->id;
	if (code->image)
		range.base = code->bias + table->base;
	return range;
}

static struct jstack_range *convert_ranges(struct target *target)
{
	const GArray *code = target->description->ranges;
	struct jstack_range *ranges = g_new(struct jstack_range, code->len);
	g_autoptr(GHashTable) old = target->tables;

	target->tables = new_table_set();
	for (unsigned int i = 0; i < code->len; i++)
		ranges[i] = convert_range(target, old,
					  &g_array_index(code,
							 struct code_range, i));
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
