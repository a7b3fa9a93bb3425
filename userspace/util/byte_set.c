// SPDX-License-Identifier: GPL-2.0
#include "util/byte_set.h"

#include <glib.h>
#include <string.h>

#include "util/hash.h"

#define FIRST_SLOTS 16
#define FIRST_BLOCK_BYTES 512
#define MAX_BLOCK_BYTES (32 << 10)
#define WORD sizeof(uint64_t)

struct byte_slot {
	uint32_t hash;
	uint32_t number; /* the id plus one; 0: empty */
};

struct byte_block {
	struct byte_block *older;
	size_t size;
	size_t used;
	char bytes[];
};

void byte_set_init(struct byte_set *set)
{
	*set = (struct byte_set){
		.all = g_new(struct byte_string *, FIRST_SLOTS / 2),
		.mask = FIRST_SLOTS - 1,
		.slots = g_new0(struct byte_slot, FIRST_SLOTS),
		.key = random_key(),
	};
}

void byte_set_clear(struct byte_set *set)
{
	for (struct byte_block *block = set->blocks, *older; block;
	     block = older) {
		older = block->older;
		g_free(block);
	}
	g_free(set->all);
	g_free(set->slots);
}

static uint64_t word_at(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, WORD);
	return word;
}

/* Two words at a time, from the end. The first two may overlap others. */
static uint32_t hash_of(uint64_t key, const char *bytes, size_t size)
{
	uint64_t hash = hash_mix(key ^ size, HASH_FACTOR), first = 0,
		 second = 0;

	if (size < WORD) {
		while (size--)
			first = first << 8 | (uint8_t)bytes[size];
	} else {
		for (; size > 2 * WORD; size -= 2 * WORD)
			hash = hash_mix(word_at(bytes + size - WORD) ^ hash,
					word_at(bytes + size - 2 * WORD) ^ key);
		first = word_at(bytes);
		second = word_at(bytes + MAX(size, WORD) - WORD);
	}
	return hash_mix(first ^ hash, second ^ key);
}

/* The slot that holds @bytes, or the empty one that would. */
static inline struct byte_slot *slot_of(const struct byte_set *set,
					uint32_t hash, const void *bytes,
					size_t size)
{
	for (uint32_t at = hash;; at++) {
		struct byte_slot *slot = &set->slots[at & set->mask];

		if (!slot->number ||
		    (slot->hash == hash &&
		     set->all[slot->number - 1]->size == size &&
		     !memcmp(set->all[slot->number - 1]->bytes, bytes, size)))
			return slot;
	}
}

uint32_t byte_set_find(const struct byte_set *set, const void *bytes,
		       size_t size)
{
	return slot_of(set, hash_of(set->key, bytes, size), bytes, size)
		       ->number -
	       1;
}

static void grow(struct byte_set *set)
{
	g_autofree struct byte_slot *old = set->slots;
	size_t old_slots = (size_t)set->mask + 1;

	if (old_slots > INT32_MAX)
		g_error("a set has over %u strings", set->count);
	set->all = g_renew(struct byte_string *, set->all, old_slots);
	set->slots = g_new0(struct byte_slot, 2 * old_slots);
	set->mask = 2 * old_slots - 1;
	for (size_t i = 0; i < old_slots; i++) {
		uint32_t at = old[i].hash;

		if (!old[i].number)
			continue;
		while (set->slots[at & set->mask].number)
			at++;
		set->slots[at & set->mask] = old[i];
	}
}

static void add_block(struct byte_set *set, size_t least)
{
	size_t usual = set->blocks ?
			       MIN(2 * set->blocks->size, MAX_BLOCK_BYTES) :
			       FIRST_BLOCK_BYTES;
	struct byte_block *block = g_malloc(sizeof(*block) + MAX(usual, least));

	*block = (struct byte_block){ set->blocks, MAX(usual, least) };
	set->blocks = block;
}

static struct byte_string *store(struct byte_set *set, const void *bytes,
				 size_t size)
{
	size_t room = (sizeof(struct byte_string) + size + WORD - 1) & -WORD;
	struct byte_string *string;

	if (!set->blocks || room > set->blocks->size - set->blocks->used)
		add_block(set, room);
	string = (struct byte_string *)(set->blocks->bytes + set->blocks->used);
	set->blocks->used += room;
	string->size = size;
	memcpy(string->bytes, bytes, size);
	return string;
}

uint32_t byte_set_add(struct byte_set *set, const void *bytes, size_t size)
{
	uint32_t hash = hash_of(set->key, bytes, size);
	struct byte_slot *slot = slot_of(set, hash, bytes, size);

	if (slot->number)
		return slot->number - 1;
	set->all[set->count++] = store(set, bytes, size);
	*slot = (struct byte_slot){ hash, set->count };
	if (set->count > set->mask / 2)
		grow(set);
	return set->count - 1;
}
