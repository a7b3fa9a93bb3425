/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording says about itself, on standard error. */
#ifndef KJSTACK_RECORD_SUMMARY_H
#define KJSTACK_RECORD_SUMMARY_H

#include "record/ledger.h"

/* One line of a terminal, which whatever comes next overwrites. */
void summary_progress(const struct ledger *ledger, int64_t elapsed_us);
void summary_erase_progress(void);

void summary_stats(const struct jstack_stats *stats);
/* @path is the file last written, or NULL. */
void summary_print(const struct ledger *ledger, const char *path);

#endif
