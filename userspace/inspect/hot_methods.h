/* SPDX-License-Identifier: GPL-2.0 */
/* Samples a JVM for a while, and ranks the methods that it was running. */
#ifndef KJSTACK_INSPECT_HOT_METHODS_H
#define KJSTACK_INSPECT_HOT_METHODS_H

#include "target/target.h"

struct hot_method {
	uint64_t addr; /* the Method */
	uint32_t id;   /* JSTACK_METHOD_ID */
	uint64_t samples;
};

/*
 * struct hot_method, hottest first. A sample counts for each method in its
 * innermost Java frame: the physical one and any inlined there.
 */
GArray *hot_methods_sample(struct target *target, int64_t duration_us,
			   uint64_t *samples, GError **error);

#endif
