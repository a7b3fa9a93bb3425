// SPDX-License-Identifier: GPL-2.0
/* What only a recording reaches: rotation, hooks and names from a live target. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* cmocka has a macro by the name of the reader's fail(). */
#undef fail

#include "formats/direct.h"
#include "formats/input.h"
#include "formats/output.h"
#include "tests/unit/support/scratch_dir.h"
#include "util/text.h"

#define START 1700000000 /* 2023-11-14 22:13:20 UTC */

static void assert_files(const char *expected)
{
	g_autofree char *listing = NULL;

	assert_true(g_spawn_command_line_sync("env LC_ALL=C ls -Amw0", &listing,
					      NULL, NULL, NULL));
	assert_string_equal(g_strchomp(listing), expected);
}

static void assert_content(const char *path, const char *expected)
{
	g_autofree char *content = NULL;

	assert_true(g_file_get_contents(path, &content, NULL, NULL));
	assert_string_equal(content, expected);
}

static struct profile *one_frame(const struct symbol *symbol,
				 const char *thread)
{
	struct profile *profile = profile_new();
	struct origin origin = {
		.pid = 7, .tid = 8, .process = "java", .thread = thread
	};
	uint32_t id = profile_symbol(profile, symbol);

	profile_count(profile,
		      profile_stack(profile, profile_origin(profile, &origin),
				    &id, 1),
		      2);
	return profile;
}

static bool write_at(struct output *output, int64_t seconds, GError **error)
{
	g_autoptr(profile_t) profile =
		one_frame(&(struct symbol){ .name = "work" }, "main");

	assert_non_null(output);
	profile_info(profile)->start_us = (START + seconds) * G_USEC_PER_SEC;
	profile_info(profile)->duration_us = 60 * G_TIME_SPAN_SECOND;
	return output_write(output, profile, error);
}

static void assert_collapsed(struct profile *profile,
			     struct output_options options,
			     const char *expected)
{
	g_autoptr(output_t) output = NULL;

	options.file = "out.collapsed";
	output = output_open(&options, NULL);
	assert_true(output && output_write(output, profile, NULL));
	assert_content(options.file, expected);
}

static void frames_are_spelt_as_asked(void **state)
{
	struct symbol symbol = { "a/b/C.run", "C.java", "(La/D;)V",
				 12,	      0,	SYMBOL_C1 };
	g_autoptr(profile_t) profile = one_frame(&symbol, "C2 Worker#13");

	assert_collapsed(profile, (struct output_options){ 0 },
			 "a/b/C.run 2\n");
	assert_collapsed(profile, (struct output_options){ .bci = true },
			 "a/b/C.run@0 2\n");
	assert_collapsed(profile,
			 (struct output_options){ .simple = true,
						  .signatures = true,
						  .lines = true,
						  .annotate = true },
			 "C.run(La/D|)V:12_[1] 2\n");
	assert_collapsed(profile,
			 (struct output_options){ .threads = true,
						  .processes = true },
			 "[java pid=7];[C2 Worker#13 tid=8];a/b/C.run 2\n");
	assert_collapsed(profile,
			 (struct output_options){ .group_threads = true },
			 "[C2 Worker#];a/b/C.run 2\n");
}

static void hostile_names_stay_one_frame(void **state)
{
	static const char expected[] =
		"[t\\x3b\\x0d 1 tid=8];a\\x3bb\\x0a\\x1b[2J<日😀 2\n";
	struct symbol symbol = { .name = "a;b\n\033[2J<日😀",
				 .kind = SYMBOL_COMPILED };
	g_autoptr(profile_t) profile = one_frame(&symbol, "t;\r 1"),
			     again = NULL;
	struct output_options options = { .file = "out.pb.gz",
					  .threads = true };
	g_autoptr(output_t) output = output_open(&options, NULL);

	assert_collapsed(profile, options, expected);
	assert_true(output_write(output, profile, NULL));
	again = input_read(options.file, NULL);
	assert_non_null(again);
	assert_collapsed(again, options, expected);
}

static void terminal_text_is_valid_and_inert(void **state)
{
	static const char raw[] = { 'a',    '\xff', '\xc2', '\x9b', '\xe2',
				    '\x80', '\xae', '\x7f', 0 };
	g_autofree char *text = text_for_terminal(raw);

	assert_string_equal(text, "a\ufffd\\x9b\\u202e\\x7f");
}

static void keep_deletes_only_the_oldest_of_its_own(void **state)
{
	struct output_options options = { .file = "p.%p-%t.txt",
					  .keep = 2,
					  .pid = 7 };
	const char *others
		[] = { "p.7-notes.txt", "p.8-20200101-000000.txt",
		       "px7-20200101-000000.txt", "p.7-20200101-000100.txt.gz",
		       "p.7-20200101-000000.txt" /* from an earlier run */ };
	g_autoptr(output_t) output = output_open(&options, NULL);

	assert_files("");
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		assert_true(g_file_set_contents(others[i], "", 0, NULL));
	for (int64_t minute = 0; minute < 3; minute++)
		assert_true(write_at(output, 60 * minute, NULL));
	assert_files(
		"p.7-20231114-221420.txt, p.7-20231114-221520.txt, p.7-notes.txt, "
		"p.8-20200101-000000.txt, px7-20200101-000000.txt");
}

static void one_second_twice_costs_no_file(void **state)
{
	struct output_options options = { .file = "%t" };
	g_autoptr(output_t) output = output_open(&options, NULL);

	assert_true(write_at(output, 0, NULL));
	assert_true(write_at(output, 0, NULL));
	assert_files("20231114-221320, 20231114-221321");
}

static void sequence_numbers_wrap(void **state)
{
	struct output_options options = { .file = "%{TZ}%%-%n{2}" };
	g_autoptr(output_t) output = output_open(&options, NULL);

	for (int i = 0; i < 3; i++)
		assert_true(write_at(output, 0, NULL));
	assert_files("UTC%-0, UTC%-1");
}

static void a_failed_write_keeps_the_old_file_and_is_survived(void **state)
{
	struct output_options options = { .file = "p.collapsed" };
	g_autoptr(output_t) output = output_open(&options, NULL);
	g_autoptr(GError) error = NULL;
	struct rlimit usual;
	bool written;

	assert_true(g_file_set_contents(options.file, "old 1\n", -1, NULL));
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 3, usual.rlim_max });
	written = write_at(output, 0, &error);
	setrlimit(RLIMIT_FSIZE, &usual);

	assert_false(written);
	assert_non_null(strstr(error->message, "p.collapsed: File too large"));
	assert_files("p.collapsed");
	assert_content(options.file, "old 1\n");
	assert_true(write_at(output, 0, NULL));
	assert_content(options.file, "work 2\n");
}

/* Its text, which fills the buffer for direct writes a few times, is @expected. */
static struct profile *large_profile(GString *expected)
{
	struct profile *profile = profile_new();
	uint32_t origin = profile_origin(profile, &(struct origin){ 0 });

	for (uint32_t i = 1; expected->len < 7 * DIRECT_BUFFER_BYTES / 2; i++) {
		g_autofree char *name = g_strdup_printf("f%0700u", i);
		uint32_t id = profile_symbol(profile,
					     &(struct symbol){ .name = name });
		uint64_t count = (uint64_t)i * i * i;

		profile_count(profile, profile_stack(profile, origin, &id, 1),
			      (double)count);
		g_string_append_printf(expected, "%s %" G_GUINT64_FORMAT "\n",
				       name, count);
	}
	return profile;
}

static void a_large_file_is_whole_or_absent(void **state)
{
	struct output_options options = { .file = "p.collapsed" };
	g_autoptr(output_t) output = output_open(&options, NULL);
	g_autoptr(GString) expected = g_string_new(NULL);
	g_autoptr(profile_t) profile = large_profile(expected);
	struct rlimit usual;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	/* A direct write that is cut to an odd length is refused. */
	for (int odd = 0; odd < 2; odd++) {
		rlim_t limit = 3 * DIRECT_BUFFER_BYTES / 2 + odd;
		g_autoptr(GError) error = NULL;
		bool written;

		setrlimit(RLIMIT_FSIZE,
			  &(struct rlimit){ limit, usual.rlim_max });
		written = output_write(output, profile, &error);
		setrlimit(RLIMIT_FSIZE, &usual);
		assert_false(written);
		assert_non_null(strstr(error->message, "File too large"));
		assert_files("");
	}
	assert_true(output_write(output, profile, NULL));
	assert_content(options.file, expected->str);
}

/* The hook cannot end before "go" exists, so a write that waited would hang. */
static void the_hook_runs_in_the_background(void **state)
{
	struct output_options options = {
		.file = "p 1.collapsed",
		.on_rotate = "bash -c 'until [ -e go ]; do sleep 0.01; done; "
			     "{ cat \"$0\"; echo $KJSTACK_START $KJSTACK_END; "
			     "grep SigBlk /proc/self/status; } >seen'",
	};
	struct output *output = output_open(&options, NULL);
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGTERM);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	assert_true(write_at(output, 0, NULL));
	sigprocmask(SIG_UNBLOCK, &blocked, NULL);
	assert_true(g_file_set_contents("go", "", 0, NULL));
	output_close(output);
	assert_content(
		"seen",
		"work 2\n1700000000 1700000060\nSigBlk:\t0000000000000000\n");
}

static void bad_options_are_refused_before_recording(void **state)
{
	static const struct {
		struct output_options options;
		const char *cause;
	} cases[] = {
		{ { .file = "missing/p.html" }, "No such file" },
		{ { .file = "." }, "Is a directory" },
		{ { .file = "" }, "empty" },
		{ { .file = "p.svg" }, "no .svg output" },
		{ { .format_name = "flat=0" }, "no output format 'flat=0'" },
		{ { .format_name = "" }, "no output format" },
		{ { .file = "%t/p" }, "not its directory" },
		{ { .file = "p", .keep = 1 }, "put %t in" },
		{ { .file = "%t", .keep = -1 }, "not -1" },
		{ { .keep = 1 }, "name them with -f" },
		{ { .file = "p", .on_rotate = "./missing" },
		  "not an executable" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(output_open(&cases[i].options, &error));
		assert_non_null(strstr(error->message, cases[i].cause));
	}
	assert_files("");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_dir_test(frames_are_spelt_as_asked),
		scratch_dir_test(hostile_names_stay_one_frame),
		scratch_dir_test(terminal_text_is_valid_and_inert),
		scratch_dir_test(keep_deletes_only_the_oldest_of_its_own),
		scratch_dir_test(one_second_twice_costs_no_file),
		scratch_dir_test(sequence_numbers_wrap),
		scratch_dir_test(
			a_failed_write_keeps_the_old_file_and_is_survived),
		scratch_dir_test(a_large_file_is_whole_or_absent),
		scratch_dir_test(the_hook_runs_in_the_background),
		scratch_dir_test(bad_options_are_refused_before_recording),
	};

	setenv("TZ", "UTC", 1);
	tzset();
	return cmocka_run_group_tests_name("output", tests, NULL, NULL);
}
