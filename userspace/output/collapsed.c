// SPDX-License-Identifier: GPL-2.0
/* A line for each stack: its frames from the root, then each side's count. */
#include "output/caption.h"
#include "output/writers.h"

void collapsed_write(FILE *stream, const struct view *view)
{
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (guint index = 0; index < view->rows->len; index++) {
		const struct view_row *row = view_row(view, index);
		const uint32_t *ids =
			profile_symbols_of(view->frames, row->stack, frames);

		for (guint i = frames->len; i--;) {
			fputs_unlocked(view_name(view, ids[i]), stream);
			if (i)
				fputc_unlocked(';', stream);
		}
		for (unsigned int side = 0; side < view->n_sides; side++)
			fprintf(stream, " %s",
				amount_of_samples(row->samples[side]).text);
		fputc_unlocked('\n', stream);
	}
}
