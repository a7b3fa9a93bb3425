// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "record/options.h"

/* cmocka has a fail() of its own, so it comes last. */
#include <cmocka.h>

static struct record_options options;
static char **words;

/* Returns the error's message, or NULL. */
static const char *parse(const char *line)
{
	static GError *error;
	g_autofree char *whole = g_strconcat("kjstack ", line, NULL);

	if (words)
		record_options_clear(&options);
	g_strfreev(words);
	g_clear_error(&error);
	words = g_strsplit(whole, " ", 0);
	return record_options_parse(&options, (int)g_strv_length(words), words,
				    &error) ?
		       NULL :
		       error->message;
}

static void defaults_are_asprofs(void **state)
{
	assert_null(parse("12 34"));
	assert_int_equal(options.duration_us, 60000000);
	assert_int_equal(options.periods[EVENT_PERF], 10000000);
	assert_int_equal(options.depth, 2048);
	assert_int_equal(options.pids->len, 2);
	assert_int_equal(g_array_index(options.pids, pid_t, 1), 34);
	assert_true(options.stub_rules);
}

static void a_command_keeps_its_own_flags(void **state)
{
	assert_null(parse("-t --no-stub-rules -- java -d 5 -- x"));
	assert_int_equal(options.duration_us, 0);
	assert_int_equal(g_strv_length(options.command), 5);
	assert_true(options.output.threads);
	assert_false(options.stub_rules);
}

static void values_take_units(void **state)
{
	assert_null(parse("-d 0.5 -i 250us -j 8192 --cpus 0-2,9 1"));
	assert_int_equal(options.duration_us, 500000);
	assert_int_equal(options.periods[EVENT_PERF], 250000);
	assert_int_equal(options.depth, 8192);
	assert_memory_equal(options.cpus->data, "\x07\x02", 2);

	assert_null(
		parse("-e cycles -i 2m --loop 1m -f p-%t.pb.gz --all-jvms"));
	assert_int_equal(options.periods[EVENT_PERF], 2000000);
	assert_int_equal(options.loop_us, 60000000);
	assert_int_equal(options.duration_us, 0);
}

static void asprofs_spellings_work(void **state)
{
	assert_null(parse("-e itimer -i 1000000 --loop 1m -f p-%n{5}.jfr 1"));
	assert_string_equal(options.events[EVENT_PERF]->name, "cpu");
	assert_int_equal(options.periods[EVENT_PERF], 1000000);

	assert_null(
		parse("-e ctimer,wall -i 250000,20ms --loop 1m -f %n.html 1"));
	assert_string_equal(options.events[EVENT_PERF]->name, "cpu");
	assert_int_equal(options.periods[EVENT_PERF], 250000);
}

static void several_events_have_their_own_intervals(void **state)
{
	assert_null(parse("-e wall,cpu 1"));
	assert_int_equal(options.nr_events, 2);
	assert_int_equal(options.order[0], EVENT_WALL);
	assert_int_equal(options.periods[EVENT_PERF], 10000000);
	assert_int_equal(options.tick_ns, 50000000);

	assert_null(parse("-e cpu,wall -i 5ms 1"));
	assert_int_equal(options.periods[EVENT_PERF], 5000000);
	assert_int_equal(options.tick_ns, 5000000);

	assert_null(parse("-e cpu,wall -i 1ms,1s 1"));
	assert_int_equal(options.periods[EVENT_PERF], 1000000);
	assert_int_equal(options.tick_ns, 1000000000);
}

static void bad_values_are_named(void **state)
{
	static const char *const cases[][2] = {
		{ "-i 10 1", "with its unit" },
		{ "-i 0ms 1", "'0ms'" },
		{ "-i 1e3ms 1", "'1e3ms'" },
		{ "-d -3 1", "'-3'" },
		{ "-d 999999999999d 1", "-d takes" },
		{ "-j 8193 1", "1 to 8192" },
		{ "-j 0 1", "1 to 8192" },
		{ "--cpus 3-1 1", "'3-1'" },
		{ "--cpus 1, 1", "'1,'" },
		{ "-e malloc 1", "no event 'malloc'" },
		{ "-e alloc -i 10ms 1", "such as 100000 or 2m" },
		{ "-e cycles -i 10ms 1", "count" },
		{ "--state waiting 1", "-e wall" },
		{ "-e wall --state asleep 1", "'asleep'" },
		{ "--loop 1m -f p.html 1", "%t" },
		{ "--loop 1m -f 100%%n.html 1", "%t" },
		{ "-e cpu,cycles 1", "does not go with cpu" },
		{ "-e wall,cycles 1", "does not go with cycles" },
		{ "-e cpu, 1", "no event ''" },
		{ "-e cpu,wall -i 1ms,2ms,3ms 1", "one for each event" },
		{ "-e cpu,wall -i 1ms, 1", "with its unit" },
		{ "-t", "what to profile" },
		{ "1 -- true", "what to profile" },
		{ "1 --all-jvms", "what to profile" },
		{ "0", "no process '0'" },
		{ "99999999999", "no process" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const char *message = parse(cases[i][0]) ?: "no error";

		if (!strstr(message, cases[i][1]))
			fail_msg("%s: %s", cases[i][0], message);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(defaults_are_asprofs),
		cmocka_unit_test(a_command_keeps_its_own_flags),
		cmocka_unit_test(values_take_units),
		cmocka_unit_test(asprofs_spellings_work),
		cmocka_unit_test(several_events_have_their_own_intervals),
		cmocka_unit_test(bad_values_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
