// SPDX-License-Identifier: GPL-2.0
/* Any file that reads must draw in every format, as valid and inert text. */
#include <stdlib.h>

#include "formats/input.h"
#include "formats/view.h"
#include "tests/unit/support/random_recording.h"

/* JFR has an event for each sample. */
#define MAX_JFR_SAMPLES 1000

static void draw(struct profile *profile, const struct format *format,
		 const struct output_options *options)
{
	struct view *view = view_new(NULL, profile, format, options);
	char *text = NULL;
	size_t size = 0, lines = 0;
	FILE *stream = open_memstream(&text, &size);

	if (format->draw)
		format->draw(stream, view);
	else
		format->store(stream, profile, options);
	fclose(stream);

	if (format->draw)
		g_assert(g_utf8_validate_len(text, size, NULL) &&
			 !strpbrk(text, "\033\r"));
	if (format->joins_frames) {
		for (size_t i = 0; i < size; i++)
			lines += text[i] == '\n';
		g_assert(lines == view->rows->len);
	}
	free(text);
	view_free(view);
}

static void read_back_as_jfr(struct profile *first)
{
	g_autoptr(GByteArray) file = NULL;
	g_autoptr(profile_t) copy = NULL;

	for (struct profile *p = first; p; p = profile_next(p))
		if (quality_of(p).samples > MAX_JFR_SAMPLES)
			return;
	file = recording_as_jfr(first);
	copy = input_parse(file->data, file->len, NULL);
	g_assert(copy);
	g_assert(quality_of(first).damaged || !quality_of(copy).damaged);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct output_options options = {
		.processes = size & 1,
		.threads = size & 2,
		.group_threads = size & 4,
		.simple = size & 8,
		.signatures = size & 16,
		.libraries = size & 32,
		.annotate = true,
		.states = true,
		.lines = true,
		.format_name = "flat=5,traces=5",
	};
	g_autoptr(GError) error = NULL;
	g_autoptr(profile_t) profile = input_parse(data, size, &error);

	g_assert(!profile != !error);
	for (size_t i = 0; profile && *formats[i].names; i++)
		if (!formats[i].extend)
			draw(profile, &formats[i], &options);
	if (profile)
		read_back_as_jfr(profile);
	return 0;
}
