// SPDX-License-Identifier: GPL-2.0
/* Follows the bins of a ConcurrentHashMap, even one that is being resized. */
#include "hotspot/hash_set.h"

#include "hotspot/heap.h"

/* Of bins and nodes in one call; a true table has a few nodes to a bin. */
#define MAX_READS 4096

#define MAP "java/util/concurrent/ConcurrentHashMap"
/* The hash of a bin's first node may say that it is one of these. */
#define FORWARDING_NODE (-1)
#define TREE_BIN (-2)

/* Its bins from @first in steps of @stride. */
struct bins {
	uint64_t table;
	uint32_t first;
	uint32_t stride;
};

struct reader {
	struct jvm *jvm;
	GArray *members;
	GArray *pending; /* struct bins */
	int reads_left;
};

static uint64_t table_of(struct jvm *jvm, uint64_t set)
{
	return heap_follow(jvm,
			   heap_follow(jvm, set, MAP "$CollectionView", "map"),
			   MAP, "table");
}

uint32_t hash_set_nr_bins(struct jvm *jvm, uint64_t set)
{
	uint32_t length;

	heap_array(jvm, table_of(jvm, set), &length);
	return length & (length - 1) || length > 1U << 30 ? 0 : length;
}

static void read_bin(struct reader *reader, uint64_t node, uint32_t index,
		     uint32_t nr_bins)
{
	struct jvm *jvm = reader->jvm;
	int32_t hash = heap_int(jvm, node, MAP "$Node", "hash");

	if (hash == FORWARDING_NODE) {
		struct bins next = { heap_follow(jvm, node,
						 MAP "$ForwardingNode",
						 "nextTable"),
				     index, nr_bins };

		g_array_append_val(reader->pending, next);
		return;
	}
	if (hash == TREE_BIN)
		node = heap_follow(jvm, node, MAP "$TreeBin", "first");
	for (; node && reader->reads_left-- > 0;
	     node = heap_follow(jvm, node, MAP "$Node", "next")) {
		struct set_member member = {
			heap_follow(jvm, node, MAP "$Node", "key"),
			heap_int(jvm, node, MAP "$Node", "hash")
		};

		if (member.object)
			g_array_append_val(reader->members, member);
	}
}

static void read_bins(struct reader *reader, struct bins bins)
{
	size_t width = heap_reference_bytes(reader->jvm);
	uint32_t length;
	uint64_t elements = heap_array(reader->jvm, bins.table, &length);

	for (uint64_t i = bins.first; i < length && reader->reads_left-- > 0;
	     i += bins.stride)
		read_bin(reader, heap_load(reader->jvm, elements + i * width),
			 i, length);
}

void hash_set_read(struct jvm *jvm, uint64_t set, uint32_t hash,
		   uint32_t nr_bins, GArray *members)
{
	g_autoptr(GArray) pending =
		g_array_new(false, false, sizeof(struct bins));
	struct reader reader = { jvm, members, pending, MAX_READS };

	if (nr_bins)
		read_bins(&reader, (struct bins){ table_of(jvm, set),
						  hash % nr_bins, nr_bins });
	for (size_t i = 0; i < pending->len; i++)
		read_bins(&reader, g_array_index(pending, struct bins, i));
}
