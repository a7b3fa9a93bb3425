// SPDX-License-Identifier: GPL-2.0
/* The one byte that --exact-inlining writes. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hotspot/inlining.h"
#include "tests/unit/support/live_jvm.h"

#include <cmocka.h>

static void only_private_data_is_written(void **state)
{
	g_autoptr(process_t) self = process_open(getpid(), NULL);
	const struct {
		int protection;
		int sharing;
		bool is_written;
	} cases[] = {
		{ PROT_READ | PROT_WRITE, MAP_PRIVATE, true },
		{ PROT_READ | PROT_WRITE, MAP_SHARED, false },
		{ PROT_READ | PROT_EXEC, MAP_PRIVATE, false },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		volatile uint8_t *page = mmap(NULL, 4096, cases[i].protection,
					      cases[i].sharing | MAP_ANONYMOUS,
					      -1, 0);

		assert_int_equal(process_write_byte(self, (uintptr_t)&page[1],
						    1),
				 cases[i].is_written);
		assert_int_equal(page[1], cases[i].is_written);
		assert_int_equal(page[0] | page[2], 0);
	}
	assert_false(process_write_byte(self, 0, 1));
	assert_int_equal(errno, EFAULT);
}

static unsigned int approximate_frames(struct live_jvm *live)
{
	g_autoptr(GArray) frames = live_jvm_frames(live);
	unsigned int count = 0;

	for (unsigned int i = 0; i < frames->len; i++) {
		const struct jstack_frame *frame =
			&g_array_index(frames, struct jstack_frame, i);

		count += frame->kind == JSTACK_FRAME_COMPILED &&
			 jvm_frame_is_approximate(live->jvm, frame);
	}
	return count;
}

#define COMPILED \
	"-Xcomp -XX:TieredStopAtLevel=1 -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,Names::* Names threads"

static void old_code_is_told_from_new(void **state)
{
	struct live_jvm live;

	assert_true(live_jvm_start(&live, COMPILED));
	assert_false(jvm_inlining_was_made_exact(live.jvm));
	assert_true(jvm_make_inlining_exact(live.jvm, NULL));
	assert_true(jvm_inlining_is_exact(live.jvm));
	assert_true(jvm_inlining_was_made_exact(live.jvm));
	assert_true(approximate_frames(&live));
	live_jvm_finish(&live);

	assert_true(live_jvm_start(
		&live,
		"-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints " COMPILED));
	assert_true(jvm_make_inlining_exact(live.jvm, NULL));
	assert_false(jvm_inlining_was_made_exact(live.jvm));
	assert_int_equal(approximate_frames(&live), 0);
	live_jvm_finish(&live);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_private_data_is_written),
		cmocka_unit_test(old_code_is_told_from_new),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
