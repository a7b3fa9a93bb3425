// SPDX-License-Identifier: GPL-2.0
/*
 * rotate PATTERN [FORMAT]: plays a recording, from standard input, through the
 * recorder's writer. Input that does not end in "file" is a recorder that was killed.
 * Times are nanoseconds since the epoch, and fields are parted by tabs.
 *
 *   sample TIME EVENT PID TID STATE COUNT WEIGHT FRAME...	innermost first
 *   pause TIME LENGTH TO_SAFEPOINT COUNT CAUSE
 *   drop COUNT
 *   start TIME | flush TIME | chunk TIME | file TIME
 *   limit BYTES	of any file, as on a full disk
 *
 * A frame is "KIND LINE NAME", or "KIND LINE NAME@FILE".
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "record/writer.h"

#define PERIOD_NS 10000000

static int64_t number(const char *text)
{
	return strtoll(text, NULL, 10);
}

static struct profile *begin(int64_t time_ns)
{
	struct profile *profile = profile_new();

	profile_keep_times(profile);
	profile_info(profile)->start_us = time_ns / 1000;
	profile_info(profile)->host = g_strdup("web-1");
	profile_info(profile)->period = PERIOD_NS;
	profile_info(profile)->period_is_time = true;
	return profile_of_event(profile, "cpu");
}

static uint32_t add_frame(struct profile *profile, char *text)
{
	struct symbol symbol = { .kind = strtol(text, &text, 10),
				 .bci = SYMBOL_NO_BCI };

	symbol.line = strtol(text, &text, 10);
	symbol.name = strsep(&text, "@") + 1;
	symbol.file = text;
	if (symbol_is_java(&symbol)) {
		symbol.descriptor = "(I)V";
		symbol.bci = 3;
	}
	return profile_symbol(profile, &symbol);
}

static void add_sample(struct profile *first, char **words)
{
	struct profile *profile = profile_of_event(first, words[2]);
	struct profile_info *info = profile_info(profile);
	g_autofree char *thread = g_strconcat("worker-", words[4], NULL);
	struct origin origin = { number(words[3]), number(words[4]),
				 "java",	   thread,
				 "shop",	   *words[5] ? words[5] : NULL,
				 "shop.jar" };
	g_autofree uint32_t *ids = g_new(uint32_t, g_strv_length(words));
	struct sample sample = { number(words[1]), 0, (double)number(words[6]),
				 number(words[7]) };
	size_t depth = 0;

	info->period = PERIOD_NS;
	info->period_is_time = !g_str_equal(info->event, "alloc");
	if (sample.weight)
		info->weight_unit = info->period_is_time ? WEIGHT_NS :
							   WEIGHT_BYTES;
	for (words += 8; *words; words++)
		ids[depth++] = add_frame(profile, *words);
	sample.stack = profile_stack(profile, profile_origin(profile, &origin),
				     ids, depth);
	profile_add(profile, &sample);
}

/* Returns the profile that is open afterwards. */
static struct profile *write_until(struct writer *writer, struct profile *open,
				   const char *how, int64_t time_ns)
{
	for (struct profile *each = open; each; each = profile_next(each))
		profile_info(each)->duration_us =
			time_ns / 1000 - profile_info(each)->start_us;
	if (g_str_equal(how, "file"))
		writer_end_file(writer, open);
	else if (g_str_equal(how, "chunk") || writer_flush(writer, open))
		writer_end_chunk(writer, open);
	else
		return open;
	return begin(time_ns);
}

static struct profile *play(struct writer *writer, struct profile *open,
			    char **words)
{
	if (g_str_equal(*words, "start"))
		return begin(number(words[1]));
	if (g_str_equal(*words, "sample"))
		add_sample(open, words);
	else if (g_str_equal(*words, "pause"))
		profile_add_pause(open,
				  &(struct pause){ number(words[1]),
						   number(words[2]),
						   number(words[3]), words[5],
						   7, number(words[4]) });
	else if (g_str_equal(*words, "drop"))
		profile_info(open)->absent.dropped += (double)number(words[1]);
	else if (g_str_equal(*words, "limit"))
		setrlimit(RLIMIT_FSIZE,
			  &(struct rlimit){ number(words[1]), RLIM_INFINITY });
	else
		return write_until(writer, open, *words, number(words[1]));
	return open;
}

int main(int argc, char **argv)
{
	struct output_options options = { .file = argv[1],
					  .format_name = argv[2] };
	struct writer writer = { .output = output_open(&options, NULL) };
	struct profile *open = NULL;
	char *line = NULL;
	size_t size;

	signal(SIGXFSZ, SIG_IGN);
	while (writer.output && getline(&line, &size, stdin) > 0) {
		g_auto(GStrv) words = g_strsplit(g_strchomp(line), "\t", 0);

		open = play(&writer, open, words);
		writer_wait(&writer);
	}
	return writer.output ? EXIT_SUCCESS : EXIT_FAILURE;
}
