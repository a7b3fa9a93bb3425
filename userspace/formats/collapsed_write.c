// SPDX-License-Identifier: GPL-2.0
/* A line for each stack: its frames from the root, then each side's count. */
#include "formats/caption.h"
#include "formats/writers.h"

/* A frame of the last line, and where it ends there. */
struct written {
	uint32_t id;
	size_t end;
};

/* The rows are sorted, so a line begins much as the last one did. */
static void respell(GString *line, GArray *last, const struct view *view,
		    const GArray *frames)
{
	const uint32_t *root =
		&g_array_index(frames, uint32_t, frames->len - 1);
	guint i = 0, shared = MIN(last->len, frames->len);
	struct written *written =
		(struct written *)g_array_set_size(last, frames->len)->data;

	while (i < shared && written[i].id == *(root - i))
		i++;
	g_string_truncate(line, i ? written[i - 1].end : 0);
	for (; i < frames->len; i++) {
		if (i)
			g_string_append_c(line, ';');
		g_string_append(line, view_name(view, *(root - i)));
		written[i] = (struct written){ *(root - i), line->len };
	}
}

void collapsed_write(FILE *stream, const struct view *view)
{
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GArray) last =
		g_array_new(FALSE, FALSE, sizeof(struct written));
	g_autoptr(GString) line = g_string_new(NULL);

	for (guint index = 0; index < view->rows->len; index++) {
		const struct view_row *row = view_row(view, index);

		profile_symbols_of(view->frames, row->stack, frames);
		respell(line, last, view, frames);
		fwrite_unlocked(line->str, 1, line->len, stream);
		for (unsigned int side = 0; side < view->n_sides; side++) {
			fputc_unlocked(' ', stream);
			fputs_unlocked(
				amount_of_samples(row->samples[side]).text,
				stream);
		}
		fputc_unlocked('\n', stream);
	}
}
