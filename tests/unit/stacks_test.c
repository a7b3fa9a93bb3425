// SPDX-License-Identifier: GPL-2.0
/* The caches of raw stacks, against naming every frame of every stack. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail

#include <unistd.h>

#include "target/stacks.h"

#define MAX_DEPTH 200

struct fixture {
	struct description *description; /* of this process */
	struct namer *namer;
	struct stacks *stacks;
	struct profile *profile;
};

static int set_up(void **state)
{
	struct fixture *f = *state = g_new(struct fixture, 1);

	f->description = description_new(process_open(getpid(), NULL), true);
	f->namer = namer_new(f->description, NULL);
	f->stacks = stacks_new(f->namer, true);
	f->profile = profile_new();
	return 0;
}

static int tear_down(void **state)
{
	g_autofree struct fixture *f = *state;

	profile_free(f->profile);
	stacks_free(f->stacks);
	namer_free(f->namer);
	description_free(f->description);
	return 0;
}

static uint32_t add(struct fixture *f, struct raw_stack raw)
{
	uint32_t id;

	if (stacks_find(f->stacks, &raw, &id))
		return id;
	stacks_new_frames(f->stacks, &raw);
	return stacks_add(f->stacks, f->profile, &raw);
}

static uint32_t add_plainly(struct fixture *f, struct raw_stack raw)
{
	g_autoptr(GArray) symbols =
		g_array_new(FALSE, FALSE, sizeof(struct symbol));
	uint32_t ids[MAX_DEPTH + 2], depth = 0;

	if (raw.class)
		ids[depth++] = raw.class - 1;
	for (uint32_t i = 0; i < raw.nr_frames; i++) {
		namer_name(f->namer, &raw.frames[i],
			   g_array_set_size(symbols, 0));
		ids[depth++] =
			profile_symbol(f->profile, (void *)symbols->data);
	}
	if (raw.end != JSTACK_END_ROOT)
		ids[depth++] = stacks_end_marker(f->profile, raw.end);
	return profile_stack(f->profile, raw.origin, ids, depth);
}

static struct jstack_frame frame_in(const void *function, uint32_t id)
{
	return (struct jstack_frame){ .addr = (uintptr_t)function + 1,
				      .id = id,
				      .kind = JSTACK_FRAME_NATIVE };
}

static struct jstack_frame random_frame(GRand *rand, int kinds)
{
	const void *functions[] = { set_up, tear_down, stacks_new, stacks_add };
	int kind = g_rand_int_range(rand, 0, kinds);

	return frame_in(functions[kind % G_N_ELEMENTS(functions)], kind);
}

/* Each stack keeps some callers of the last, or differs from it in one frame. */
static void match_plain_naming(struct fixture *f, int kinds, int rounds)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	struct jstack_frame frames[MAX_DEPTH];
	struct raw_stack raw = { .generation = UINT32_MAX };

	assert_true(description_refresh(f->description, NULL));
	stacks_end_marker(f->profile,
			  JSTACK_END_STACK); /* stands for a class */
	for (int i = 0; i < MAX_DEPTH; i++)
		frames[i] = random_frame(rand, kinds);
	for (int round = 0; round < rounds; round++) {
		int at = g_rand_int_range(rand, 0, MAX_DEPTH);

		if (round % 3 == 0)
			frames[at] = random_frame(rand, kinds);
		while (round % 16 == 1 && at--)
			frames[at] = random_frame(rand, kinds);
		if (round % 2)
			raw.nr_frames =
				g_rand_int_range(rand, 0, MAX_DEPTH + 1);
		raw.frames = frames + MAX_DEPTH - raw.nr_frames;
		raw.end = round % 7 ? JSTACK_END_ROOT : JSTACK_END_TRUNCATED;
		raw.origin = round % 5 == 0;
		raw.class = round % 11 == 0;
		assert_int_equal(add(f, raw), add_plainly(f, raw));
		if (round == 1000)
			stacks_forget(f->stacks);
	}
	assert_true(profile_n_symbols(f->profile) >= 6);
}

static void known_frames_give_the_same_stacks(void **state)
{
	match_plain_naming(*state, 4, 10000);
}

static void so_do_more_frames_than_are_kept(void **state)
{
	match_plain_naming(*state, INT32_MAX, 30000);
}

static void a_name_that_may_improve_is_sought_again(void **state)
{
	struct fixture *f = *state;
	struct jstack_frame frames[40];
	struct raw_stack raw = { frames, G_N_ELEMENTS(frames),
				 .generation = UINT32_MAX };
	uint32_t unnamed, id;

	for (size_t i = 0; i < G_N_ELEMENTS(frames); i++)
		frames[i] = (struct jstack_frame){ .id = JSTACK_GAP_NATIVE,
						   .kind = JSTACK_FRAME_GAP };
	frames[20] = frames[30] = frame_in(set_up, 0);
	unnamed = add(f, raw);
	assert_int_equal(unnamed, add_plainly(f, raw));

	assert_true(description_refresh(f->description, NULL));
	assert_false(stacks_find(f->stacks, &raw, &id));
	assert_int_equal(stacks_new_frames(f->stacks, &raw)->len, 1);
	id = stacks_add(f->stacks, f->profile, &raw);
	assert_int_not_equal(id, unnamed);
	assert_int_equal(id, add_plainly(f, raw));
	assert_true(stacks_find(f->stacks, &raw, &id));
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(known_frames_give_the_same_stacks),
		TEST(so_do_more_frames_than_are_kept),
		TEST(a_name_that_may_improve_is_sought_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
