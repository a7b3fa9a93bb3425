/* SPDX-License-Identifier: GPL-2.0 */
/* Adds stored profiles up: all of them, or one event, span of time or thread state. */
#ifndef KJSTACK_FORMATS_MERGE_H
#define KJSTACK_FORMATS_MERGE_H

#include "formats/input.h"
#include "formats/time_range.h"

/* Zeroes ask for all the samples of the files' main event. */
struct query {
	char **events;
	char **states;
	struct time_range range;
	bool keeps_times;
	bool keeps_events; /* the sum is a chain, if it has several */
};

/* Fails if the two measure different things, such as CPU time and cycles. */
bool merge_check(const struct profile_info *a, const struct profile_info *b,
		 GError **error);

/*
 * The sum of the files in @paths, which ends with NULL. Where their intervals
 * differ, samples are weighed, in units of the first known interval.
 */
struct profile *merge_files(char *const *paths, struct query query,
			    GError **error);

#endif
