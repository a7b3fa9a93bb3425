/* SPDX-License-Identifier: GPL-2.0 */
/* The raw frames that have been met, and the ids of each one's symbols. */
#ifndef KJSTACK_TARGET_FRAME_TABLE_H
#define KJSTACK_TARGET_FRAME_TABLE_H

#include <glib.h>

#include "target/stack_hash.h"
#include "util/hash.h"

struct known_frame {
	struct frame_words words; /* a second word of 0: the slot is empty */
	uint32_t first;		  /* in the pool */
	uint16_t count;		  /* 0: it has no name */
	bool is_listed;		  /* among those that are about to be named */
};

struct frame_table {
	struct known_frame *slots;
	unsigned int bits; /* of an index into them */
	uint32_t used;
	uint64_t keys[2];
	GArray *pool; /* symbol ids, a run for each frame */
};

void frame_table_init(struct frame_table *table);
void frame_table_clear(struct frame_table *table);
void frame_table_forget(struct frame_table *table);

/* Lets @count frames be added. To keep its memory bounded, it may forget all. */
void frame_table_reserve(struct frame_table *table, uint32_t count);

/* Adds the frame if it is new. Its kind, in the second word, is not 0. */
static inline struct known_frame *frame_table_get(struct frame_table *table,
						  struct frame_words words)
{
	size_t at = hash_mix(words.addr ^ table->keys[0],
			     words.rest ^ table->keys[1]) *
			    HASH_FACTOR >>
		    (64 - table->bits);

	for (;; at = (at + 1) & (((size_t)1 << table->bits) - 1)) {
		struct known_frame *known = &table->slots[at];

		if (known->words.addr == words.addr &&
		    known->words.rest == words.rest)
			return known;
		if (!known->words.rest) {
			*known = (struct known_frame){ words };
			table->used++;
			return known;
		}
	}
}

#endif
