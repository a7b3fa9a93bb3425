// SPDX-License-Identifier: GPL-2.0
/* A line for each stack: its frames from the root, then each side's count. */
#include "formats/caption.h"
#include "formats/writers.h"

struct speller {
	const struct view *view;
	const struct call *calls;
	GString *line;	/* each frame is followed by ';' */
	size_t *ends;	/* by call, in @line; 0: it has been in no line */
	uint32_t *path; /* room for the calls of any stack */
};

/* The rows are sorted, so any caller that has been spelt is still in the line. */
static void respell(struct speller *speller, uint32_t call)
{
	size_t depth = 0;

	for (; call && !speller->ends[call]; call = speller->calls[call].caller)
		speller->path[depth++] = call;
	g_string_truncate(speller->line, speller->ends[call]);
	while (depth--) {
		call = speller->path[depth];
		g_string_append(speller->line,
				view_name(speller->view,
					  speller->calls[call].symbol));
		g_string_append_c(speller->line, ';');
		speller->ends[call] = speller->line->len;
	}
}

void collapsed_write(FILE *stream, const struct view *view)
{
	uint32_t n_calls = profile_n_calls(view->frames);
	g_autoptr(GString) line = g_string_new(NULL);
	g_autofree size_t *ends = g_new0(size_t, n_calls);
	g_autofree uint32_t *path = g_new(uint32_t, n_calls);
	struct speller speller = { view, profile_calls(view->frames), line,
				   ends, path };

	for (guint index = 0; index < view->rows->len; index++) {
		const struct view_row *row = view_row(view, index);

		respell(&speller, profile_call_of(view->frames, row->stack));
		fwrite_unlocked(line->str, 1, line->len - 1, stream);
		for (unsigned int side = 0; side < view->n_sides; side++) {
			fputc_unlocked(' ', stream);
			fputs_unlocked(
				amount_of_samples(row->samples[side]).text,
				stream);
		}
		fputc_unlocked('\n', stream);
	}
}
