/* SPDX-License-Identifier: GPL-2.0 */
/* One writer for each format. */
#ifndef KJSTACK_FORMATS_WRITERS_H
#define KJSTACK_FORMATS_WRITERS_H

#include "formats/view.h"

void collapsed_write(FILE *stream, const struct view *view);
void table_write(FILE *stream, const struct view *view);
void flamegraph_write(FILE *stream, const struct view *view);
void pprof_write(FILE *stream, struct profile *profile,
		 const struct output_options *options);
bool jfr_extend(struct chunk *chunk, struct profile *first,
		const struct output_options *options, bool end, GError **error);

struct table_size {
	unsigned int methods; /* rows of each ranking */
	unsigned int traces;  /* whole stacks */
};

/* Reads what -o may ask of a table, such as "flat=10,traces". */
bool table_parse_size(const char *name, struct table_size *size);
void otlp_write(FILE *stream, struct profile *profile,
		const struct output_options *options);

#endif
