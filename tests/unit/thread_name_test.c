// SPDX-License-Identifier: GPL-2.0
/* No sample stands under a name that its thread did not have, however it is renamed. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "profile/profile.h"
#include "target/thread_name.h"

#include <cmocka.h>

#define MS 1000000ULL
#define TID 7

static const char *const names[] = { "request-handler-\u00e4",
				     "request-handler-\u00f6" };

/* A sample each ms, read as the recorder would. Gives the last name shown. */
static char *record(uint64_t turn_ms, uint64_t total_ms)
{
	g_autoptr(profile_t) profile = profile_new();
	g_autofree uint32_t *origins = g_new(uint32_t, total_ms);
	struct thread_name name = { 0 };
	uint64_t taken = 0, now = 1;
	char *shown;

	while (now < total_ms) {
		bool is_unsteady = thread_name_add(
			&name, g_strdup(names[now / turn_ms % 2]),
			"request-handler", now * MS);

		if (is_unsteady)
			profile_shorten_thread(profile, TID, name.shown);
		for (; taken < now; taken++)
			origins[taken] = profile_origin(
				profile,
				&(struct origin){ .tid = TID,
						  .thread = name.shown });
		now += thread_name_next_reading(&name, now * MS) / MS ?:
			       (uint64_t)g_random_int_range(990, 1010);
	}
	for (uint64_t ms = 0; ms < taken; ms++) {
		const char *given =
			profile_origin_at(profile, origins[ms])->thread;

		if (!g_str_has_prefix(names[ms / turn_ms % 2], given) ||
		    !g_utf8_validate(given, -1, NULL))
			fail_msg("turns of %d ms: '%s' at %d ms", (int)turn_ms,
				 given, (int)ms);
	}
	shown = g_strdup(name.shown);
	thread_name_clear(&name);
	return shown;
}

static void quick_turns_get_the_shared_part(void **state)
{
	static const uint64_t turns_ms[] = { 1, 3, 10, 50, 200, 500, 1500 };

	for (uint32_t seed = 0; seed < 20; seed++)
		for (size_t i = 0; i < G_N_ELEMENTS(turns_ms); i++) {
			g_autofree char *shown = NULL;

			g_random_set_seed(seed);
			shown = record(turns_ms[i], 6000);
			assert_string_equal(shown, "request-handler-");
		}
}

static void a_thread_renamed_once_has_both_names_whole(void **state)
{
	g_autofree char *before = record(20000, 19000);
	g_autofree char *after = record(20000, 39000);

	assert_string_equal(before, names[0]);
	assert_string_equal(after, names[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(quick_turns_get_the_shared_part),
		cmocka_unit_test(a_thread_renamed_once_has_both_names_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
