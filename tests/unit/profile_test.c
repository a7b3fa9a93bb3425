// SPDX-License-Identifier: GPL-2.0
/* The profile against a plain model, and at its memory limit. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka has a macro by the name of the reader's fail(). */
#undef fail

#include "profile/order.h"
#include "profile/sum.h"

#define MAX_DEPTH 40

static uint32_t named(struct profile *profile, const char *name)
{
	return profile_symbol(profile, &(struct symbol){ .name = name });
}

static uint32_t thread(struct profile *profile, uint32_t tid)
{
	return profile_origin(profile, &(struct origin){ .tid = tid });
}

/* Root first, a letter for each frame. Mostly 'a', so that stacks share a lot. */
static char *random_stack(GRand *rand)
{
	char *text = g_strnfill(g_rand_int_range(rand, 0, MAX_DEPTH), 'a');

	for (char *at = text; *at; at++)
		if (!g_rand_int_range(rand, 0, 20))
			*at = 'b';
	return text;
}

static uint32_t add(struct profile *profile, const char *text)
{
	size_t depth = strlen(text);
	uint32_t symbols[MAX_DEPTH];

	for (size_t i = 0; i < depth; i++)
		symbols[depth - 1 - i] = text[i] - 'a';
	return profile_stack(profile, 0, symbols, depth);
}

static void stacks_match_a_model(void **state)
{
	g_autoptr(GHashTable) counts =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	g_autoptr(profile_t) profile = profile_new();

	for (int round = 0; round < 20000; round++) {
		g_autofree char *text = random_stack(rand);
		guint count =
			GPOINTER_TO_UINT(g_hash_table_lookup(counts, text)) + 3;
		uint32_t stack = add(profile, text);
		const uint32_t *ids =
			profile_symbols_of(profile, stack, frames);

		profile_count(profile, stack, 3);
		g_hash_table_insert(counts, g_strdup(text),
				    GUINT_TO_POINTER(count));
		assert_true(profile_samples_of(profile, stack) == count);
		assert_int_equal(frames->len, strlen(text));
		for (guint i = 0; i < frames->len; i++)
			assert_int_equal(ids[frames->len - 1 - i],
					 text[i] - 'a');
	}
}

static void stacks_sort_as_their_texts_do(void **state)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	g_autoptr(profile_t) profile = profile_new();
	g_autofree uint32_t *sorted = NULL;

	named(profile, "a");
	named(profile, "b");
	for (int round = 0; round < 20000; round++) {
		g_autofree char *text = random_stack(rand);

		if (add(profile, text) == texts->len)
			g_ptr_array_add(texts, g_steal_pointer(&text));
	}
	assert_int_equal(profile_n_stacks(profile), texts->len);
	sorted = profile_sorted_stacks(profile);
	for (guint i = 1; i < texts->len; i++)
		assert_true(strcmp(texts->pdata[sorted[i - 1]],
				   texts->pdata[sorted[i]]) < 0);
}

static void every_part_tells_symbols_and_origins_apart(void **state)
{
	static const struct symbol symbols[] = {
		{ .name = "a" },
		{ .name = "b" },
		{ .name = "a", .file = "f" },
		{ .name = "a", .descriptor = "()V" },
		{ .name = "a", .line = 1 },
		{ .name = "a", .bci = 1 },
		{ .name = "a", .kind = SYMBOL_C1 },
	};
	static const struct origin origins[] = {
		{ .pid = 1 },	   { .tid = 1 },	 { .process = "a" },
		{ .thread = "a" }, { .container = "a" }, { .state = "a" },
		{ .pid = 0 },
	};
	g_autoptr(profile_t) profile = profile_new();

	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
			assert_int_equal(profile_symbol(profile, &symbols[i]),
					 i);
		for (size_t i = 0; i < G_N_ELEMENTS(origins); i++)
			assert_int_equal(profile_origin(profile, &origins[i]),
					 i);
	}
}

static void deep_stacks_share_their_callers(void **state)
{
	enum {
		DEPTH = 2000,
		STACKS = 1000
	};
	g_autofree uint32_t *symbols = g_new0(uint32_t, DEPTH);
	g_autoptr(profile_t) profile = profile_new();

	for (symbols[0] = 0; symbols[0] < STACKS; symbols[0]++)
		profile_stack(profile, 0, symbols, DEPTH);
	assert_int_equal(profile_n_stacks(profile), STACKS);
	assert_in_range(profile_bytes(profile), STACKS, STACKS * 200);
}

static void the_limit_holds_and_loses_no_sample(void **state)
{
	enum {
		LIMIT = 20000,
		SAMPLES = 50000
	};
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(profile_t) profile = profile_new();
	uint32_t early = named(profile, "early"), stack = 0;
	uint32_t first = profile_stack(profile, thread(profile, 1), &early, 1);
	double total = 0;

	profile_set_limit(profile, LIMIT);
	for (uint32_t i = 0; i < SAMPLES; i++) {
		g_autofree char *name = g_strdup_printf("churn%u", i);
		uint32_t symbols[] = { named(profile, name), early };

		stack = profile_stack(profile, thread(profile, i + 1), symbols,
				      2);
		profile_count(profile, stack, 1);
	}
	assert_in_range(profile_bytes(profile), LIMIT, LIMIT + 1000);
	for (uint32_t id = 0; id < profile_n_stacks(profile); id++)
		total += profile_samples_of(profile, id);
	assert_true(total == SAMPLES);
	assert_string_equal(
		profile_symbol_at(profile,
				  *profile_symbols_of(profile, stack, frames))
			->name,
		PROFILE_OVERFLOW);
	assert_int_equal(frames->len, 1);
	assert_int_equal(profile_stack(profile, thread(profile, 1), &early, 1),
			 first);
}

#define MS 1000000LL

static struct profile *new_timed(uint32_t *stack)
{
	struct profile *profile = profile_new();
	uint32_t symbol = named(profile, "wait");

	profile_keep_times(profile);
	profile_info(profile)->period = 10 * MS;
	profile_info(profile)->period_is_time = true;
	profile_info(profile)->weight_unit = WEIGHT_NS;
	*stack = profile_stack(profile, thread(profile, 1), &symbol, 1);
	return profile;
}

static void a_span_has_just_its_ticks(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);

	for (int round = 0; round < 200; round++) {
		struct selection span = {
			.from_ns = g_rand_int_range(rand, 1, 300) * MS
		};
		uint32_t stack, expected = 0;
		g_autoptr(profile_t) part = new_timed(&stack),
				     sum = new_timed(&stack);

		span.to_ns = span.from_ns + g_rand_int_range(rand, 1, 100) * MS;
		for (int i = 0; i < 20; i++) {
			int64_t time = g_rand_int_range(rand, 1, 300) * MS;
			uint64_t ticks = 1 << g_rand_int_range(rand, 0, 4);

			profile_add(part, &(struct sample){ time, stack,
							    (double)ticks,
							    7 * ticks });
			for (; ticks--; time += 10 * MS)
				expected += time >= span.from_ns &&
					    time < span.to_ns;
		}
		sum_samples(sum, part, &span, 1);
		assert_true(profile_samples_of(sum, stack) == expected);
		assert_true(profile_total_of(sum, stack) == 7 * expected);
		for (size_t i = 0; i < profile_n_samples(sum); i++)
			assert_in_range(profile_sample_at(sum, i).time_ns,
					span.from_ns, span.to_ns - 1);
	}
}

static void times_are_known_for_all_samples_or_none(void **state)
{
	uint32_t stack;
	g_autoptr(profile_t) cpu = new_timed(&stack), full = new_timed(&stack);

	assert_ptr_equal(profile_of_event(cpu, "cpu"), cpu);
	assert_true(profile_has_times(profile_of_event(cpu, "wall")));
	assert_ptr_equal(profile_of_event(cpu, "wall"), profile_next(cpu));
	profile_add(cpu, &(struct sample){ MS, stack, 1 });
	profile_count(cpu, stack, 1);
	assert_false(profile_has_times(cpu));

	profile_set_limit(full, 1000);
	for (int i = 0; i < 100; i++)
		profile_add(full, &(struct sample){ MS, stack, 1 });
	assert_false(profile_has_times(full));
	assert_true(profile_samples_of(full, stack) == 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stacks_match_a_model),
		cmocka_unit_test(stacks_sort_as_their_texts_do),
		cmocka_unit_test(every_part_tells_symbols_and_origins_apart),
		cmocka_unit_test(deep_stacks_share_their_callers),
		cmocka_unit_test(the_limit_holds_and_loses_no_sample),
		cmocka_unit_test(a_span_has_just_its_ticks),
		cmocka_unit_test(times_are_known_for_all_samples_or_none),
	};

	return cmocka_run_group_tests_name("profile", tests, NULL, NULL);
}
