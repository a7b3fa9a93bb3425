// SPDX-License-Identifier: GPL-2.0
/* A recording's account of its quality, from the aggregator to a file and back. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

/* cmocka has a macro by the name of the reader's fail(). */
#undef fail

#include "commands/doctor/checkup.h"
#include "formats/input.h"
#include "formats/quality_text.h"
#include "profile/ends.h"
#include "record/aggregator.h"
#include "tests/unit/support/scratch_dir.h"

static struct aggregator open_aggregator(void)
{
	static struct record_options options = { .periods = { 1000000 },
						 .nr_events = 1 };
	static const struct output_options pprof = { .format_name = "pprof" };
	struct aggregator aggregator;

	options.events[EVENT_PERF] = event_named("cpu", NULL);
	aggregator_open(&aggregator, &options, format_choose(&pprof, NULL));
	return aggregator;
}

/* Counts stacks of one frame named @leaf, whose walks ended in @end. */
static void count(struct aggregator *aggregator, const char *leaf, uint32_t end,
		  uint64_t samples)
{
	struct symbol symbol = { .name = leaf,
				 .kind = *leaf == '[' ? SYMBOL_MARKER :
							SYMBOL_NATIVE };
	struct profile *profile = aggregator->profile;
	uint32_t ids[] = { profile_symbol(profile, &symbol),
			   stacks_end_marker(profile, end) };
	uint32_t origin = profile_origin(profile, &(struct origin){ 0 });
	uint32_t stack = profile_stack(profile, origin, ids,
				       end == JSTACK_END_ROOT ? 1 : 2);

	aggregator_count(aggregator, EVENT_PERF, 1,
			 (struct sample){ 0, stack, (double)samples });
}

static void assert_line(struct profile *profile, const char *expected)
{
	struct quality quality = quality_of(profile);
	g_autofree char *line = quality_line(&quality);

	assert_string_equal(line, expected);
}

static char *warnings_of(struct profile *profile)
{
	struct quality quality = quality_of(profile);
	g_auto(GStrv) warnings = quality_warnings(&quality);

	return g_strjoinv("\n", warnings);
}

static void assert_warns(struct profile *profile, const char *words)
{
	g_autofree char *warnings = warnings_of(profile);

	assert_non_null(strstr(warnings, words));
}

/* A reason without an entry of its own would be named as "unknown". */
static void each_end_and_gap_has_a_remedy(void **state)
{
	for (uint32_t end = JSTACK_END_ROOT + 1; end < JSTACK_END_MAX; end++) {
		struct aggregator aggregator = open_aggregator();
		g_autoptr(profile_t) profile = aggregator.profile;
		g_autofree char *marker =
			g_strconcat(end_name(end), "]: ", NULL);

		count(&aggregator, "work", end, 1);
		assert_warns(profile, marker);
		assert_warns(profile, ". Remedy: ");
	}
	for (unsigned int gap = 0; gap < JSTACK_END_MAX; gap++) {
		g_autofree char *marker =
			g_strconcat("[gap:", gap_name(gap), "]", NULL);

		assert_string_equal(flaws[flaw_of_marker(marker)].marker,
				    marker);
	}
}

static void a_file_says_what_its_recording_did(void **state)
{
	static const char expected[] =
		"100 samples, 76.00% whole, 7 dropped, 774 skipped, 30 missed, 9 with a gap, "
		"8 broken, 4 while starting, 3 truncated, 6 with an unnamed frame, "
		"switched off for 5.00 s, 8 CPUs not sampled";
	struct output_options options = { .file = "p.pb.gz" };
	g_autoptr(output_t) output = output_open(&options, NULL);
	g_autoptr(profile_t) recorded = NULL, stored = NULL;
	g_autofree char *before = NULL, *after = NULL;
	struct aggregator aggregator = open_aggregator();

	count(&aggregator, "work", JSTACK_END_ROOT, 70);
	count(&aggregator, "[unknown]", JSTACK_END_ROOT, 6);
	count(&aggregator, "[gap:frozen]", JSTACK_END_ROOT, 9);
	count(&aggregator, "[gap:native]", JSTACK_END_MEMORY, 8);
	count(&aggregator, "work", JSTACK_END_STARTING, 4);
	count(&aggregator, "work", JSTACK_END_TRUNCATED, 3);
	aggregator_count_lost(
		&aggregator, EVENT_PERF,
		&(struct jstack_lost){ .dropped = 7, .skipped = 774 }, 1);
	aggregator_count_missed(&aggregator, EVENT_PERF, 30);
	recorded = aggregator_rotate(
		&aggregator, &(struct jstack_stats){ .disabled_ns = 5000000000,
						     .unsampled_cpus = 8 });
	profile_free(aggregator.profile);
	assert_line(recorded, expected);
	assert_warns(recorded, "9.00% of stacks are marked [gap:frozen]");
	assert_warns(recorded, "6.00% of stacks have an [unknown] frame");
	assert_warns(recorded, "23.08% of wall-clock ticks were missed");
	assert_warns(recorded, "cannot be counted on 8 CPUs");

	assert_true(output_write(output, recorded, NULL));
	stored = input_read(options.file, NULL);
	assert_line(stored, expected);
	before = warnings_of(recorded);
	after = warnings_of(stored);
	assert_string_equal(before, after);
}

static void each_profile_of_a_loop_has_its_own_losses(void **state)
{
	struct jstack_stats stats = { .disabled_ns = 2000000000 };
	struct aggregator aggregator = open_aggregator();
	g_autoptr(profile_t) second = NULL, third = NULL;

	aggregator_count_missed(&aggregator, EVENT_PERF, 1);
	profile_free(aggregator_rotate(&aggregator, &stats));
	stats.disabled_ns += 500000000;
	second = aggregator_rotate(&aggregator, &stats);
	count(&aggregator, "work", JSTACK_END_ROOT, 2);
	third = aggregator_rotate(&aggregator, &stats);
	profile_free(aggregator.profile);
	assert_line(
		second,
		"0 samples, 0.00% whole, 0 dropped, switched off for 500 ms");
	assert_line(third, "2 samples, 100.00% whole, 0 dropped");
}

static void allocations_tell_of_backoffs_and_failed_probes(void **state)
{
	struct record_options options = { .order = { EVENT_ALLOC },
					  .nr_events = 1 };
	struct output_options file = { .file = "alloc.jfr" };
	struct jstack_stats stats = { .backoff_ns = 2000000000 };
	g_autoptr(output_t) output = output_open(&file, NULL);
	g_autoptr(profile_t) second = NULL, stored = NULL;
	struct aggregator aggregator;

	options.events[EVENT_ALLOC] = event_named("alloc", NULL);
	aggregator_open(&aggregator, &options, output_format(output));
	profile_free(aggregator_rotate(&aggregator, &stats));
	stats.backoff_ns += 500000000;
	stats.failed_probes = 1;
	second = aggregator_rotate(&aggregator, &stats);
	profile_free(aggregator.profile);

	assert_true(output_write(output, second, NULL));
	stored = input_read(file.file, NULL);
	assert_warns(stored, "switched off for 500 ms");
	assert_warns(stored, "a probe could not be set again");
}

static void assert_verdict(uint32_t end, uint64_t percent, const char *start)
{
	g_autoptr(GString) report = g_string_new(NULL);
	struct checkup checkup = { .report = report };
	struct aggregator aggregator = open_aggregator();
	g_autoptr(profile_t) profile = aggregator.profile;
	struct quality quality;

	count(&aggregator, "work", JSTACK_END_ROOT, 100 - percent);
	count(&aggregator, "work", end, percent);
	quality = quality_of(profile);
	check_quality(&checkup, "profile", &quality);
	assert_true(g_str_has_prefix(report->str, start));
	assert_int_equal(!strstr(report->str, "Remedy"), !strcmp(start, "ok"));
}

static void the_doctor_fails_a_profile_whose_walks_break(void **state)
{
	assert_verdict(JSTACK_END_MEMORY, 5, "ok");
	assert_verdict(JSTACK_END_MEMORY, 6, "note");
	assert_verdict(JSTACK_END_MEMORY, 50, "FAIL");
	assert_verdict(JSTACK_END_TRUNCATED, 100, "note");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_end_and_gap_has_a_remedy),
		scratch_dir_test(a_file_says_what_its_recording_did),
		cmocka_unit_test(each_profile_of_a_loop_has_its_own_losses),
		scratch_dir_test(
			allocations_tell_of_backoffs_and_failed_probes),
		cmocka_unit_test(the_doctor_fails_a_profile_whose_walks_break),
	};

	return cmocka_run_group_tests_name("quality", tests, NULL, NULL);
}
