/* SPDX-License-Identifier: GPL-2.0 */
/* A profile, or two to compare, with the options applied: ready to print. */
#ifndef KJSTACK_FORMATS_VIEW_H
#define KJSTACK_FORMATS_VIEW_H

#include "formats/format.h"

#define VIEW_MAX_SIDES 2

struct view_side {
	const struct profile *profile;
	const struct profile_info *info;
	double scale; /* from its samples to those of the last side */
	double samples; /* that passed the filters; not scaled, nor are the rest */
	double filtered_out;
	double amount; /* the sum of its rows, not scaled: @samples, but for --total */
	/* Before the filters: a broken stack may lack the frame that they seek. */
	struct quality quality;
};

/* One distinct stack. */
struct view_row {
	uint32_t stack;
	double samples[VIEW_MAX_SIDES]; /* scaled */
};

/* As struct sample. Its @amount is in the unit of the rows. */
struct view_sample {
	int64_t time_ns;
	uint32_t row;
	float amount;
	uint32_t ticks; /* over which that is spread, a period apart; at least 1 */
};

struct view {
	const struct format *format;
	const struct output_options *options;
	/* Its symbols' names are final and escaped, and their ids alphabetical. */
	struct profile *frames;
	GArray *rows; /* in alphabetical order from the root, callers first */
	GArray *timeline; /* by time; NULL in a diff, and where times are not shown or known */
	struct view_side sides[VIEW_MAX_SIDES];
	unsigned int n_sides;
	uint64_t sample_ns; /* what 1 in a row stands for; 0: not a known time */
	bool in_bytes;	    /* the rows count bytes */
	bool approximate;   /* its inlining */
};

/* Borrows all it is given. @before is NULL, except in a diff. */
struct view *view_new(struct profile *before, struct profile *profile,
		      const struct format *format,
		      const struct output_options *options);
void view_free(struct view *view);

static inline const struct view_row *view_row(const struct view *view,
					      size_t index)
{
	return &g_array_index(view->rows, struct view_row, index);
}

static inline const char *view_name(const struct view *view, uint32_t frame)
{
	return profile_symbol_at(view->frames, frame)->name;
}

#endif
