// SPDX-License-Identifier: GPL-2.0
#include "profile/pairs.h"

#include <glib.h>

#include "util/hash.h"

#define FIRST_BITS 4

void pairs_init(struct pairs *pairs)
{
	*pairs = (struct pairs){
		.index = g_new0(uint32_t, 1 << FIRST_BITS),
		.bits = FIRST_BITS,
		.key = random_key(),
	};
}

void pairs_clear(struct pairs *pairs)
{
	g_free(pairs->all);
	g_free(pairs->index);
}

/* The slot that holds @pair, or the empty one that would. */
static uint32_t *slot_of(const struct pairs *pairs, struct pair pair)
{
	uint64_t both = (uint64_t)pair.second << 32 | pair.first;
	size_t at = hash_mix(both ^ pairs->key, HASH_FACTOR) * HASH_FACTOR >>
		    (64 - pairs->bits);

	while (pairs->index[at] &&
	       !pair_equal(pairs->all[pairs->index[at] - 1], pair))
		at = (at + 1) & (((size_t)1 << pairs->bits) - 1);
	return &pairs->index[at];
}

uint32_t pairs_search(const struct pairs *pairs, struct pair pair)
{
	return *slot_of(pairs, pair) - 1;
}

static void grow_index(struct pairs *pairs)
{
	g_autofree uint32_t *old = pairs->index;
	size_t old_slots = (size_t)1 << pairs->bits++;

	pairs->index = g_new0(uint32_t, 2 * old_slots);
	for (size_t i = 0; i < old_slots; i++)
		if (old[i])
			*slot_of(pairs, pairs->all[old[i] - 1]) = old[i];
}

uint32_t pairs_insert(struct pairs *pairs, struct pair pair)
{
	uint32_t id = pairs->count++;

	if (id == pairs->room) {
		if (id > INT32_MAX)
			g_error("a profile has over %d calls", INT32_MAX);
		pairs->room = MAX(2 * id, 1 << FIRST_BITS);
		pairs->all = g_renew(struct pair, pairs->all, pairs->room);
	}
	pairs->all[id] = pair;
	if (id == pair.first + 1)
		return id;
	if (++pairs->indexed > (size_t)1 << (pairs->bits - 1))
		grow_index(pairs);
	*slot_of(pairs, pair) = id + 1;
	return id;
}
