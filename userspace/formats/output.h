/* SPDX-License-Identifier: GPL-2.0 */
/* Writes profiles, in the format and to the place that the user asked for. */
#ifndef KJSTACK_FORMATS_OUTPUT_H
#define KJSTACK_FORMATS_OUTPUT_H

#include "formats/format.h"

typedef struct output output_t; /* for g_autoptr() */

/*
 * Finds a bad format or an unwritable place now, and leaves no file. Copies
 * @options, but borrows their strings.
 */
struct output *output_open(const struct output_options *options,
			   GError **error);
const struct format *output_format(const struct output *output);
/* Fails if writing would replace one of @inputs, a list that ends with NULL. */
bool output_spares(const struct output *output, char *const *inputs,
		   GError **error);

/*
 * Writes one whole file or none, then applies --keep and starts --on-rotate.
 * It may run on any one thread, and be called again after a failure.
 */
bool output_write(struct output *output, struct profile *profile,
		  GError **error);
bool output_write_diff(struct output *output, struct profile *before,
		       struct profile *after, GError **error);
/* True if only one gives its interval. That diff is normalised unasked. */
bool output_compares_shares(struct profile *before, struct profile *after);

/*
 * A format that can extend a file takes a profile while it is still recorded.
 * output_take() only encodes its new samples; output_flush() writes them, and may
 * run on another thread. The profile must end in output_write(), or else in
 * output_end_chunk(), after which the same file takes another.
 */
void output_take(struct output *output, struct profile *profile);
bool output_flush(struct output *output, GError **error);
bool output_chunk_is_full(const struct output *output);
bool output_end_chunk(struct output *output, struct profile *profile,
		      GError **error);

/* The file last written, or NULL for standard output. */
const char *output_path(const struct output *output);

/* Waits for the programs that --on-rotate started. */
void output_close(struct output *output);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(output_t, output_close)

#endif
