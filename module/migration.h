/* SPDX-License-Identifier: GPL-2.0 */
/*
 * While a page is being migrated, its entries name the old copy. That is locked,
 * the process cannot write to it, and it is not freed before they have changed.
 */
#ifndef JSTACK_MIGRATION_H
#define JSTACK_MIGRATION_H

#include <linux/swap.h>
#include <linux/swapops.h>

/* Each takes an entry that is not present, and gives the old copy's pfn or 0. */
#ifdef JS_HAVE_LEAFOPS /* from Linux 6.19; see Kbuild */
#include <linux/leafops.h>

static inline unsigned long js_migrating_pfn(softleaf_t entry)
{
	return softleaf_is_migration(entry) ? softleaf_to_pfn(entry) : 0;
}

static inline unsigned long js_pte_migrating_pfn(pte_t pte)
{
	return js_migrating_pfn(softleaf_from_pte(pte));
}

static inline unsigned long js_pmd_migrating_pfn(pmd_t pmd)
{
	return js_migrating_pfn(softleaf_from_pmd(pmd));
}
#else
#ifndef SWP_PFN_MASK /* before Linux 6.1, the offset is all pfn */
#define swp_offset_pfn swp_offset
#endif

static inline unsigned long js_migrating_pfn(swp_entry_t entry)
{
	return is_migration_entry(entry) ? swp_offset_pfn(entry) : 0;
}

static inline unsigned long js_pte_migrating_pfn(pte_t pte)
{
	return pte_none(pte) ? 0 : js_migrating_pfn(pte_to_swp_entry(pte));
}

static inline unsigned long js_pmd_migrating_pfn(pmd_t pmd)
{
	return is_pmd_migration_entry(pmd) ?
		       js_migrating_pfn(pmd_to_swp_entry(pmd)) :
		       0;
}
#endif

#endif
