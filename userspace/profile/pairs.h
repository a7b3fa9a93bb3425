/* SPDX-License-Identifier: GPL-2.0 */
/* Distinct pairs of numbers, with ids that count up from 0. */
#ifndef KJSTACK_PROFILE_PAIRS_H
#define KJSTACK_PROFILE_PAIRS_H

#include <stdbool.h>
#include <stdint.h>

#define PAIR_NONE UINT32_MAX

struct pair {
	uint32_t first;
	uint32_t second;
};

/*
 * A pair whose id is its first number plus one is found by that, and is not in
 * the index. Most of a tree is such pairs, if each holds its parent's id.
 */
struct pairs {
	struct pair *all; /* by id */
	uint32_t count;
	uint32_t room;
	uint32_t *index; /* ids plus one, by hash; at most half full */
	uint32_t indexed;
	unsigned int bits;
	uint64_t key;
};

void pairs_init(struct pairs *pairs);
void pairs_clear(struct pairs *pairs);

/* For the two below. */
uint32_t pairs_search(const struct pairs *pairs, struct pair pair);
uint32_t pairs_insert(struct pairs *pairs, struct pair pair);

static inline bool pair_equal(struct pair a, struct pair b)
{
	return a.first == b.first && a.second == b.second;
}

/* Its id, or PAIR_NONE. */
static inline uint32_t pairs_find(const struct pairs *pairs, struct pair pair)
{
	uint32_t next = pair.first + 1;

	if (next < pairs->count && pair_equal(pairs->all[next], pair))
		return next;
	return pairs_search(pairs, pair);
}

/* @pair must be new. */
static inline uint32_t pairs_add(struct pairs *pairs, struct pair pair)
{
	if (pairs->count != pair.first + 1 || pairs->count == pairs->room)
		return pairs_insert(pairs, pair);
	pairs->all[pairs->count] = pair;
	return pairs->count++;
}

#endif
