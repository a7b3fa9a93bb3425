// SPDX-License-Identifier: GPL-2.0
/* Loads a saved code cache, and keeps it until the program ends. */
#include "cache.h"

#include <err.h>

const uint8_t *cache_at(const struct cache *cache, uint64_t addr)
{
	const uint8_t *page = g_hash_table_lookup(
		cache->pages, (void *)(addr / WALK_PAGE_SIZE));

	return page ? page + addr % WALK_PAGE_SIZE : NULL;
}

static int compare_pc(const void *key, const void *element)
{
	const struct blob *blob = element;
	uint64_t pc = *(const uint64_t *)key;

	return (pc >= blob->end) - (pc < blob->start);
}

struct blob *cache_blob(const struct cache *cache, uint64_t pc)
{
	return bsearch(&pc, cache->blobs->data, cache->blobs->len,
		       sizeof(struct blob), compare_pc);
}

static void load_pages(struct cache *cache, GVariantIter *pages)
{
	GVariant *bytes;
	uint64_t addr;

	while (g_variant_iter_next(pages, "(t@ay)", &addr, &bytes))
		if (g_variant_get_size(bytes) == WALK_PAGE_SIZE)
			g_hash_table_insert(cache->pages,
					    (void *)(addr / WALK_PAGE_SIZE),
					    (void *)g_variant_get_data(bytes));
}

static void *copy_array(GVariant *bytes, size_t element_size, u32 *count)
{
	*count = g_variant_get_size(bytes) / element_size;
	return g_memdup2(g_variant_get_data(bytes), g_variant_get_size(bytes));
}

static void load_ranges(struct cache *cache, GVariantIter *ranges)
{
	struct walk_range range;
	GVariant *rows, *rules;

	while (g_variant_iter_next(ranges, "(ttu@ay@ay)", &range.start,
				   &range.end, &range.flags, &rows, &rules)) {
		struct walk_table *table = g_new(struct walk_table, 1);

		table->rows =
			copy_array(rows, sizeof(*table->rows), &table->nr_rows);
		table->rules = copy_array(rules, sizeof(*table->rules),
					  &table->nr_rules);
		range.base = range.start;
		range.table = table;
		g_array_append_val(cache->ranges, range);
	}
}

static uint8_t *copy_code(const struct cache *cache, const struct blob *blob)
{
	uint8_t *code = g_malloc(blob->end - blob->start);

	for (uint64_t at = blob->start, size; at < blob->end; at += size) {
		const uint8_t *bytes = cache_at(cache, at);

		if (!bytes)
			errx(2, "the code at %#lx was not saved", at);
		size = MIN(WALK_PAGE_SIZE - at % WALK_PAGE_SIZE,
			   blob->end - at);
		memcpy(code + (at - blob->start), bytes, size);
	}
	return code;
}

static int compare_blobs(const void *a, const void *b)
{
	const struct blob *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

static void load_blobs(struct cache *cache, GVariantIter *blobs)
{
	GVariantIter *marks;
	struct blob blob;
	struct mark mark;

	while (g_variant_iter_next(blobs, "(&sttiiia(uus))", &blob.name,
				   &blob.start, &blob.end, &blob.frame_bytes,
				   &blob.frame_complete, &blob.level, &marks)) {
		/* The interpreter's unused tail is freed for other code. */
		if (blob.start < cache->layout.interpreter_end &&
		    blob.end > cache->layout.interpreter_end)
			blob.end = cache->layout.interpreter_end;
		blob.marks = g_array_new(false, false, sizeof(mark));
		while (g_variant_iter_next(marks, "(uu&s)", &mark.offset,
					   &mark.kind, &mark.name))
			g_array_append_val(blob.marks, mark);
		blob.code = copy_code(cache, &blob);
		g_array_append_val(cache->blobs, blob);
	}
	g_array_sort(cache->blobs, compare_blobs);
}

struct cache *cache_load(const char *path)
{
	struct cache *cache = g_new0(struct cache, 1);
	GVariantIter *pages, *ranges, *blobs;
	g_autoptr(GError) error = NULL;
	GVariant *file, *layout;
	size_t size;
	char *data;

	if (!g_file_get_contents(path, &data, &size, &error))
		errx(2, "%s", error->message);
	file = g_variant_new_from_data(G_VARIANT_TYPE(CACHE_TYPE), data, size,
				       false, NULL, NULL);
	g_variant_get(file, "(u&s@aya(tay)a(ttuayay)a(sttiiia(uus)))",
		      &cache->arch, &cache->release, &layout, &pages, &ranges,
		      &blobs);
	if (!g_variant_iter_n_children(blobs) || !g_variant_get_size(layout))
		errx(2, "%s is not a saved code cache", path);
	/* Like the rest of the ABI, the layout only grows. */
	memcpy(&cache->layout, g_variant_get_data(layout),
	       MIN(g_variant_get_size(layout), sizeof(cache->layout)));
	cache->pages = g_hash_table_new(NULL, NULL);
	cache->ranges = g_array_new(false, false, sizeof(struct walk_range));
	cache->blobs = g_array_new(false, false, sizeof(struct blob));
	load_pages(cache, pages);
	load_ranges(cache, ranges);
	load_blobs(cache, blobs);
	return cache;
}
