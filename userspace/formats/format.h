/* SPDX-License-Identifier: GPL-2.0 */
/* Which format the user means. */
#ifndef KJSTACK_FORMATS_FORMAT_H
#define KJSTACK_FORMATS_FORMAT_H

#include "formats/output.h"

struct format {
	enum output_format kind;
	unsigned int methods; /* rows of each ranking in a table */
	unsigned int traces;  /* whole stacks in a table */
};

bool format_choose(const struct output_options *options, struct format *format,
		   GError **error);

#endif
