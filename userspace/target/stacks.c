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
	uint32_t count; /* 0: it is about to be named */
};

struct stacks {
	struct namer *namer;
	bool positions;
	uint64_t ignored; /* bits of a frame's second word */
	uint64_t keys[2];
	struct known_stack *stacks;
	struct known_frame *frames;
	unsigned int bits; /* of an index into either */
	size_t misses;
	GArray *pool; /* symbol ids, a run for each known frame */
	GArray *new_frames;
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

struct stacks *stacks_new(struct namer *namer, bool positions)
{
	const struct jstack_frame any_bci = { .bci = JSTACK_NO_BCI };
	struct stacks *stacks = g_new(struct stacks, 1);

	*stacks = (struct stacks){
		.namer = namer,
		.positions = positions,
		.ignored = positions ? 0 : words_of(&any_bci).rest,
		.keys = { random_key(), random_key() },
		.stacks = g_new0(struct known_stack, 1 << FIRST_BITS),
		.frames = g_new0(struct known_frame, 1 << FIRST_BITS),
		.bits = FIRST_BITS,
		.pool = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.new_frames = g_array_new(FALSE, FALSE, sizeof(any_bci)),
		.symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol)),
	};
	return stacks;
}

void stacks_forget(struct stacks *stacks)
{
	memset(stacks->stacks, 0, sizeof(*stacks->stacks) << stacks->bits);
	memset(stacks->frames, 0, sizeof(*stacks->frames) << stacks->bits);
	g_array_set_size(stacks->pool, 0);
}

void stacks_free(struct stacks *stacks)
{
	g_free(stacks->stacks);
	g_free(stacks->frames);
	g_array_unref(stacks->pool);
	g_array_unref(stacks->new_frames);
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
	uint64_t hash =
		mix(key ^ raw->origin,
		    stacks->keys[1] ^ raw->end ^ (uint64_t)raw->class << 32);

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

/* The slot of @frame, which it takes over if another frame is there. */
static struct known_frame *
take_slot(struct stacks *stacks, const struct jstack_frame *frame, bool *is_new)
{
	struct frame_words words = key_of(stacks, frame);
	struct known_frame *known = frame_slot(stacks, words);

	*is_new = known->frame.addr != words.addr ||
		  known->frame.rest != words.rest;
	if (*is_new)
		*known = (struct known_frame){ words };
	return known;
}

bool stacks_find(const struct stacks *stacks, struct raw_stack *raw,
		 uint32_t *id)
{
	raw->hash = hash_stack(stacks, raw) | 1;
	*id = stack_slot(stacks, raw->hash)->id;
	return stack_slot(stacks, raw->hash)->hash == raw->hash;
}

const GArray *stacks_new_frames(struct stacks *stacks,
				const struct raw_stack *raw)
{
	bool is_new;

	g_array_set_size(stacks->new_frames, 0);
	for (uint32_t i = 0; i < raw->nr_frames; i++) {
		take_slot(stacks, &raw->frames[i], &is_new);
		if (is_new)
			g_array_append_val(stacks->new_frames, raw->frames[i]);
	}
	return stacks->new_frames;
}

static void grow(struct stacks *stacks)
{
	g_autofree struct known_stack *old_stacks = stacks->stacks;
	g_autofree struct known_frame *old_frames = stacks->frames;
	size_t old_slots = (size_t)1 << stacks->bits;

	stacks->stacks = g_new0(struct known_stack, old_slots << GROWTH_BITS);
	stacks->frames = g_new0(struct known_frame, old_slots << GROWTH_BITS);
	stacks->bits += GROWTH_BITS;
	stacks->misses = 0;
	for (size_t i = 0; i < old_slots; i++) {
		if (old_stacks[i].hash)
			*stack_slot(stacks, old_stacks[i].hash) = old_stacks[i];
		if (old_frames[i].frame.rest)
			*frame_slot(stacks, old_frames[i].frame) =
				old_frames[i];
	}
}

/* Moves the symbols of the frame just named into the pool. */
static void pool_symbols(struct stacks *stacks, struct profile *profile,
			 struct known_frame *known)
{
	known->first = stacks->pool->len;
	known->count = stacks->symbols->len;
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
	g_array_set_size(stacks->symbols, 0);
	stacks->misses++;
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

/* Returns whether every frame has its final name, and so may be remembered. */
static bool name_stack(struct stacks *stacks, struct profile *profile,
		       const struct raw_stack *raw, uint32_t *id)
{
	bool is_final = true, is_new;
	size_t depth = 0;

	reserve_ids(stacks, 1);
	if (raw->class)
		stacks->ids[depth++] = raw->class - 1;
	for (uint32_t i = 0; i < raw->nr_frames; i++) {
		const struct jstack_frame *frame = &raw->frames[i];
		struct known_frame *known = take_slot(stacks, frame, &is_new);

		if (!known->count) {
			if (!namer_name_as_of(stacks->namer, frame,
					      raw->generation,
					      stacks->symbols)) {
				known->frame = (struct frame_words){ 0 };
				is_final = false;
			}
			pool_symbols(stacks, profile, known);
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
	*id = profile_stack(profile, raw->origin, stacks->ids, depth);
	return is_final;
}

uint32_t stacks_add(struct stacks *stacks, struct profile *profile,
		    const struct raw_stack *raw)
{
	uint32_t id;

	if (stacks->pool->len > MAX_POOL)
		stacks_forget(stacks);
	if (stacks->bits < MAX_BITS &&
	    ++stacks->misses * SLOTS_PER_MISS > (size_t)1 << stacks->bits)
		grow(stacks);
	if (name_stack(stacks, profile, raw, &id))
		*stack_slot(stacks, raw->hash) =
			(struct known_stack){ raw->hash, id };
	return id;
}
