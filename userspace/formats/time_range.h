/* SPDX-License-Identifier: GPL-2.0 */
/* --from and --to: the times that they mean. */
#ifndef KJSTACK_FORMATS_TIME_RANGE_H
#define KJSTACK_FORMATS_TIME_RANGE_H

#include <stdint.h>

#include "util/error.h"

/* Microseconds since the epoch; the end is just past it. 0: open, or not known. */
struct span {
	int64_t start_us;
	int64_t end_us;
};

struct time_range {
	char *from; /* as typed, or NULL */
	char *to;
	struct span span;
	bool is_resolved;
};

static inline bool time_range_is_given(const struct time_range *range)
{
	return range->from || range->to;
}

/* Finds a time that is misspelt. */
bool time_range_check(const struct time_range *range, GError **error);
/* Offsets and times of day get their meaning from what is @recorded. */
bool time_range_resolve(struct time_range *range, struct span recorded,
			GError **error);
bool span_overlaps(struct span a, struct span b);
/* "2025-01-31 03:10:07 to 2025-01-31 03:10:09.500", in local time, to be freed. */
char *span_text(struct span span);

#endif
