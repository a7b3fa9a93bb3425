// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#undef fail

#include "commands/commands.h"
#include "commands/decode.h"
#include "uapi/jstack.h"

/* Records of a real default session. Later releases must still read them. */
#define STORED "tests/unit/data/stream-v1"

struct stream {
	struct jstack_stream header;
	struct jstack_sample sample;
	struct jstack_frame frames[3];
	struct jstack_lost lost;
};

#define HEADER_TEXT \
	"stream abi=1 arch=x86_64 event=0:0x2 period=500000 max_depth=64\n"
#define SAMPLE_TEXT                                              \
	"sample time=3.000000007 cpu=1 pid=10 tid=11 own_tid=2 " \
	"cookie=5 generation=6 end=truncated comm=main\n"        \
	"  compiled    0x1000 compile_id=42 interrupted\n"       \
	"  gap         frozen\n"                                 \
	"  interpreted 0x2000 id=0xbeef0009 bci=17\n"
#define LOST_TEXT "lost cpu=1 dropped=8 skipped=9\n"

static const struct stream sound = {
	.header = { .record = { sizeof(sound.header), JSTACK_RECORD_STREAM, 0 },
		    .magic = JSTACK_STREAM_MAGIC,
		    .abi_version = 1,
		    .arch = JSTACK_ARCH_X86_64,
		    .max_depth = 64,
		    .event_config = 2,
		    .period = 500000 },
	.sample = { .record = { sizeof(sound.sample) + sizeof(sound.frames),
				JSTACK_RECORD_SAMPLE, 0 },
		    .time_ns = 3000000007,
		    .cookie = 5,
		    .generation = 6,
		    .cpu = 1,
		    .pid = 10,
		    .tid = 11,
		    .own_tid = 2,
		    .nr_frames = 3,
		    .frames_offset = sizeof(sound.sample),
		    .end = JSTACK_END_TRUNCATED,
		    .comm = "main" },
	.frames = { { 0x1000, 42, 0, JSTACK_FRAME_COMPILED,
		      JSTACK_FRAME_INTERRUPTED },
		    { 0, JSTACK_GAP_FROZEN, 0, JSTACK_FRAME_GAP, 0 },
		    { 0x2000, 0xbeef0009, 17, JSTACK_FRAME_INTERPRETED, 0 } },
	.lost = { { sizeof(sound.lost), JSTACK_RECORD_LOST, 0 }, 8, 9, 1 },
};

/* What is printed, and then "error: MESSAGE" if it fails. */
static char *decode(const void *bytes, size_t size)
{
	g_autoptr(GError) error = NULL;
	FILE *in = fmemopen((void *)bytes, size, "r");
	size_t length;
	char *text;
	FILE *out = open_memstream(&text, &length);

	if (!decode_stream(in, out, &error))
		fprintf(out, "error: %s", error->message);
	fclose(in);
	fclose(out);
	return text;
}

static void assert_prints(const void *bytes, size_t size, const char *part)
{
	g_autofree char *text = decode(bytes, size);

	if (!strstr(text, part))
		assert_string_equal(text, part); /* fails, and shows both */
}

#define ASSERT_PRINTS_AFTER(change, part)             \
	do {                                          \
		struct stream it = sound;             \
                                                      \
		change;                               \
		assert_prints(&it, sizeof(it), part); \
	} while (0)

static void the_stored_stream(void **state)
{
	g_autofree char *bytes = NULL, *expected = NULL, *text = NULL;
	size_t size;

	assert_true(g_file_get_contents(STORED ".bin", &bytes, &size, NULL));
	assert_true(g_file_get_contents(STORED ".txt", &expected, NULL, NULL));
	text = decode(bytes, size);
	assert_string_equal(text, expected);
}

static void streams_may_be_joined(void **state)
{
	const struct stream two[] = { sound, sound };
	g_autofree char *text = decode(two, sizeof(two));

	assert_string_equal(text, HEADER_TEXT SAMPLE_TEXT LOST_TEXT HEADER_TEXT
					  SAMPLE_TEXT LOST_TEXT);
}

static void a_stream_may_be_cut_anywhere(void **state)
{
	for (size_t size = 0; size < sizeof(sound); size++) {
		g_autofree char *text = decode(&sound, size);
		bool between = size == offsetof(struct stream, sample) ||
			       size == offsetof(struct stream, lost);

		if (size < sizeof(sound.header)) {
			assert_true(g_str_has_prefix(text, "error: "));
			continue;
		}
		assert_null(strstr(text, "error"));
		assert_int_equal(!strstr(text, "incomplete"), between);
		assert_int_equal(!strstr(text, SAMPLE_TEXT),
				 size < offsetof(struct stream, lost));
	}
}

static void what_is_new_is_skipped(void **state)
{
	ASSERT_PRINTS_AFTER(it.sample.record.type = 99,
			    "unknown type=99 size=120\n" LOST_TEXT);
	ASSERT_PRINTS_AFTER(it.sample.end = 999, "end=unknown");
	ASSERT_PRINTS_AFTER(it.frames[0].kind = 200, "  unknown     0x1000");
	/* A longer header before the frames, and a section after them. */
	ASSERT_PRINTS_AFTER((it.sample.frames_offset += 16,
			     it.sample.nr_frames = 1),
			    "comm=main\n  gap         frozen\n" LOST_TEXT);
}

static void faults_are_named(void **state)
{
	const char *misfit = HEADER_TEXT "error: at byte 48: a sample does not";

	assert_prints("java/lang/Thread.run 12\n", 24, "not a jstack stream");
	ASSERT_PRINTS_AFTER(it.header.magic++, "not a jstack stream");
	ASSERT_PRINTS_AFTER(it.header.abi_version++, "use a newer kjstack");
	ASSERT_PRINTS_AFTER(it.sample.record.size = 0, "impossible size 0");
	ASSERT_PRINTS_AFTER(it.sample.record.size = 121, "impossible size");
	ASSERT_PRINTS_AFTER(it.sample.record.size = -8, "impossible size");
	ASSERT_PRINTS_AFTER(it.sample.record.size = 16, misfit);
	ASSERT_PRINTS_AFTER(it.sample.nr_frames = 4, misfit);
	ASSERT_PRINTS_AFTER(it.sample.nr_frames = 1 << 28, misfit);
	ASSERT_PRINTS_AFTER(it.sample.frames_offset = 8, misfit);
	ASSERT_PRINTS_AFTER(it.sample.frames_offset = 0xfff8, misfit);
	ASSERT_PRINTS_AFTER(it.lost.record.size = 8,
			    SAMPLE_TEXT "error: at byte 168: a count");
}

static void a_name_stays_text(void **state)
{
	ASSERT_PRINTS_AFTER(memcpy(it.sample.comm, "\033[2J\nlost cpu=0123",
				   16),
			    "comm=\\x1b[2J\\x0alost cpu=01\n");
}

static void a_full_disk_is_an_error(void **state)
{
	g_autoptr(GError) error = NULL;
	FILE *in = fmemopen((void *)&sound, sizeof(sound), "r");
	FILE *out = fopen("/dev/full", "w");

	assert_false(decode_stream(in, out, &error));
	assert_non_null(strstr(error->message, "No space left"));
	fclose(in);
	fclose(out);
}

static void assert_command_fails(char *argument, int status, const char *part)
{
	g_autoptr(GError) error = NULL;
	char *argv[] = { "decode", argument, NULL };

	assert_int_equal(command_decode(2, argv, &error), status);
	assert_non_null(strstr(error->message, part));
}

static void bad_arguments(void **state)
{
	assert_command_fails("--what", 2, "usage:");
	assert_command_fails("tests/none", 1, "tests/none: No such file");
	assert_command_fails("tests", 1, "tests: cannot read: Is a directory");
	assert_command_fails("/dev/null", 1, "there is no stream");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_stored_stream),
		cmocka_unit_test(streams_may_be_joined),
		cmocka_unit_test(a_stream_may_be_cut_anywhere),
		cmocka_unit_test(what_is_new_is_skipped),
		cmocka_unit_test(faults_are_named),
		cmocka_unit_test(a_name_stays_text),
		cmocka_unit_test(a_full_disk_is_an_error),
		cmocka_unit_test(bad_arguments),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
