/* SPDX-License-Identifier: GPL-2.0 */
/* One writer for each format. The caller checks the stream for errors. */
#ifndef KJSTACK_FORMATS_WRITERS_H
#define KJSTACK_FORMATS_WRITERS_H

#include <stdio.h>

#include "formats/format.h"
#include "formats/view.h"

void collapsed_write(FILE *stream, const struct view *view);
void table_write(FILE *stream, const struct view *view,
		 const struct format *format);
void flamegraph_write(FILE *stream, const struct view *view);
void pprof_write(FILE *stream, struct profile *profile,
		 const struct output_options *options);

#endif
