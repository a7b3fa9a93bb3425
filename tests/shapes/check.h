/* SPDX-License-Identifier: GPL-2.0 */
/* Tries the unwinder at each instruction that the analysis reaches. */
#ifndef JSTACK_SHAPES_CHECK_H
#define JSTACK_SHAPES_CHECK_H

#include "cache.h"

/* Prints the totals as TAP comments. False if a disagreement is unexplained. */
bool check_cache(const struct cache *cache);
/* Prints the blob that holds @pc, with each instruction's frame and verdicts. */
void check_list(const struct cache *cache, uint64_t pc);

#endif
