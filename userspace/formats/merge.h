/* SPDX-License-Identifier: GPL-2.0 */
/* Adds stored profiles up. */
#ifndef KJSTACK_FORMATS_MERGE_H
#define KJSTACK_FORMATS_MERGE_H

#include "formats/input.h"

/* Fails if the two measure different things, such as CPU time and cycles. */
bool merge_check(const struct profile_info *a, const struct profile_info *b,
		 GError **error);

/*
 * The sum of the files in @paths, which ends with NULL. Where their intervals
 * differ, samples are weighed, in units of the first known interval.
 */
struct profile *merge_files(char *const *paths, GError **error);

#endif
