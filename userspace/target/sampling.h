/* SPDX-License-Identifier: GPL-2.0 */
/* A short burst of CPU samples of one process, for the commands that inspect it. */
#ifndef KJSTACK_TARGET_SAMPLING_H
#define KJSTACK_TARGET_SAMPLING_H

#include "target/target.h"

/* Returns whether it wants more. */
typedef bool sample_taker(void *data, const struct jstack_sample *sample);

/* Starts and stops @target's session, so it can be done only once. */
bool sampling_run(struct target *target, uint64_t period_ns,
		  int64_t duration_us, sample_taker *take, void *data,
		  GError **error);

#endif
