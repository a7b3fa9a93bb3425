/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording says about itself, on standard error. */
#ifndef KJSTACK_RECORD_SUMMARY_H
#define KJSTACK_RECORD_SUMMARY_H

#include "record/aggregator.h"

/* One line of a terminal, which whatever comes next overwrites. */
void summary_progress(const struct aggregator *aggregator, int64_t elapsed_us);
void summary_erase_progress(void);

void summary_stats(const struct jstack_stats *stats);
/* Of the last profile, which went to @path or to standard output if that is NULL. */
void summary_print(const struct aggregator *aggregator,
		   const struct quality *quality, const char *path);
/* Of all the profiles of a --loop. */
void summary_print_total(const struct quality *total);

#endif
