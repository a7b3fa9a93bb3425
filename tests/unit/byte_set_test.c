// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#include "util/byte_set.h"

/* Mostly zeros, so that strings differ in one byte or only in length. */
static GBytes *random_bytes(GRand *rand)
{
	int most = g_rand_int_range(rand, 0, 1000) ? 70 : 100000;
	int size = g_rand_int_range(rand, 0, most);
	uint8_t *bytes = g_malloc0(size + 1);

	for (int i = 0; i < 2; i++)
		bytes[g_rand_int_range(rand, 0, size + 1)] = 0xff;
	return g_bytes_new_take(bytes, size);
}

static void ids_match_a_model(void **state)
{
	g_autoptr(GPtrArray) all =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	g_autoptr(GHashTable) numbers =
		g_hash_table_new(g_bytes_hash, g_bytes_equal);
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	struct byte_set set;

	byte_set_init(&set);
	for (int round = 0; round < 50000; round++) {
		g_autoptr(GBytes) string = random_bytes(rand);
		guint number =
			GPOINTER_TO_UINT(g_hash_table_lookup(numbers, string));
		size_t size;
		const void *bytes = g_bytes_get_data(string, &size);

		assert_int_equal(byte_set_find(&set, bytes, size),
				 number ? number - 1 : BYTE_SET_NONE);
		assert_int_equal(byte_set_add(&set, bytes, size),
				 number ? number - 1 : all->len);
		if (number)
			continue;
		g_ptr_array_add(all, g_bytes_ref(string));
		g_hash_table_insert(numbers, string,
				    GUINT_TO_POINTER(all->len));
	}
	assert_int_equal(set.count, all->len);
	for (guint id = 0; id < all->len; id++) {
		g_autoptr(GBytes) stored = g_bytes_new_static(
			set.all[id]->bytes, set.all[id]->size);

		assert_true(g_bytes_equal(stored, all->pdata[id]));
		assert_int_equal((uintptr_t)set.all[id]->bytes % sizeof(void *),
				 0);
	}
	byte_set_clear(&set);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ids_match_a_model),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
