// SPDX-License-Identifier: GPL-2.0
/*
 * In a heap's segment map, 0 marks the start of a block and 0xff what has never
 * been allocated (JDK 8+). So a new block is a 0 that was not there before. One
 * that takes an old one's very place is missed, and left to be found in a sample.
 */
#include "hotspot/blob_watch.h"

#include <string.h>

#define NEVER_USED 0xff
#define PIECE 4096
/* A poll reads the map's end, and of the rest so many pieces, in turn. */
#define OLD_PIECES 4
#define MAX_MAP_BYTES (16 << 20)
#define MAX_QUEUED 65536

struct blob_watch {
	struct jvm *jvm;
	GByteArray *map; /* as it was */
	size_t last_old; /* the offset in it that was last read in turn */
	GArray *blocks;	 /* addresses, oldest first */
	unsigned int taken;
	unsigned int ripe;
};

struct blob_watch *blob_watch_new(struct jvm *jvm)
{
	struct blob_watch *watch = g_new0(struct blob_watch, 1);

	watch->jvm = jvm;
	watch->map = g_byte_array_new();
	watch->blocks = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	return watch;
}

void blob_watch_free(struct blob_watch *watch)
{
	g_byte_array_unref(watch->map);
	g_array_unref(watch->blocks);
	g_free(watch);
}

static const struct jstack_code_heap *
stub_heap(const struct jstack_hotspot *layout)
{
	for (uint32_t i = 0; i < layout->nr_heaps; i++)
		if (layout->interpreter_start >= layout->heaps[i].start &&
		    layout->interpreter_start < layout->heaps[i].end)
			return &layout->heaps[i];
	return NULL;
}

static void compare_piece(struct blob_watch *watch,
			  const struct jstack_code_heap *heap, size_t first,
			  const uint8_t *now)
{
	uint8_t *before;

	if (watch->map->len == first) {
		g_byte_array_set_size(watch->map, first + PIECE);
		memset(watch->map->data + first, NEVER_USED, PIECE);
	}
	before = watch->map->data + first;
	if (!memcmp(before, now, PIECE))
		return;
	for (size_t i = 0; i < PIECE; i++) {
		uint64_t block =
			heap->start + ((first + i) << heap->segment_shift);

		if (!now[i] && before[i] && watch->blocks->len < MAX_QUEUED)
			g_array_append_val(watch->blocks, block);
	}
	memcpy(before, now, PIECE);
}

/* Returns whether the map is in use beyond this piece. */
static bool read_piece(struct blob_watch *watch,
		       const struct jstack_code_heap *heap, size_t first)
{
	uint8_t piece[PIECE];

	if (first >= MAX_MAP_BYTES ||
	    first >= (heap->end - heap->start) >> heap->segment_shift ||
	    !process_read(jvm_process(watch->jvm), heap->segment_map + first,
			  piece, PIECE))
		return false;
	compare_piece(watch, heap, first, piece);
	return piece[PIECE - 1] != NEVER_USED;
}

bool blob_watch_poll(struct blob_watch *watch)
{
	const struct jstack_code_heap *heap = stub_heap(jvm_layout(watch->jvm));
	size_t last = MAX(watch->map->len, PIECE) - PIECE;

	if (watch->taken)
		g_array_remove_range(watch->blocks, 0, watch->taken);
	watch->taken = 0;
	watch->ripe = watch->blocks->len;
	if (!heap)
		return watch->blocks->len;

	for (size_t i = 0; i < MIN(last / PIECE, OLD_PIECES); i++) {
		watch->last_old = (watch->last_old + PIECE) % last;
		read_piece(watch, heap, watch->last_old);
	}
	while (read_piece(watch, heap, last))
		last += PIECE;
	return watch->blocks->len;
}

bool blob_watch_next(struct blob_watch *watch, struct code_blob *blob)
{
	while (watch->taken < watch->ripe)
		if (code_cache_block(watch->jvm,
				     g_array_index(watch->blocks, uint64_t,
						   watch->taken++),
				     blob))
			return true;
	return false;
}
