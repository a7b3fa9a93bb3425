// SPDX-License-Identifier: GPL-2.0
/* Any file that reads must draw in every format, as valid and inert text. */
#include <stdlib.h>

#include "formats/input.h"
#include "formats/view.h"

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
		draw(profile, &formats[i], &options);
	return 0;
}
