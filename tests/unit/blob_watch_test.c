// SPDX-License-Identifier: GPL-2.0
/* The watch for new blobs, on a made-up segment map in this process. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>
/* The reader has a fail() of its own. */
#undef fail

#include "hotspot/blob_watch.h"
#include "hotspot/internal.h"

#define PIECE ((size_t)4096)
#define PIECES 64
#define USED_PIECES 41
#define SEGMENT_SHIFT 7
#define HEAP_START PIECE

static uint8_t map[PIECES * PIECE];
static struct jvm jvm;

static bool sees_news(struct blob_watch *watch)
{
	bool news = blob_watch_poll(watch);
	struct code_blob blob;

	/* A block is handed over at the poll after the one that found it. */
	if (news) {
		blob_watch_poll(watch);
		assert_false(blob_watch_next(watch, &blob));
	}
	return news;
}

static int watch_a_large_heap(void **state)
{
	memset(map, 0xff, sizeof(map));
	memset(map, 1, USED_PIECES * PIECE - 1);
	jvm = (struct jvm){
		.process = process_open(getpid(), NULL),
		.layout.heaps[0] = { HEAP_START,
				     HEAP_START +
					     (sizeof(map) << SEGMENT_SHIFT),
				     (uintptr_t)map, SEGMENT_SHIFT },
		.layout.nr_heaps = 1,
		.layout.interpreter_start = HEAP_START,
		.stage = JVM_RUNNING,
	};
	jvm.memory = memory_new(jvm.process, MEMORY_SPARSE);
	*state = blob_watch_new(&jvm);
	return sees_news(*state);
}

static int stop_watching(void **state)
{
	blob_watch_free(*state);
	memory_free(jvm.memory);
	process_close(jvm.process);
	return 0;
}

static void a_block_at_the_end_is_seen_at_once(void **state)
{
	memset(map, 1, (USED_PIECES + 9) * PIECE);
	map[(USED_PIECES + 8) * PIECE] = 0;
	assert_true(sees_news(*state));
	assert_false(sees_news(*state));
}

static void a_block_in_any_hole_is_seen_in_its_turn(void **state)
{
	for (size_t piece = 0; piece < USED_PIECES; piece++) {
		int polls = 1;

		map[piece * PIECE + 5] = 0;
		while (!sees_news(*state))
			assert_in_range(++polls, 1, 10);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			a_block_at_the_end_is_seen_at_once, watch_a_large_heap,
			stop_watching),
		cmocka_unit_test_setup_teardown(
			a_block_in_any_hole_is_seen_in_its_turn,
			watch_a_large_heap, stop_watching),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
