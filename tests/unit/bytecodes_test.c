// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <glib.h>
#include <cmocka.h>
#undef fail

#include "hotspot/bytecodes.h"

#define KEEPS(slot, kind, ...)                                              \
	bytecodes_keep_kind((const uint8_t[]){ __VA_ARGS__ },               \
			    sizeof((const uint8_t[]){ __VA_ARGS__ }), slot, \
			    kind)

enum {
	SIPUSH = 17,
	ISTORE = 54,
	ASTORE = 58,
	ISTORE_1 = 60,
	LSTORE_0 = 63,
	ASTORE_1 = 76,
	IINC = 132,
	TABLESWITCH = 170,
	RETURN = 177,
	WIDE = 196,
	BREAKPOINT = 202,
	FAST_LINEARSWITCH = 228,
};

static void a_reused_slot_is_not_certain(void **state)
{
	assert_true(KEEPS(1, SLOT_REFERENCE, ASTORE_1, ASTORE, 1, ISTORE, 2,
			  RETURN));
	assert_false(KEEPS(1, SLOT_REFERENCE, ISTORE_1, RETURN));
	assert_false(KEEPS(1, SLOT_REFERENCE, ISTORE, 1, RETURN));
	assert_false(KEEPS(257, SLOT_REFERENCE, WIDE, ISTORE, 1, 1, RETURN));
	assert_true(KEEPS(1, SLOT_REFERENCE, WIDE, ISTORE, 1, 1, RETURN));
	/* Either half of a long counts. */
	assert_false(KEEPS(1, SLOT_INT, LSTORE_0, RETURN));
	assert_false(KEEPS(0, SLOT_LONG, ISTORE_1, RETURN));
	assert_false(KEEPS(1, SLOT_LONG, LSTORE_0, RETURN));
	assert_true(KEEPS(0, SLOT_LONG, LSTORE_0, RETURN));
}

static void operands_are_not_taken_for_stores(void **state)
{
	assert_true(
		KEEPS(1, SLOT_REFERENCE, SIPUSH, ISTORE_1, ISTORE_1, RETURN));
	assert_true(KEEPS(1, SLOT_REFERENCE, WIDE, IINC, 0, 2, 0, ISTORE_1,
			  RETURN));
	assert_true(KEEPS(1, SLOT_REFERENCE, TABLESWITCH, 0, 0, 0, 0, 0, 0,
			  ISTORE_1, 255, 255, 255, 255, 0, 0, 0, 0, 0, 0, 0,
			  ISTORE_1, 0, 0, 0, ISTORE_1, RETURN));
	assert_true(KEEPS(1, SLOT_REFERENCE, 0, 0, 0, FAST_LINEARSWITCH, 0, 0,
			  0, ISTORE_1, 0, 0, 0, 1, 0, 0, 0, ISTORE_1, 0, 0, 0,
			  ISTORE_1, RETURN));
}

static void code_that_cannot_be_followed_is_not_certain(void **state)
{
	assert_false(KEEPS(1, SLOT_INT, BREAKPOINT, RETURN));
	assert_false(KEEPS(1, SLOT_INT, 255));
	assert_false(KEEPS(1, SLOT_INT, SIPUSH, 0));
	assert_false(KEEPS(1, SLOT_INT, TABLESWITCH));
}

static void descriptors_are_spelled_as_in_java(void **state)
{
	static const char *const cases[][2] = {
		{ "JI)V", "long" },
		{ "[[Z", "boolean[][]" },
		{ "[La/B$C;J", "a.B$C[]" },
		{ ")V", NULL },
		{ "La/B", NULL },
		{ "[", NULL },
		{ "", NULL },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = descriptor_type_name(cases[i][0]);

		assert_int_equal(g_strcmp0(name, cases[i][1]), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_reused_slot_is_not_certain),
		cmocka_unit_test(operands_are_not_taken_for_stores),
		cmocka_unit_test(code_that_cannot_be_followed_is_not_certain),
		cmocka_unit_test(descriptors_are_spelled_as_in_java),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
