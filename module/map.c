// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/overflow.h>
#include <linux/random.h>

#include "arch.h"
#include "bounds.h"
#include "map.h"
#include "unwind/validate.h"
#include "upload.h"

static int load_hotspot(struct js_map *map, const struct jstack_map *request)
{
	int err;

	if (!request->hotspot != !request->hotspot_size)
		return -EINVAL;
	if (!request->hotspot)
		return 0;
	if (request->hotspot_size > SZ_16K)
		return -E2BIG;

	err = copy_struct_from_user(&map->hotspot, sizeof(map->hotspot),
				    u64_to_user_ptr(request->hotspot),
				    request->hotspot_size);
	if (err)
		return err;

	map->walk.hotspot = &map->hotspot;
	return js_validation_error(
		validate_hotspot(&map->hotspot, JS_ARCH, JS_USER_LIMIT));
}

static int append_range(struct js_map *map, struct js_tables *tables,
			const struct jstack_range *range)
{
	const struct walk_table *table = NULL;

	if (range->table) {
		table = js_table_get(tables, range->table);
		if (!table)
			return -ENOENT;
	}
	map->ranges[map->walk.nr_ranges++] = (struct walk_range){
		.start = range->start,
		.end = range->end,
		.base = range->base,
		.table = table,
		.flags = range->flags,
	};
	return 0;
}

static int load_ranges(struct js_map *map, struct js_tables *tables,
		       struct js_quota *quota, const struct jstack_map *request)
{
	u32 count = request->nr_ranges;
	struct jstack_range *ranges;
	int err;

	ranges = js_alloc(quota, count * sizeof(*ranges));
	if (IS_ERR(ranges))
		return PTR_ERR(ranges);

	err = js_upload(ranges, request->ranges, count * sizeof(*ranges));
	if (!err)
		err = js_validation_error(
			validate_ranges(ranges, count, JS_USER_LIMIT));
	for (u32 i = 0; !err && i < count; i++)
		err = append_range(map, tables, &ranges[i]);

	js_free(ranges);
	return err;
}

struct js_map *js_map_create(struct js_tables *tables, struct js_quota *quota,
			     const struct jstack_map *request)
{
	struct js_map *map;
	int err;

	if (request->flags & ~JSTACK_MAP_STARTING)
		return ERR_PTR(-EINVAL);
	if (request->nr_ranges > JS_MAX_RANGES)
		return ERR_PTR(-ERANGE);

	map = js_alloc(quota, struct_size(map, ranges, request->nr_ranges));
	if (IS_ERR(map))
		return map;

	map->generation = request->generation;
	map->walk = (struct walk_map){
		.ranges = map->ranges,
		.flags = request->flags,
		.serial = get_random_u64(),
	};

	err = load_hotspot(map, request);
	if (!err)
		err = load_ranges(map, tables, quota, request);
	if (err) {
		js_map_destroy(map);
		return ERR_PTR(err);
	}
	return map;
}

void js_map_destroy(struct js_map *map)
{
	if (!map)
		return;

	for (u32 i = 0; i < map->walk.nr_ranges; i++)
		if (map->ranges[i].table)
			js_table_put(map->ranges[i].table);
	js_free_rcu(map);
}
