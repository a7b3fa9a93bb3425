// SPDX-License-Identifier: GPL-2.0
#include "random_recording.h"

#include "formats/chunk.h"
#include "formats/format.h"

#define START_US 1700000000000000LL
#define PERIOD 5000000
#define MAX_DEPTH 12

#define PICK(random, array) \
	((array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))])

static const struct symbol frames[] = {
	{ "shop/Cart.total", "Cart.java", "(Ljava/util/List;)J", 21, 7,
	  SYMBOL_COMPILED },
	{ "shop/Cart.total", "Cart.java", "(Ljava/util/List;)J", 22, 9,
	  SYMBOL_INTERPRETED },
	{ "shop/Cart.total", "Cart.java", "()J", 30, 0, SYMBOL_C1 },
	{ "shop/Cart$$Lambda.日😀", NULL, "()V", 0, SYMBOL_NO_BCI,
	  SYMBOL_INLINED },
	{ "Main.main", NULL, NULL, 0, SYMBOL_NO_BCI, SYMBOL_JAVA },
	{ "os::write", "libjvm.so", NULL, 0, SYMBOL_NO_BCI, SYMBOL_NATIVE },
	{ "f.cold", NULL, NULL, 0, SYMBOL_NO_BCI, SYMBOL_NATIVE },
	{ "vfs_write", NULL, NULL, 0, SYMBOL_NO_BCI, SYMBOL_KERNEL },
	{ "itable stub", NULL, NULL, 0, SYMBOL_NO_BCI, SYMBOL_STUB },
	{ "[gap:native]", NULL, NULL, 0, SYMBOL_NO_BCI, SYMBOL_MARKER },
	{ "[truncated]", NULL, NULL, 0, SYMBOL_NO_BCI, SYMBOL_MARKER },
};

static const char *const classes[] = { "long[][]", "shop/Order",
				       "shop/Order[]" };

static const struct origin origins[] = {
	{ 100, 101, "java", "main", "shop", NULL, "shop.jar" },
	{ 100, 102, "java", "pool-é", "shop", NULL, "shop.jar" },
	{ 200, 101, "javac", "main" },
};

static const struct {
	const char *event;
	enum weight_unit unit;
	const char *states[4];
} events[] = {
	{ "cpu" },
	{ "wall",
	  WEIGHT_NONE,
	  { "RUNNABLE", "BLOCKED", "WAITING", "TIMED_WAITING" } },
	{ "alloc", WEIGHT_BYTES },
	{ "lock", WEIGHT_NS, { "BLOCKED", "BLOCKED", "WAITING", "WAITING" } },
};

static void add_sample(struct profile *profile, const char *state,
		       GRand *random)
{
	enum weight_unit unit = profile_info(profile)->weight_unit;
	size_t depth = g_rand_int_range(random, 1, MAX_DEPTH);
	struct origin origin = PICK(random, origins);
	struct sample sample = {
		.time_ns = START_US * 1000 +
			   g_rand_int_range(random, 0, 1000000000),
		.count = state ? g_rand_int_range(random, 1, 9) : 1,
	};
	uint32_t ids[MAX_DEPTH];

	for (size_t i = 0; i < depth; i++)
		ids[i] = profile_symbol(profile, &PICK(random, frames));
	if (unit) {
		ids[0] = profile_symbol(
			profile, &(struct symbol){ PICK(random, classes),
						   .bci = SYMBOL_NO_BCI,
						   .kind = SYMBOL_CLASS });
		sample.weight = (uint64_t)sample.count * PERIOD;
	}
	origin.state = state;
	sample.stack = profile_stack(profile, profile_origin(profile, &origin),
				     ids, depth);
	profile_add(profile, &sample);
}

struct profile *random_recording(uint32_t seed, unsigned int n_samples)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct profile *first = profile_new();

	*profile_info(first) = (struct profile_info){
		.host = g_strdup("web-1"),
		.command = g_strdup("kjstack --all-jvms"),
		.start_us = START_US,
		.duration_us = G_USEC_PER_SEC,
	};
	profile_keep_times(first);
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
		struct profile *profile =
			profile_of_event(first, events[i].event);
		struct profile_info *info = profile_info(profile);

		info->period = PERIOD;
		info->period_is_time = events[i].unit != WEIGHT_BYTES;
		info->weight_unit = events[i].unit;
		info->inlining_is_approximate = g_rand_boolean(random);
		info->absent.dropped = g_rand_int_range(random, 0, 3);
		info->absent.skipped = g_rand_int_range(random, 0, 3);
		for (unsigned int n = 0; n < n_samples; n++)
			add_sample(profile, PICK(random, events[i].states),
				   random);
	}
	profile_add_pause(first,
			  &(struct pause){ START_US * 1000 + 7, 9000, 400,
					   "G1CollectForAllocation", 100, 1 });
	return first;
}

GByteArray *recording_as_jfr(struct profile *first)
{
	const struct output_options options = { .format_name = "jfr" };
	g_autoptr(GByteArray) body = g_byte_array_new();
	g_autoptr(GByteArray) header = g_byte_array_new();
	struct chunk chunk = { .header = header, .body = body };
	GByteArray *file = g_byte_array_new();

	format_choose(&options, NULL)
		->extend(&chunk, first, &options, true, NULL);
	g_byte_array_append(file, header->data, header->len);
	g_byte_array_append(file, body->data, body->len);
	chunk_next(&chunk);
	return file;
}
