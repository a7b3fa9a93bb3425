/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording says about itself, on standard error. */
#ifndef KJSTACK_RECORD_SUMMARY_H
#define KJSTACK_RECORD_SUMMARY_H

#include "record/aggregator.h"

/* One line of a terminal, which whatever comes next overwrites. */
void summary_progress(const struct aggregator *aggregator, int64_t elapsed_us);
void summary_erase_progress(void);

/* The quality of all but the first of a chain, which is told as it is written. */
void summary_other_events(struct profile *first);
void summary_stats(const struct jstack_stats *stats);
void summary_old_code(struct old_code_share share);
void summary_inlining(const struct aggregator *aggregator);
/*
 * Of the last profile, which went to @path, or to standard output if that is NULL.
 * For a --loop, it is added to the @total of the earlier ones.
 */
void summary_print(struct profile *last, const char *path,
		   struct quality *total);

#endif
