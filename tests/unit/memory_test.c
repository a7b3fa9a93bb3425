// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
/* The reader has a fail() of its own. */
#undef fail
#include <unistd.h>

#include "hotspot/memory.h"

static void an_object_is_read_after_its_pointer(void **state)
{
	static volatile struct {
		uint64_t word;
	} __attribute__((aligned(MEMORY_SPARSE))) object, pointer;
	g_autoptr(process_t) self = process_open(getpid(), NULL);
	struct memory *memory = memory_new(self, MEMORY_SPARSE);
	uint64_t at = (uintptr_t)&object, from = (uintptr_t)&pointer;

	assert_int_equal(memory_word(memory, at), 0);
	object.word = 1;
	pointer.word = at;
	assert_int_equal(memory_word(memory, from), at);
	memory_forget_before(memory, from, at, sizeof(object));
	assert_int_equal(memory_word(memory, at), 1);

	/* What was read after the pointer is kept. */
	object.word = 2;
	memory_forget_before(memory, from, at, sizeof(object));
	assert_int_equal(memory_word(memory, at), 1);
	memory_free(memory);
}

static void a_range_may_end_in_the_last_line(void **state)
{
	g_autoptr(process_t) self = process_open(getpid(), NULL);
	struct memory *memory = memory_new(self, MEMORY_SPARSE);

	for (uint64_t addr = -2 * MEMORY_SPARSE; addr; addr += 8) {
		memory_forget_before(memory, 0, addr, 256);
		assert_int_equal(memory_word(memory, addr), 0);
	}
	assert_true(memory_failed(memory));
	memory_free(memory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_object_is_read_after_its_pointer),
		cmocka_unit_test(a_range_may_end_in_the_last_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
