// SPDX-License-Identifier: GPL-2.0
/* Any file that reads must draw in every format, as valid and inert text. */
#include <stdlib.h>

#include "formats/input.h"
#include "formats/writers.h"

static void draw(struct profile *profile, enum output_format kind,
		 const struct output_options *options)
{
	struct view *view = view_new(&profile, 1, false, kind, options);
	char *text = NULL;
	size_t size = 0, lines = 0;
	FILE *stream = open_memstream(&text, &size);

	if (kind == OUTPUT_COLLAPSED)
		collapsed_write(stream, view);
	else if (kind == OUTPUT_TABLE)
		table_write(stream, view, &(struct format){ kind, 5, 5 });
	else if (kind == OUTPUT_FLAMEGRAPH)
		flamegraph_write(stream, view);
	else
		pprof_write(stream, profile, options);
	fclose(stream);

	if (kind != OUTPUT_PPROF)
		g_assert(g_utf8_validate_len(text, size, NULL) &&
			 !strpbrk(text, "\033\r"));
	if (kind == OUTPUT_COLLAPSED) {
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
	};
	g_autoptr(GError) error = NULL;
	g_autoptr(profile_t) profile =
		input_parse(data, size, &(struct input_style){ 0 }, &error);

	g_assert(!profile != !error);
	for (enum output_format kind = 0; profile && kind <= OUTPUT_PPROF;
	     kind++)
		draw(profile, kind, &options);
	return 0;
}
