/* SPDX-License-Identifier: GPL-2.0 */
/* How the options spell a frame. The results are to be freed. */
#ifndef KJSTACK_FORMATS_LABEL_H
#define KJSTACK_FORMATS_LABEL_H

#include "formats/options.h"
#include "profile/profile.h"

/* With -s, -g, -l, --lines and --bci applied, but with no suffix. */
char *label_symbol(const struct symbol *symbol,
		   const struct output_options *options);
/* "_[k]" for the kernel; with @annotate, "_[j]" and the like; else "". */
const char *label_suffix(enum symbol_kind kind, bool annotate);

enum origin_part {
	PART_PROCESS,
	PART_CONTAINER,
	PART_THREAD,
	PART_STATE,
	ORIGIN_PARTS
};

/* What the process goes by: its main class, if processes are grouped. Not a copy. */
const char *label_process(const struct origin *origin,
			  const struct output_options *options);
/* NULL if that part is not known, or is not to be a frame. */
char *label_origin(const struct origin *origin, enum origin_part part,
		   const struct output_options *options);

#endif
