// SPDX-License-Identifier: GPL-2.0
#include "target/stacks.h"

#include <stdio.h>
#include <string.h>

#include "profile/ends.h"

/*
 * Both caches are direct-mapped: what is pushed out is only worked out again.
 * They start small, and grow when there has been a miss for every few slots.
 */
#define FIRST_BITS 8
#define MAX_BITS 16
#define GROWTH_BITS 2
#define SLOTS_PER_MISS 4
#define MAX_POOL (1 << 19)

/*
 * A stack is known by a keyed 64-bit hash alone. Keeping and comparing its
 * frames would double the cost of a sample, to avert a mix-up in 2^64 look-ups.
 */
struct known_stack {
	uint64_t hash;
	uint32_t id;
};

struct frame_words {
	uint64_t addr;
	uint64_t rest;
};

struct known_frame {
	struct frame_words frame;
	uint32_t first; /* in the pool */
	uint32_t count;
};

struct stacks {
	frame_namer *name;
	void *data;
	bool positions;
	uint64_t ignored; /* bits of a frame's second word */
	uint64_t keys[2];
	struct known_stack *stacks;
	struct known_frame *frames;
	unsigned int bits; /* of an index into either */
	size_t misses;
	GArray *pool;	 /* symbol ids, a run for each known frame */
	GArray *symbols; /* of the frame being named */
	uint32_t *ids;	 /* of the stack being named */
	size_t ids_room;
};

static struct frame_words words_of(const struct jstack_frame *frame)
{
	struct frame_words words;

	memcpy(&words, frame, sizeof(words));
	return words;
}

static uint64_t random_key(void)
{
	return (uint64_t)g_random_int() << 32 | g_random_int();
}

struct stacks *stacks_new(frame_namer *name, void *data, bool positions)
{
	const struct jstack_frame any_bci = { .bci = JSTACK_NO_BCI };
	struct stacks *stacks = g_new(struct stacks, 1);

	*stacks = (struct stacks){
		.name = name,
		.data = data,
		.positions = positions,
		.ignored = positions ? 0 : words_of(&any_bci).rest,
		.keys = { random_key(), random_key() },
		.pool = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol)),
	};
	return stacks;
}

void stacks_forget(struct stacks *stacks)
{
	g_clear_pointer(&stacks->stacks, g_free);
	g_clear_pointer(&stacks->frames, g_free);
	g_array_set_size(stacks->pool, 0);
}

void stacks_free(struct stacks *stacks)
{
	stacks_forget(stacks);
	g_array_unref(stacks->pool);
	g_array_unref(stacks->symbols);
	g_free(stacks->ids);
	g_free(stacks);
}

/* What tells a frame from others. */
static struct frame_words key_of(const struct stacks *stacks,
				 const struct jstack_frame *frame)
{
	struct frame_words words = words_of(frame);

	words.rest |= stacks->ignored;
	return words;
}

static uint64_t mix(uint64_t a, uint64_t b)
{
	unsigned __int128 product = (unsigned __int128)a * b;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t hash_stack(const struct stacks *stacks,
			   const struct raw_stack *raw)
{
	uint64_t key = stacks->keys[0];
	uint64_t hash = mix(key ^ raw->origin, stacks->keys[1] ^ raw->end);

#pragma GCC unroll 4
	for (uint32_t i = 0; i < raw->nr_frames; i++) {
		struct frame_words words = key_of(stacks, &raw->frames[i]);

		hash = mix(words.addr ^ hash, words.rest ^ key);
	}
	return hash;
}

static struct known_stack *stack_slot(const struct stacks *stacks,
				      uint64_t hash)
{
	return &stacks->stacks[hash >> (64 - stacks->bits)];
}

static struct known_frame *frame_slot(const struct stacks *stacks,
				      struct frame_words words)
{
	uint64_t hash = (words.addr + words.rest) * 0x9e3779b97f4a7c15ULL;

	return &stacks->frames[hash >> (64 - stacks->bits)];
}

static void resize(struct stacks *stacks, unsigned int bits)
{
	g_autofree struct known_stack *old_stacks = stacks->stacks;
	g_autofree struct known_frame *old_frames = stacks->frames;
	size_t old_slots = old_stacks ? (size_t)1 << stacks->bits : 0;

	stacks->stacks = g_new0(struct known_stack, (size_t)1 << bits);
	stacks->frames = g_new0(struct known_frame, (size_t)1 << bits);
	stacks->bits = bits;
	stacks->misses = 0;
	for (size_t i = 0; i < old_slots; i++) {
		if (old_stacks[i].hash)
			*stack_slot(stacks, old_stacks[i].hash) = old_stacks[i];
		if (old_frames[i].frame.rest)
			*frame_slot(stacks, old_frames[i].frame) =
				old_frames[i];
	}
}

static enum naming learn_frame(struct stacks *stacks, struct profile *profile,
			       const struct jstack_frame *frame,
			       struct known_frame *known)
{
	enum naming naming;

	g_array_set_size(stacks->symbols, 0);
	naming = stacks->name(stacks->data, frame, stacks->symbols);
	*known = (struct known_frame){ .first = stacks->pool->len,
				       .count = stacks->symbols->len };
	if (naming == NAMED)
		known->frame = key_of(stacks, frame);

	for (uint32_t i = 0; i < known->count; i++) {
		struct symbol *symbol =
			&g_array_index(stacks->symbols, struct symbol, i);
		uint32_t id;

		if (!stacks->positions) {
			symbol->line = 0;
			symbol->bci = SYMBOL_NO_BCI;
		}
		id = profile_symbol(profile, symbol);
		g_array_append_val(stacks->pool, id);
	}
	return naming;
}

uint32_t stacks_end_marker(struct profile *profile, uint32_t end)
{
	char name[32];
	const struct symbol marker = { .name = name,
				       .bci = SYMBOL_NO_BCI,
				       .kind = SYMBOL_MARKER };

	snprintf(name, sizeof(name), "[%s%s]",
		 end == JSTACK_END_TRUNCATED ? "" : "broken:", end_name(end));
	return profile_symbol(profile, &marker);
}

static void reserve_ids(struct stacks *stacks, size_t count)
{
	if (G_LIKELY(count <= stacks->ids_room))
		return;
	stacks->ids_room = 2 * count;
	stacks->ids = g_renew(uint32_t, stacks->ids, stacks->ids_room);
}

static struct named_stack name_stack(struct stacks *stacks,
				     struct profile *profile,
				     const struct raw_stack *raw)
{
	struct named_stack named = { .naming = NAMED };
	size_t depth = 0;

	for (uint32_t i = 0; i < raw->nr_frames; i++) {
		struct frame_words words = key_of(stacks, &raw->frames[i]);
		struct known_frame *known = frame_slot(stacks, words);

		if (known->frame.addr != words.addr ||
		    known->frame.rest != words.rest) {
			enum naming naming = learn_frame(
				stacks, profile, &raw->frames[i], known);

			named.naming = MAX(named.naming, naming);
			stacks->misses++;
		}
		reserve_ids(stacks, depth + known->count);
		for (uint32_t k = 0; k < known->count; k++)
			stacks->ids[depth++] = g_array_index(
				stacks->pool, uint32_t, known->first + k);
	}
	if (raw->end != JSTACK_END_ROOT) {
		reserve_ids(stacks, depth + 1);
		stacks->ids[depth++] = stacks_end_marker(profile, raw->end);
	}
	named.id = profile_stack(profile, raw->origin, stacks->ids, depth);
	return named;
}

static struct named_stack learn_stack(struct stacks *stacks,
				      struct profile *profile,
				      const struct raw_stack *raw,
				      uint64_t hash)
{
	struct named_stack named;

	if (stacks->pool->len > MAX_POOL)
		stacks_forget(stacks);
	if (!stacks->stacks)
		resize(stacks, MAX(stacks->bits, FIRST_BITS));
	else if (stacks->bits < MAX_BITS &&
		 ++stacks->misses * SLOTS_PER_MISS > (size_t)1 << stacks->bits)
		resize(stacks, stacks->bits + GROWTH_BITS);

	named = name_stack(stacks, profile, raw);
	if (named.naming == NAMED)
		*stack_slot(stacks, hash) =
			(struct known_stack){ hash, named.id };
	return named;
}

struct named_stack stacks_intern(struct stacks *stacks, struct profile *profile,
				 const struct raw_stack *raw)
{
	uint64_t hash = hash_stack(stacks, raw) | 1;

	if (stacks->stacks && stack_slot(stacks, hash)->hash == hash)
		return (struct named_stack){ stack_slot(stacks, hash)->id,
					     NAMED };
	return learn_stack(stacks, profile, raw, hash);
}
