/* SPDX-License-Identifier: GPL-2.0 */
/* Adds one profile's samples to another's: all, or those of a span or a state. */
#ifndef KJSTACK_PROFILE_SUM_H
#define KJSTACK_PROFILE_SUM_H

#include "profile/profile.h"
#include "util/error.h"

/* Zeroes select everything. The span applies only to samples that have times. */
struct selection {
	int64_t from_ns;
	int64_t to_ns; /* just past the end */
	char **states; /* a sample that names none is RUNNABLE */
};

/* Reads "runnable,timed-waiting" into a vector, to be freed, of the names that origins have. */
char **selection_parse_states(const char *text, GError **error);

/* One of @part's samples counts as @scale of @sum's. Weights are not scaled. */
void sum_samples(struct profile *sum, struct profile *part,
		 const struct selection *selection, double scale);
/* Those that reach into the span. */
void sum_pauses(struct profile *sum, const struct profile *part,
		const struct selection *selection);

#endif
