/* SPDX-License-Identifier: GPL-2.0 */
/* Which stacks -I and -X let through, and which of them are whole. */
#ifndef KJSTACK_OUTPUT_FILTER_H
#define KJSTACK_OUTPUT_FILTER_H

#include "output/output.h"

/* What is true of a frame, and so of any stack that holds it. */
enum trait {
	TRAIT_INCLUDED = 1 << 0,
	TRAIT_EXCLUDED = 1 << 1,
	TRAIT_PARTIAL = 1 << 2, /* broken, truncated or past the memory limit */
	TRAIT_STARTING = 1 << 3, /* taken before its JVM could be described */
};

/* An array, to be freed, with the traits of each stack. */
uint8_t *filter_traits(const struct profile *profile,
		       const struct output_options *options);

static inline bool filter_passes(uint8_t traits)
{
	return (traits & (TRAIT_INCLUDED | TRAIT_EXCLUDED)) == TRAIT_INCLUDED;
}

#endif
