// SPDX-License-Identifier: GPL-2.0
#include "target/stacks.h"

#include <stdio.h>
#include <string.h>

#include "profile/ends.h"
#include "target/frame_table.h"

/*
 * The cache of stacks is direct-mapped: what is pushed out is only worked out
 * again. It starts small, and doubles whenever a third of it is in use.
 */
#define FIRST_BITS 8
#define MAX_BITS 16
#define SLOTS_PER_STACK 3

/*
 * A stack is known by a keyed 64-bit hash alone. Keeping and comparing its
 * frames would double the cost of a sample, to avert a mix-up in 2^64 look-ups.
 * So are its callers, so that of a new stack only the inner frames are looked at.
 */
struct known_stack {
	uint64_t hash;
	uint32_t id; /* of the profile's stack; for callers, of its call */
};

struct stacks {
	struct namer *namer;
	bool positions;
	struct stack_hash hash; /* of the last stack to be looked for */
	struct known_stack *stacks;
	unsigned int bits; /* of an index into those */
	size_t used;
	struct frame_table frames;
	GArray *new_frames;
	GArray *symbols; /* of the frame being named */
};

struct stacks *stacks_new(struct namer *namer, bool positions)
{
	struct stacks *stacks = g_new(struct stacks, 1);

	*stacks = (struct stacks){
		.namer = namer,
		.positions = positions,
		.stacks = g_new0(struct known_stack, 1 << FIRST_BITS),
		.bits = FIRST_BITS,
		.new_frames =
			g_array_new(FALSE, FALSE, sizeof(struct jstack_frame)),
		.symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol)),
	};
	stack_hash_init(&stacks->hash, positions);
	frame_table_init(&stacks->frames);
	return stacks;
}

void stacks_forget(struct stacks *stacks)
{
	if (stacks->used)
		memset(stacks->stacks, 0,
		       sizeof(*stacks->stacks) << stacks->bits);
	stacks->used = 0;
	frame_table_forget(&stacks->frames);
}

void stacks_free(struct stacks *stacks)
{
	stack_hash_clear(&stacks->hash);
	g_free(stacks->stacks);
	frame_table_clear(&stacks->frames);
	g_array_unref(stacks->new_frames);
	g_array_unref(stacks->symbols);
	g_free(stacks);
}

static struct known_stack *stack_slot(const struct stacks *stacks,
				      uint64_t hash)
{
	return &stacks->stacks[hash >> (64 - stacks->bits)];
}

/* A slot's hash is odd, unless it is empty. */
static bool recall(const struct stacks *stacks, uint64_t hash, uint32_t *id)
{
	const struct known_stack *known = stack_slot(stacks, hash);

	*id = known->id;
	return known->hash == (hash | 1);
}

static void remember(struct stacks *stacks, uint64_t hash, uint32_t id)
{
	struct known_stack *known = stack_slot(stacks, hash);

	stacks->used += !known->hash;
	*known = (struct known_stack){ hash | 1, id };
}

static inline struct known_frame *find_frame(struct stacks *stacks,
					     const struct jstack_frame *frame)
{
	return frame_table_get(&stacks->frames,
			       stack_hash_words(&stacks->hash, frame));
}

bool stacks_find(struct stacks *stacks, struct raw_stack *raw, uint32_t *id)
{
	raw->hash = stack_hash_of(&stacks->hash, raw->frames, raw->nr_frames,
				  raw->end,
				  (uint64_t)raw->class << 32 | raw->origin);
	return recall(stacks, raw->hash, id);
}

/* How many of @raw's outer frames are known to lead to a *@call. */
static uint32_t known_callers(const struct stacks *stacks,
			      const struct raw_stack *raw, uint32_t *call)
{
	uint32_t steps = raw->nr_frames / HASH_STEP;

	while (steps && !recall(stacks, stacks->hash.outer[steps], call))
		steps--;
	return steps * HASH_STEP;
}

const GArray *stacks_new_frames(struct stacks *stacks,
				const struct raw_stack *raw)
{
	uint32_t call,
		inner = raw->nr_frames - known_callers(stacks, raw, &call);

	if (stacks->new_frames->len)
		g_array_set_size(stacks->new_frames, 0);
	frame_table_reserve(&stacks->frames, inner);
	for (uint32_t i = 0; i < inner; i++) {
		struct known_frame *known = find_frame(stacks, &raw->frames[i]);

		if (known->count || known->is_listed)
			continue;
		known->is_listed = true;
		g_array_append_val(stacks->new_frames, raw->frames[i]);
	}
	return stacks->new_frames;
}

static void grow(struct stacks *stacks)
{
	g_autofree struct known_stack *old = stacks->stacks;
	size_t old_slots = (size_t)1 << stacks->bits++;

	stacks->stacks = g_new0(struct known_stack, 2 * old_slots);
	for (size_t i = 0; i < old_slots; i++)
		if (old[i].hash)
			*stack_slot(stacks, old[i].hash) = old[i];
}

/* Moves the symbols of the frame just named into the pool. */
static void pool_symbols(struct stacks *stacks, struct profile *profile,
			 struct known_frame *known)
{
	GArray *pool = stacks->frames.pool;

	*known = (struct known_frame){ known->words, pool->len,
				       stacks->symbols->len };
	g_array_set_size(pool, known->first + known->count);
	for (uint32_t i = 0; i < known->count; i++) {
		struct symbol *symbol =
			&g_array_index(stacks->symbols, struct symbol, i);

		if (!stacks->positions) {
			symbol->line = 0;
			symbol->bci = SYMBOL_NO_BCI;
		}
		g_array_index(pool, uint32_t, known->first + i) =
			profile_symbol(profile, symbol);
	}
	g_array_set_size(stacks->symbols, 0);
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

/* The caller of the outermost frame of a walk that ended in @end. */
static uint32_t first_call(struct profile *profile, uint32_t end)
{
	uint32_t marker;

	if (end == JSTACK_END_ROOT)
		return PROFILE_ROOT;
	marker = stacks_end_marker(profile, end);
	return profile_call(profile, PROFILE_ROOT, &marker, 1);
}

/* Moves *@call in by one frame. Returns whether that has its final name. */
static bool add_frame(struct stacks *stacks, struct profile *profile,
		      const struct jstack_frame *frame, uint32_t generation,
		      uint32_t *call)
{
	struct known_frame *known = find_frame(stacks, frame);
	bool is_final = true;

	if (!known->count) {
		is_final = namer_name_as_of(stacks->namer, frame, generation,
					    stacks->symbols);
		pool_symbols(stacks, profile, known);
	}
	*call = profile_call(profile, *call,
			     &g_array_index(stacks->frames.pool, uint32_t,
					    known->first),
			     known->count);
	if (!is_final)
		known->count = 0;
	return is_final;
}

uint32_t stacks_add(struct stacks *stacks, struct profile *profile,
		    const struct raw_stack *raw)
{
	uint32_t call, done, id, class = raw->class - 1;
	bool is_final = true; /* else what follows must not be remembered */

	if (stacks->bits < MAX_BITS &&
	    stacks->used * SLOTS_PER_STACK > (size_t)1 << stacks->bits)
		grow(stacks);
	done = known_callers(stacks, raw, &call);
	frame_table_reserve(&stacks->frames, raw->nr_frames - done);
	if (!done)
		call = first_call(profile, raw->end);
	while (done++ < raw->nr_frames) {
		is_final &= add_frame(stacks, profile,
				      &raw->frames[raw->nr_frames - done],
				      raw->generation, &call);
		if (is_final && done % HASH_STEP == 0)
			remember(stacks, stacks->hash.outer[done / HASH_STEP],
				 call);
	}
	if (raw->class)
		call = profile_call(profile, call, &class, 1);
	id = profile_stack_at(profile, raw->origin, call);
	if (is_final)
		remember(stacks, raw->hash, id);
	return id;
}
