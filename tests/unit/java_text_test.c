// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include <glib.h>

#include "hotspot/java_text.h"

#define BAD "\xef\xbf\xbd"

static void modified_utf8_becomes_utf8(void **state)
{
	static const char *const cases[][2] = {
		{ "plain;<\n", "plain;<\n" },
		{ "caf\xc3\xa9 \xe4\xb8\xad", "caf\xc3\xa9 \xe4\xb8\xad" },
		{ "\xed\xa0\xbd\xed\xb8\x80", "\xf0\x9f\x98\x80" },
		{ "a\xc0\x80z", "a" BAD "z" },
		{ "\xed\xa0\xbdz", BAD "z" },
		{ "\xed\xb8\x80\xed\xa0\xbd", BAD BAD },
		{ "z\xe4\xb8", "z" BAD BAD },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = java_text_from_modified_utf8(
			(const uint8_t *)cases[i][0], strlen(cases[i][0]));

		assert_string_equal(text, cases[i][1]);
	}
}

static void any_bytes_become_valid_text(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);

	for (int round = 0; round < 20000; round++) {
		static const uint8_t telling[] = { 0,	 'a',  0x80, 0xa0, 0xb0,
						   0xbf, 0xc0, 0xed, 0xf0 };
		uint8_t bytes[8];
		g_autofree char *text = NULL;

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = telling[g_rand_int_range(rand, 0,
							    sizeof(telling))];
		text = java_text_from_modified_utf8(bytes, sizeof(bytes));
		assert_true(g_utf8_validate(text, -1, NULL));
		assert_true(g_utf8_strlen(text, -1) >= 2);
	}
}

static void class_names_are_the_same_in_every_run(void **state)
{
	static const char *const cases[][2] = {
		{ "a/B$$Lambda$12", "a/B$$Lambda" },
		{ "a/B$$Lambda$12/1831932724", "a/B$$Lambda" },
		{ "a/B$$Lambda$12+0x00007f3c94000a08", "a/B$$Lambda" },
		{ "a/B$$Lambda+0x00007f3c94000a08", "a/B$$Lambda" },
		{ "a/LambdaForm$MH+0x800000047", "a/LambdaForm$MH" },
		{ "a/B$12", "a/B$12" },
		{ "a/12", "a/12" },
		{ "a/B$$Lambda$Own", "a/B$$Lambda$Own" },
		{ "a/B+0xyz", "a/B+0xyz" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = g_strdup(cases[i][0]);

		java_text_trim_class_name(name);
		assert_string_equal(name, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(modified_utf8_becomes_utf8),
		cmocka_unit_test(any_bytes_become_valid_text),
		cmocka_unit_test(class_names_are_the_same_in_every_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
