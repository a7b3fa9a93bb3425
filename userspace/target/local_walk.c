// SPDX-License-Identifier: GPL-2.0
#include "target/local_walk.h"

#include "rules/image_rules.h"
#include "hotspot/continuation.h"
#include "target/frame_pointer.h"
#include "util/arch.h"

#define CACHED_PAGES 127
/* A stack's pages serve one walk, so they are kept apart from those of code. */
#define STACK_PAGES 4
/* A run of walks through chunks rereads the code that it meets only so often. */
#define SAME_CODE_US 10000

/* A read is a system call, so pages are kept until local_walk_forget(). */
struct cached_page {
	uint64_t addr;
	uint64_t epoch;
	uint8_t bytes[WALK_PAGE_SIZE];
};

struct local_table {
	struct image *image;
	struct rule_set *rules;
	uint64_t base;
	unsigned int holders;
};

/* struct image to struct local_table, for all walks: one copy of each file's rules. */
static GHashTable *image_tables;

struct local_walk {
	struct description *description;
	struct walk *walk;
	struct walk_map map;
	struct jstack_thread thread; /* the last that was walked */
	uint32_t generation;
	uint64_t epoch;
	int64_t same_code_until_us;
	GArray *ranges;		   /* struct walk_range */
	struct walk_table *tables; /* one a range */
	GPtrArray *held; /* the struct local_table of the map's images */
	struct cached_page pages[CACHED_PAGES];
	struct cached_page stack_pages[STACK_PAGES];
};

/* The unwinder reads it on both sides of its reads of the heap, which must be new. */
static bool is_collection_count(const struct local_walk *walk, uint64_t addr)
{
	const struct jstack_hotspot *layout = walk->map.hotspot;

	return layout && addr == ((layout->chunks.collector +
				   layout->chunks.collector_count.offset) &
				  -8);
}

static struct cached_page *page_for(struct local_walk *walk, uint64_t start)
{
	uint64_t number = start / WALK_PAGE_SIZE;
	struct cached_page *page = &walk->pages[number % CACHED_PAGES];

	if (start >= walk->thread.stack_low && start < walk->thread.stack_high)
		return &walk->stack_pages[number % STACK_PAGES];
	/* Two pages that every walk needs must not drive each other out. */
	if (page->epoch == walk->epoch && page->addr != start)
		return &walk->pages[(number + 1) % CACHED_PAGES];
	return page;
}

bool walk_fetch(void *host, u64 *to, u64 addr, u32 words)
{
	struct local_walk *walk = host;
	uint64_t start = addr & -(uint64_t)WALK_PAGE_SIZE;
	struct cached_page *page = page_for(walk, start);

	walk->epoch += is_collection_count(walk, addr);
	if (page->addr != start || page->epoch != walk->epoch) {
		page->epoch = 0;
		if (!process_read(walk->description->process, start,
				  page->bytes, WALK_PAGE_SIZE))
			return false;
		page->addr = start;
		page->epoch = walk->epoch;
	}
	memcpy(to, page->bytes + (addr - start), words * sizeof(*to));
	return true;
}

static void release_table(void *data)
{
	struct local_table *table = data;

	if (--table->holders)
		return;
	g_hash_table_remove(image_tables, table->image);
	g_clear_pointer(&table->rules, rule_set_free);
	image_unref(table->image);
	g_free(table);
}

struct local_walk *local_walk_new(struct description *description,
				  uint32_t max_depth)
{
	struct local_walk *walk = g_new0(struct local_walk, 1);
	struct walk_request *request;

	walk->description = description;
	walk->epoch = 1;
	walk->ranges = g_array_new(FALSE, FALSE, sizeof(struct walk_range));
	walk->held = g_ptr_array_new_with_free_func(release_table);
	image_tables = image_tables ?: g_hash_table_new(NULL, NULL);
	walk->walk = g_malloc0(walk_size());
	walk_init(walk->walk, HOST_ARCH);

	request = walk_request(walk->walk);
	request->map = &walk->map;
	request->frames = g_new(struct jstack_frame, max_depth);
	request->cursors = g_new0(struct walk_cursor, max_depth);
	request->max_frames = max_depth;
	request->code_mask = host_code_mask();
	request->host = walk;
	return walk;
}

void local_walk_free(struct local_walk *walk)
{
	g_free(walk_request(walk->walk)->frames);
	g_free(walk_request(walk->walk)->cursors);
	g_free(walk->walk);
	g_free(walk->tables);
	g_array_unref(walk->ranges);
	g_ptr_array_unref(walk->held);
	g_free(walk);
}

static const struct local_table *image_table(struct local_walk *walk,
					     struct image *image)
{
	struct local_table *table = g_hash_table_lookup(image_tables, image);

	if (!table) {
		table = g_new0(struct local_table, 1);
		table->image = image_ref(image);
		table->rules = image_rules(image, &table->base);
		g_hash_table_insert(image_tables, image, table);
	}
	table->holders++;
	g_ptr_array_add(walk->held, table);
	return table;
}

static struct walk_range convert_range(struct local_walk *walk,
				       const struct code_range *code,
				       struct walk_table *table)
{
	struct walk_range range = { code->start, code->end, code->start, NULL,
				    code->flags };
	const struct rule_set *rules = code->rules;

	if (code->image) {
		const struct local_table *shared =
			image_table(walk, code->image);

		rules = shared->rules;
		range.base = code->bias + shared->base;
	}
	if (rules) {
		*table = (struct walk_table){
			.rows = (const struct jstack_row *)rules->rows->data,
			.rules = (const struct jstack_rule *)rules->rules->data,
			.nr_rows = rules->rows->len,
			.nr_rules = rules->rules->len,
		};
		range.table = table;
	}
	return range;
}

static void update_map(struct local_walk *walk)
{
	const struct description *description = walk->description;
	const GArray *code = description->ranges;
	unsigned int held_before = walk->held->len;

	if (walk->map.serial && walk->generation == description->generation)
		return;
	walk->generation = description->generation;
	walk->same_code_until_us = 0;
	walk->tables = g_renew(struct walk_table, walk->tables, code->len);
	g_array_set_size(walk->ranges, code->len);
	for (unsigned int i = 0; i < code->len; i++)
		g_array_index(walk->ranges, struct walk_range, i) =
			convert_range(walk,
				      &g_array_index(code, struct code_range,
						     i),
				      &walk->tables[i]);

	g_ptr_array_remove_range(walk->held, 0, held_before);
	walk->map = (struct walk_map){
		.ranges = (const struct walk_range *)walk->ranges->data,
		.nr_ranges = code->len,
		.hotspot = description_layout(description),
		.flags = description_is_starting(description) ?
				 JSTACK_MAP_STARTING :
				 0,
		.serial = walk->map.serial + 1,
	};
}

void local_walk_forget(struct local_walk *walk)
{
	walk->epoch++;
}

struct local_stack local_walk_from(struct local_walk *walk,
				   const struct walk_regs *regs,
				   const struct jstack_thread *thread)
{
	local_walk_forget(walk);
	return local_walk_on_kept_pages(walk, regs, thread);
}

struct local_stack local_walk_on_kept_pages(struct local_walk *walk,
					    const struct walk_regs *regs,
					    const struct jstack_thread *thread)
{
	struct walk_request *request = walk_request(walk->walk);
	struct walk_result result;

	update_map(walk);
	request->regs = *regs;
	frame_pointer_recover(walk->description, &walk->map, &request->regs);
	request->thread = thread;
	if (thread)
		walk->thread = *thread;
	result = walk_stack(walk->walk);
	return (struct local_stack){ request->frames, request->cursors,
				     result.nr_frames, result.end };
}

/* From nowhere, at the foot of the stack, a walk falls back on the anchor. */
struct local_stack local_walk_from_anchor(struct local_walk *walk,
					  const struct jstack_thread *thread)
{
	struct walk_regs nowhere = { .regs[HOST_SP] = thread->stack_low,
				     .known = 1U << HOST_SP };
	struct local_stack stack = local_walk_from(walk, &nowhere, thread);

	while (stack.nr_frames && !stack.frames->addr) {
		stack.frames++;
		stack.cursors++;
		stack.nr_frames--;
	}
	return stack;
}

static struct walk_result walk_one_chunk(struct local_walk *walk,
					 uint64_t chunk)
{
	int64_t now = g_get_monotonic_time();
	bool same_code = now < walk->same_code_until_us;

	if (!same_code)
		walk->same_code_until_us = now + SAME_CODE_US;
	local_walk_forget(walk);
	return walk_chunk(walk->walk, chunk, same_code);
}

struct local_stack local_walk_from_continuation(struct local_walk *walk,
						uint64_t continuation)
{
	struct jvm *jvm = walk->description->jvm;
	struct walk_request *request = walk_request(walk->walk);
	const struct walk_request whole = *request;
	struct local_stack stack = { whole.frames, whole.cursors, 0,
				     JSTACK_END_ROOT };
	uint64_t chunk = continuation_tail(jvm, continuation);

	update_map(walk);
	/* Only the tail can be empty, so a cycle soon comes to the depth limit. */
	for (bool is_tail = true; chunk && stack.end == JSTACK_END_ROOT;
	     is_tail = false) {
		struct walk_result result;

		request->frames = whole.frames + stack.nr_frames;
		request->cursors = whole.cursors + stack.nr_frames;
		request->max_frames = whole.max_frames - stack.nr_frames;
		result = walk_one_chunk(walk, chunk);
		stack.nr_frames += result.nr_frames;
		stack.end = result.end ?:
				    result.nr_frames || is_tail ?
				    JSTACK_END_ROOT :
				    JSTACK_END_CONTINUATION;
		chunk = continuation_next_chunk(jvm, chunk);
	}
	*request = whole;
	return stack;
}
