/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Validation of all that a reader uploads. The unwinder trusts what passes.
 *
 * Each function returns NULL, or a phrase that says what is wrong. @limit is
 * the first address past user space.
 */
#ifndef JSTACK_UNWIND_VALIDATE_H
#define JSTACK_UNWIND_VALIDATE_H

#include "walk.h"

const char *validate_table(const struct walk_table *table,
			   enum jstack_arch arch);

/* It does not look at table ids. */
const char *validate_ranges(const struct jstack_range *ranges, u32 count,
			    u64 limit);

const char *validate_hotspot(const struct jstack_hotspot *hotspot,
			     enum jstack_arch arch, u64 limit);

const char *validate_threads(const struct jstack_thread *threads, u32 count,
			     u64 limit);

#endif
