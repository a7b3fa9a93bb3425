/* SPDX-License-Identifier: GPL-2.0 */
/* The table of formats: what each is called and can hold, its writer and its reader. */
#ifndef KJSTACK_FORMATS_FORMAT_H
#define KJSTACK_FORMATS_FORMAT_H

#include <stdio.h>

#include "formats/options.h"
#include "profile/profile.h"
#include "util/error.h"

struct chunk;
struct source;
struct view;

/* How a format tells an interpreted frame from a compiled or inlined one. */
enum kind_style {
	KINDS_BY_SUFFIX,
	KINDS_BY_COLOUR,
	KINDS_INLINED_APART, /* and that only where inlining is approximate */
};

struct format {
	const char *names[3]; /* for -o; both lists end with NULL */
	const char *extensions[4];

	/*
	 * A format has one of these. It draws a view, as text; or it stores the
	 * profile in binary, with every thread and line whatever the options; or
	 * it does that bit by bit, by moving the times so far into a chunk. The
	 * caller checks the stream for errors.
	 */
	void (*draw)(FILE *stream, const struct view *view);
	void (*store)(FILE *stream, struct profile *profile,
		      const struct output_options *options);
	bool (*extend)(struct chunk *chunk, struct profile *first,
		       const struct output_options *options, bool end,
		       GError **error);

	/* NULL if it cannot be read back. @read fills an empty profile. */
	bool (*recognises)(const uint8_t *head, size_t size);
	bool (*read)(struct profile *profile, struct source *source,
		     GError **error);
	bool (*span)(struct source *source, int64_t *start_us, int64_t *end_us);

	enum kind_style kinds;
	bool joins_frames; /* with ';', which a name then cannot hold */
	bool has_times;
	bool has_events; /* several, and so a whole chain of profiles */
	bool shows_quality;
	bool for_terminal;
};

/* Ends with an entry that has no name. The first is the default. */
extern const struct format formats[];

/* By -o, or else by the extension of -f. */
const struct format *format_choose(const struct output_options *options,
				   GError **error);

#endif
