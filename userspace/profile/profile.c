// SPDX-License-Identifier: GPL-2.0
/*
 * Stores each distinct frame and stack once. Deep stacks differ mostly near their
 * leaves, so a stack is cut, from its root on, into segments that point at their
 * callers. That shares nearly as much as a call tree would, for an eighth of its
 * look-ups.
 */
#include "profile/profile.h"

#include <string.h>

#include "util/error.h"

#define SEGMENT_FRAMES 8
#define RECENT_SEGMENTS 64
/* What malloc and a hash table add to each record, roughly. */
#define RECORD_OVERHEAD 40

struct segment {
	const struct segment *caller;
	/* Outermost first. Each is an id plus one, so that 0 ends a stack. */
	uint32_t frames[SEGMENT_FRAMES];
};

struct stack {
	const struct segment *leaf; /* NULL if there is no frame */
	uint32_t origin;
	uint32_t depth;
	double samples;
	double weight;
};

struct timed_sample {
	int64_t time_ns;
	uint32_t stack;
	float count;
};

/* Distinct records, numbered in their order of arrival. */
struct table {
	GHashTable *ids;
	GPtrArray *records;
};

struct profile {
	struct profile_info info;
	struct table symbols;
	struct table origins;
	struct table stacks;
	GHashTable *segments;
	/* By level. A stack mostly begins as the last one did. */
	const struct segment *recent[RECENT_SEGMENTS];
	GHashTable *strings;
	GArray *times;	 /* struct timed_sample; NULL if they are not kept */
	GArray *weights; /* uint64_t, beside those; empty with WEIGHT_NONE */
	GArray *pauses;
	struct profile *next;
	size_t bytes;
	size_t limit;
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ (hash >> 32);
}

/* A word at a time: Java's names are long, and g_str_hash() takes each byte. */
static guint hash_text(gconstpointer key)
{
	const char *text = key ?: "";
	size_t left = strlen(text);
	uint64_t hash = left, word;

	for (; left >= sizeof(word); left -= sizeof(word)) {
		memcpy(&word, text + left - sizeof(word), sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; left; left--)
		word = word << 8 | (uint8_t)text[left - 1];
	return mix(hash, word);
}

static guint hash_symbol(gconstpointer key)
{
	const struct symbol *symbol = key;
	uint64_t hash =
		mix(hash_text(symbol->name), (uint64_t)symbol->kind << 32);

	hash = mix(hash, hash_text(symbol->descriptor));
	return mix(hash, (uint64_t)symbol->line << 32 | (uint32_t)symbol->bci);
}

static gboolean same_symbol(gconstpointer left, gconstpointer right)
{
	const struct symbol *a = left, *b = right;

	return a->kind == b->kind && a->line == b->line && a->bci == b->bci &&
	       !strcmp(a->name, b->name) && !g_strcmp0(a->file, b->file) &&
	       !g_strcmp0(a->descriptor, b->descriptor);
}

static guint hash_origin(gconstpointer key)
{
	const struct origin *origin = key;

	return mix(mix(hash_text(origin->thread), origin->pid), origin->tid);
}

static gboolean same_origin(gconstpointer left, gconstpointer right)
{
	const struct origin *a = left, *b = right;

	return a->pid == b->pid && a->tid == b->tid &&
	       !g_strcmp0(a->thread, b->thread) &&
	       !g_strcmp0(a->process, b->process) &&
	       !g_strcmp0(a->container, b->container) &&
	       !g_strcmp0(a->state, b->state) && !g_strcmp0(a->main, b->main);
}

static guint hash_segment(gconstpointer key)
{
	const struct segment *segment = key;
	uint64_t hash = mix(0, (uintptr_t)segment->caller);

	for (size_t i = 0; i < SEGMENT_FRAMES; i += 2)
		hash = mix(hash, (uint64_t)segment->frames[i + 1] << 32 |
					 segment->frames[i]);
	return hash;
}

static gboolean same_segment(gconstpointer a, gconstpointer b)
{
	return !memcmp(a, b, sizeof(struct segment));
}

static guint hash_stack(gconstpointer key)
{
	const struct stack *stack = key;

	return mix(mix(0, (uintptr_t)stack->leaf), stack->origin);
}

static gboolean same_stack(gconstpointer left, gconstpointer right)
{
	const struct stack *a = left, *b = right;

	return a->leaf == b->leaf && a->origin == b->origin;
}

static void table_init(struct table *table, GHashFunc hash, GEqualFunc same)
{
	table->ids = g_hash_table_new(hash, same);
	table->records = g_ptr_array_new_with_free_func(g_free);
}

static void table_clear(struct table *table)
{
	g_hash_table_unref(table->ids);
	g_ptr_array_unref(table->records);
}

static bool table_find(const struct table *table, const void *record,
		       uint32_t *id)
{
	guint found = GPOINTER_TO_UINT(g_hash_table_lookup(table->ids, record));

	*id = found - 1;
	return found;
}

static void *store(struct profile *profile, const void *record, size_t size)
{
	profile->bytes += size + RECORD_OVERHEAD;
	return g_memdup2(record, size);
}

static uint32_t table_add(struct table *table, void *record)
{
	g_ptr_array_add(table->records, record);
	g_hash_table_insert(table->ids, record,
			    GUINT_TO_POINTER(table->records->len));
	return table->records->len - 1;
}

static const char *store_text(struct profile *profile, const char *text)
{
	char *copy = text ? g_hash_table_lookup(profile->strings, text) : NULL;

	if (text && !copy) {
		copy = store(profile, text, strlen(text) + 1);
		g_hash_table_add(profile->strings, copy);
	}
	return copy;
}

struct profile *profile_new(void)
{
	struct profile *profile = g_new0(struct profile, 1);

	table_init(&profile->symbols, hash_symbol, same_symbol);
	table_init(&profile->origins, hash_origin, same_origin);
	table_init(&profile->stacks, hash_stack, same_stack);
	profile->segments =
		g_hash_table_new_full(hash_segment, same_segment, g_free, NULL);
	profile->strings =
		g_hash_table_new_full(hash_text, g_str_equal, g_free, NULL);
	profile->weights = g_array_new(FALSE, TRUE, sizeof(uint64_t));
	profile->pauses = g_array_new(FALSE, FALSE, sizeof(struct pause));
	profile->limit = SIZE_MAX;
	return profile;
}

static void give_up_times(struct profile *profile)
{
	g_clear_pointer(&profile->times, g_array_unref);
	g_array_set_size(profile->weights, 0);
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	profile_free(profile->next);
	give_up_times(profile);
	g_array_unref(profile->weights);
	g_array_unref(profile->pauses);
	table_clear(&profile->symbols);
	table_clear(&profile->origins);
	table_clear(&profile->stacks);
	g_hash_table_unref(profile->segments);
	g_hash_table_unref(profile->strings);
	g_free(profile->info.event);
	g_free(profile->info.host);
	g_free(profile->info.command);
	g_free(profile);
}

struct profile_info *profile_info(struct profile *profile)
{
	return &profile->info;
}

static struct profile *new_like(const struct profile *first)
{
	struct profile *profile = profile_new();

	profile->info.host = g_strdup(first->info.host);
	profile->info.command = g_strdup(first->info.command);
	profile->info.start_us = first->info.start_us;
	profile->info.duration_us = first->info.duration_us;
	profile->limit = first->limit;
	if (first->times)
		profile_keep_times(profile);
	return profile;
}

struct profile *profile_of_event(struct profile *first, const char *event)
{
	struct profile *profile = first;

	while (profile->info.event && strcmp(profile->info.event, event) != 0) {
		profile->next = profile->next ?: new_like(first);
		profile = profile->next;
	}
	profile->info.event = profile->info.event ?: g_strdup(event);
	return profile;
}

struct profile *profile_next(const struct profile *profile)
{
	return profile->next;
}

void profile_set_limit(struct profile *profile, size_t bytes)
{
	profile->limit = bytes;
}

size_t profile_bytes(const struct profile *profile)
{
	return profile->bytes;
}

bool profile_is_full(const struct profile *profile)
{
	return profile->bytes >= profile->limit;
}

static const struct symbol overflow_symbol = {
	.name = PROFILE_OVERFLOW,
	.bci = SYMBOL_NO_BCI,
	.kind = SYMBOL_MARKER,
};

uint32_t profile_symbol(struct profile *profile, const struct symbol *symbol)
{
	struct symbol *copy;
	uint32_t id;

	if (profile_is_full(profile) &&
	    !table_find(&profile->symbols, symbol, &id))
		symbol = &overflow_symbol;
	if (table_find(&profile->symbols, symbol, &id))
		return id;
	copy = store(profile, symbol, sizeof(*symbol));
	copy->name = store_text(profile, symbol->name);
	copy->file = store_text(profile, symbol->file);
	copy->descriptor = store_text(profile, symbol->descriptor);
	return table_add(&profile->symbols, copy);
}

uint32_t profile_origin(struct profile *profile, const struct origin *origin)
{
	static const struct origin nobody;
	struct origin *copy;
	uint32_t id;

	if (profile_is_full(profile) &&
	    !table_find(&profile->origins, origin, &id))
		origin = &nobody;
	if (table_find(&profile->origins, origin, &id))
		return id;
	copy = store(profile, origin, sizeof(*origin));
	copy->process = store_text(profile, origin->process);
	copy->thread = store_text(profile, origin->thread);
	copy->container = store_text(profile, origin->container);
	copy->state = store_text(profile, origin->state);
	copy->main = store_text(profile, origin->main);
	return table_add(&profile->origins, copy);
}

/* Such an origin can no longer be looked up, so an equal one may be added. */
void profile_shorten_thread(struct profile *first, uint32_t tid,
			    const char *prefix)
{
	for (struct profile *each = first; each; each = profile_next(each))
		for (uint32_t id = 0; id < profile_n_origins(each); id++) {
			struct origin *origin =
				(struct origin *)profile_origin_at(each, id);

			if (origin->tid == tid && origin->thread &&
			    g_str_has_prefix(origin->thread, prefix) &&
			    origin->thread[strlen(prefix)])
				origin->thread = store_text(each, prefix);
		}
}

static const struct segment *
find_segment(struct profile *profile, const struct segment *key, bool may_grow)
{
	struct segment *segment = g_hash_table_lookup(profile->segments, key);

	if (!segment && may_grow) {
		segment = store(profile, key, sizeof(*key));
		g_hash_table_add(profile->segments, segment);
	}
	return segment;
}

/* Fails if the stack is new and @may_grow is not set. */
static bool find_stack(struct profile *profile, struct stack stack,
		       const uint32_t *symbols, bool may_grow, uint32_t *id)
{
	for (size_t left = stack.depth, level = 0; left; level++) {
		const struct segment **recent =
			&profile->recent[level % RECENT_SEGMENTS];
		struct segment key = { .caller = stack.leaf };

		for (size_t i = 0; i < SEGMENT_FRAMES && left; i++)
			key.frames[i] = symbols[--left] + 1;
		if (!*recent || !same_segment(*recent, &key))
			*recent = find_segment(profile, &key, may_grow);
		if (!*recent)
			return false;
		stack.leaf = *recent;
	}
	if (table_find(&profile->stacks, &stack, id))
		return true;
	if (may_grow)
		*id = table_add(&profile->stacks,
				store(profile, &stack, sizeof(stack)));
	return may_grow;
}

uint32_t profile_stack(struct profile *profile, uint32_t origin,
		       const uint32_t *symbols, size_t depth)
{
	struct stack stack = { .origin = origin, .depth = depth };
	uint32_t id = 0, marker;

	if (find_stack(profile, stack, symbols, !profile_is_full(profile), &id))
		return id;
	marker = profile_symbol(profile, &overflow_symbol);
	stack.depth = 1;
	find_stack(profile, stack, &marker, true, &id);
	return id;
}

static struct stack *stack_at(const struct profile *profile, uint32_t id)
{
	return profile->stacks.records->pdata[id];
}

void profile_keep_times(struct profile *profile)
{
	if (!profile->times)
		profile->times =
			g_array_new(FALSE, FALSE, sizeof(struct timed_sample));
}

bool profile_has_times(const struct profile *profile)
{
	return profile->times;
}

static void add_time(struct profile *profile, const struct sample *sample)
{
	struct timed_sample timed = { sample->time_ns, sample->stack,
				      (float)sample->count };
	guint index = profile->times->len;

	if (index >= MIN(profile->limit, G_MAXUINT) / sizeof(timed)) {
		notice("there are over %u samples, too many to keep their times",
		       index);
		give_up_times(profile);
		return;
	}
	g_array_append_val(profile->times, timed);
	if (sample->weight)
		g_array_append_val(g_array_set_size(profile->weights, index),
				   sample->weight);
}

void profile_add(struct profile *profile, const struct sample *sample)
{
	struct stack *stack = stack_at(profile, sample->stack);

	stack->samples += sample->count;
	stack->weight += (double)sample->weight;
	if (profile->times && sample->time_ns > 0)
		add_time(profile, sample);
	else if (profile->times)
		give_up_times(profile);
}

void profile_count(struct profile *profile, uint32_t stack, double samples)
{
	profile_add(profile,
		    &(struct sample){ .stack = stack, .count = samples });
}

void profile_add_pause(struct profile *first, const struct pause *pause)
{
	struct pause copy = *pause;

	copy.start_ns = MAX(pause->start_ns, 0);
	copy.cause = store_text(first, pause->cause);
	g_array_append_val(first->pauses, copy);
}

void profile_clear_times(struct profile *profile)
{
	if (profile->times)
		g_array_set_size(profile->times, 0);
	g_array_set_size(profile->weights, 0);
	g_array_set_size(profile->pauses, 0);
}

size_t profile_n_samples(const struct profile *profile)
{
	return profile->times ? profile->times->len : 0;
}

struct sample profile_sample_at(const struct profile *profile, size_t index)
{
	const struct timed_sample *timed =
		&g_array_index(profile->times, struct timed_sample, index);
	struct sample sample = { timed->time_ns, timed->stack, timed->count };

	if (index < profile->weights->len)
		sample.weight =
			g_array_index(profile->weights, uint64_t, index);
	return sample;
}

size_t profile_n_pauses(const struct profile *profile)
{
	return profile->pauses->len;
}

const struct pause *profile_pause_at(const struct profile *profile,
				     size_t index)
{
	return &g_array_index(profile->pauses, struct pause, index);
}

uint32_t profile_n_symbols(const struct profile *profile)
{
	return profile->symbols.records->len;
}

uint32_t profile_n_origins(const struct profile *profile)
{
	return profile->origins.records->len;
}

uint32_t profile_n_stacks(const struct profile *profile)
{
	return profile->stacks.records->len;
}

const struct symbol *profile_symbol_at(const struct profile *profile,
				       uint32_t id)
{
	return profile->symbols.records->pdata[id];
}

const struct origin *profile_origin_at(const struct profile *profile,
				       uint32_t id)
{
	return profile->origins.records->pdata[id];
}

double profile_samples_of(const struct profile *profile, uint32_t stack)
{
	return stack_at(profile, stack)->samples;
}

double profile_total_of(const struct profile *profile, uint32_t stack)
{
	if (profile->info.weight_unit)
		return stack_at(profile, stack)->weight;
	return stack_at(profile, stack)->samples *
	       (double)(profile->info.period ?: 1);
}

struct sample profile_sum_of(const struct profile *profile, uint32_t stack)
{
	return (struct sample){
		.stack = stack,
		.count = stack_at(profile, stack)->samples,
		.weight =
			(uint64_t)MIN(stack_at(profile, stack)->weight, 0x1p63),
	};
}

uint32_t profile_origin_of(const struct profile *profile, uint32_t stack)
{
	return stack_at(profile, stack)->origin;
}

uint32_t *profile_symbols_of(const struct profile *profile, uint32_t id,
			     GArray *symbols)
{
	const struct stack *stack = stack_at(profile, id);
	uint32_t *ids =
		(uint32_t *)g_array_set_size(symbols, stack->depth)->data;
	const struct segment *segment = stack->leaf;
	uint32_t *next = ids;

	/* Only the leaf's segment can be less than full. */
	for (size_t i = stack->depth % SEGMENT_FRAMES; i--;)
		*next++ = segment->frames[i] - 1;
	if (next != ids)
		segment = segment->caller;
	for (; segment; segment = segment->caller)
#pragma GCC unroll 8
		for (size_t i = 1; i <= SEGMENT_FRAMES; i++)
			*next++ = segment->frames[SEGMENT_FRAMES - i] - 1;
	return ids;
}

bool profile_same_frames(const struct profile *profile, uint32_t a, uint32_t b)
{
	return stack_at(profile, a)->leaf == stack_at(profile, b)->leaf;
}

static int compare(uint32_t a, uint32_t b)
{
	return (a > b) - (a < b);
}

static uint32_t n_segments(const struct stack *stack)
{
	return (stack->depth + SEGMENT_FRAMES - 1) / SEGMENT_FRAMES;
}

int profile_compare_stacks(const struct profile *profile, uint32_t left,
			   uint32_t right)
{
	const struct stack *a = stack_at(profile, left),
			   *b = stack_at(profile, right);
	const struct segment *x = a->leaf, *y = b->leaf;
	size_t i = 0;

	for (uint32_t n = n_segments(a); n > n_segments(b); n--)
		x = x->caller;
	for (uint32_t n = n_segments(b); n > n_segments(a); n--)
		y = y->caller;
	if (x == y)
		return compare(a->depth, b->depth) ?:
			       compare(a->origin, b->origin);

	while (x->caller != y->caller) {
		x = x->caller;
		y = y->caller;
	}
	while (x->frames[i] == y->frames[i])
		i++;
	return compare(x->frames[i], y->frames[i]);
}
