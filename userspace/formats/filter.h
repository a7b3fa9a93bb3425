/* SPDX-License-Identifier: GPL-2.0 */
/* Which stacks -I and -X let through. */
#ifndef KJSTACK_FORMATS_FILTER_H
#define KJSTACK_FORMATS_FILTER_H

#include "formats/options.h"
#include "profile/profile.h"

/* An array, to be freed, that is true for each stack that is left out. */
bool *filter_rejects(const struct profile *profile,
		     const struct output_options *options);
bool filter_keeps_any(const struct profile *profile,
		      const struct output_options *options);
/* If they let no stack of @profile through, says why on standard error. */
void filter_explain(const struct profile *profile,
		    const struct output_options *options);

#endif
