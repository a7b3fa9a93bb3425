// SPDX-License-Identifier: GPL-2.0
/* Stores each distinct frame once, and the stacks as a tree of calls. */
#include "profile/profile.h"

#include <string.h>

#include "profile/pairs.h"
#include "util/byte_set.h"
#include "util/error.h"
#include "util/hash.h"

/* What malloc and a hash table add to each record, roughly. */
#define RECORD_OVERHEAD 40
/* With the room that its array keeps spare. */
#define CALL_BYTES (2 * sizeof(struct pair))
/* The same, with the index of its calls that branch, and its row in a view. */
#define STACK_BYTES 128

struct tally {
	double samples;
	double weight;
};

struct timed_sample {
	int64_t time_ns;
	uint32_t stack;
	float count;
};

struct profile {
	struct profile_info info;
	struct byte_set strings;
	struct byte_set symbols; /* whose strings are those */
	GPtrArray *origins;
	GHashTable *origin_ids; /* plus one */
	struct pairs calls;	/* a caller and a symbol */
	struct pairs stacks;	/* a call and an origin */
	GArray *tallies;	/* by stack */
	GArray *times;	 /* struct timed_sample; NULL if they are not kept */
	GArray *weights; /* uint64_t, beside those; empty with WEIGHT_NONE */
	GArray *pauses;
	struct profile *next;
	size_t bytes;
	size_t limit;
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * HASH_FACTOR;
	return hash ^ (hash >> 32);
}

/* A word at a time: thread names are long, and g_str_hash() takes each byte. */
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

static inline uint32_t store(struct profile *profile, struct byte_set *set,
			     const void *record, size_t size)
{
	uint32_t count = set->count, id = byte_set_add(set, record, size);

	if (id == count)
		profile->bytes += size + RECORD_OVERHEAD;
	return id;
}

static const char *store_text(struct profile *profile, const char *text)
{
	uint32_t id;

	if (!text)
		return NULL;
	id = store(profile, &profile->strings, text, strlen(text) + 1);
	return profile->strings.all[id]->bytes;
}

/* The profile's copy; or else @text itself, which no stored symbol has. */
static const char *find_text(struct profile *profile, const char *text)
{
	uint32_t id = text ? byte_set_find(&profile->strings, text,
					   strlen(text) + 1) :
			     BYTE_SET_NONE;

	return id != BYTE_SET_NONE ? profile->strings.all[id]->bytes : text;
}

struct profile *profile_new(void)
{
	struct profile *profile = g_new0(struct profile, 1);

	byte_set_init(&profile->strings);
	byte_set_init(&profile->symbols);
	profile->origins = g_ptr_array_new_with_free_func(g_free);
	profile->origin_ids = g_hash_table_new(hash_origin, same_origin);
	pairs_init(&profile->calls);
	pairs_add(&profile->calls, (struct pair){ PAIR_NONE, PAIR_NONE });
	pairs_init(&profile->stacks);
	profile->tallies = g_array_new(FALSE, FALSE, sizeof(struct tally));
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
	byte_set_clear(&profile->strings);
	byte_set_clear(&profile->symbols);
	g_hash_table_unref(profile->origin_ids);
	g_ptr_array_unref(profile->origins);
	pairs_clear(&profile->calls);
	pairs_clear(&profile->stacks);
	g_array_unref(profile->tallies);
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

/* A symbol without its padding, and so equal to another if its bytes are. */
#define SYMBOL_BYTES (offsetof(struct symbol, kind) + sizeof(enum symbol_kind))

static inline struct symbol
with_strings(struct profile *profile, struct symbol symbol,
	     const char *(*copy_of)(struct profile *profile, const char *text))
{
	symbol.name = copy_of(profile, symbol.name);
	symbol.file = copy_of(profile, symbol.file);
	symbol.descriptor = copy_of(profile, symbol.descriptor);
	return symbol;
}

uint32_t profile_symbol(struct profile *profile, const struct symbol *symbol)
{
	struct symbol copy;

	if (profile_is_full(profile)) {
		uint32_t id;

		copy = with_strings(profile, *symbol, find_text);
		id = byte_set_find(&profile->symbols, &copy, SYMBOL_BYTES);
		if (id != BYTE_SET_NONE)
			return id;
		symbol = &overflow_symbol;
	}
	copy = with_strings(profile, *symbol, store_text);
	return store(profile, &profile->symbols, &copy, SYMBOL_BYTES);
}

static uint32_t add_origin(struct profile *profile, const struct origin *origin)
{
	struct origin *copy = g_memdup2(origin, sizeof(*origin));

	profile->bytes += sizeof(*origin) + RECORD_OVERHEAD;
	copy->process = store_text(profile, origin->process);
	copy->thread = store_text(profile, origin->thread);
	copy->container = store_text(profile, origin->container);
	copy->state = store_text(profile, origin->state);
	copy->main = store_text(profile, origin->main);
	g_ptr_array_add(profile->origins, copy);
	g_hash_table_insert(profile->origin_ids, copy,
			    GUINT_TO_POINTER(profile->origins->len));
	return profile->origins->len - 1;
}

uint32_t profile_origin(struct profile *profile, const struct origin *origin)
{
	static const struct origin nobody;
	void *number = g_hash_table_lookup(profile->origin_ids, origin);

	if (!number && profile_is_full(profile)) {
		origin = &nobody;
		number = g_hash_table_lookup(profile->origin_ids, origin);
	}
	return number ? GPOINTER_TO_UINT(number) - 1 :
			add_origin(profile, origin);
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

static inline uint32_t find_call(struct profile *profile, struct pair call,
				 bool may_grow)
{
	/* The newest call has no callee yet. */
	uint32_t id = call.first + 1 == profile->calls.count ?
			      PAIR_NONE :
			      pairs_find(&profile->calls, call);

	if (id != PAIR_NONE || !may_grow)
		return id;
	profile->bytes += CALL_BYTES;
	return pairs_add(&profile->calls, call);
}

uint32_t profile_call(struct profile *profile, uint32_t caller,
		      const uint32_t *symbols, size_t depth)
{
	bool may_grow = !profile_is_full(profile);

	while (depth-- && caller != PROFILE_NO_CALL)
		caller = find_call(profile,
				   (struct pair){ caller, symbols[depth] },
				   may_grow);
	return caller;
}

static uint32_t add_stack(struct profile *profile, struct pair stack)
{
	profile->bytes += STACK_BYTES;
	g_array_append_vals(profile->tallies, &(struct tally){ 0 }, 1);
	return pairs_add(&profile->stacks, stack);
}

static uint32_t overflow_stack(struct profile *profile, uint32_t origin)
{
	struct pair call = { PROFILE_ROOT,
			     profile_symbol(profile, &overflow_symbol) };
	struct pair stack = { find_call(profile, call, true), origin };
	uint32_t id = pairs_find(&profile->stacks, stack);

	return id != PAIR_NONE ? id : add_stack(profile, stack);
}

uint32_t profile_stack_at(struct profile *profile, uint32_t origin,
			  uint32_t call)
{
	struct pair stack = { call, origin };
	uint32_t id = pairs_find(&profile->stacks, stack);

	if (id != PAIR_NONE)
		return id;
	return profile_is_full(profile) ? overflow_stack(profile, origin) :
					  add_stack(profile, stack);
}

uint32_t profile_stack(struct profile *profile, uint32_t origin,
		       const uint32_t *symbols, size_t depth)
{
	return profile_stack_at(profile, origin,
				profile_call(profile, PROFILE_ROOT, symbols,
					     depth));
}

static struct tally *tally_of(const struct profile *profile, uint32_t stack)
{
	return &g_array_index(profile->tallies, struct tally, stack);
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
	struct tally *tally = tally_of(profile, sample->stack);

	tally->samples += sample->count;
	tally->weight += (double)sample->weight;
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
	return profile->symbols.count;
}

uint32_t profile_n_origins(const struct profile *profile)
{
	return profile->origins->len;
}

uint32_t profile_n_stacks(const struct profile *profile)
{
	return profile->stacks.count;
}

uint32_t profile_n_calls(const struct profile *profile)
{
	return profile->calls.count;
}

const struct symbol *profile_symbol_at(const struct profile *profile,
				       uint32_t id)
{
	return (const struct symbol *)profile->symbols.all[id]->bytes;
}

const struct origin *profile_origin_at(const struct profile *profile,
				       uint32_t id)
{
	return profile->origins->pdata[id];
}

double profile_samples_of(const struct profile *profile, uint32_t stack)
{
	return tally_of(profile, stack)->samples;
}

double profile_total_of(const struct profile *profile, uint32_t stack)
{
	if (profile->info.weight_unit)
		return tally_of(profile, stack)->weight;
	return tally_of(profile, stack)->samples *
	       (double)(profile->info.period ?: 1);
}

struct sample profile_sum_of(const struct profile *profile, uint32_t stack)
{
	return (struct sample){
		.stack = stack,
		.count = tally_of(profile, stack)->samples,
		.weight =
			(uint64_t)MIN(tally_of(profile, stack)->weight, 0x1p63),
	};
}

uint32_t profile_origin_of(const struct profile *profile, uint32_t stack)
{
	return profile->stacks.all[stack].second;
}

uint32_t profile_call_of(const struct profile *profile, uint32_t stack)
{
	return profile->stacks.all[stack].first;
}

const struct call *profile_calls(const struct profile *profile)
{
	G_STATIC_ASSERT(sizeof(struct call) == sizeof(struct pair));
	return (const struct call *)profile->calls.all;
}

uint32_t *profile_symbols_of(const struct profile *profile, uint32_t id,
			     GArray *symbols)
{
	const struct call *calls = profile_calls(profile);
	uint32_t leaf = profile_call_of(profile, id), depth = 0, *ids;

	for (uint32_t call = leaf; call; call = calls[call].caller)
		depth++;
	ids = (uint32_t *)g_array_set_size(symbols, depth)->data;
	for (uint32_t call = leaf, i = 0; call; call = calls[call].caller)
		ids[i++] = calls[call].symbol;
	return ids;
}
