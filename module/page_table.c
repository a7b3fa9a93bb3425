// SPDX-License-Identifier: GPL-2.0
#include <linux/pgtable.h>
#include <linux/sched.h>

#include "migration.h"
#include "page_table.h"

/* Up to Linux 6.1 a NUMA hint keeps an entry's write bit. PROT_NONE never has it. */
#ifndef pte_savedwrite
#define pte_savedwrite(pte) false
#define pmd_savedwrite(pmd) false
#endif

/* With two levels, what pmd_offset_lockless() gives is a copy on the stack. */
#define PMD_CAN_BE_REREAD (CONFIG_PGTABLE_LEVELS > 2)

/* Each entry is read once, as it may change underfoot. */
union entry {
	u64 value;
	pmd_t pmd;
	pte_t pte;
};

static union entry read_entry(struct js_page *page, const void *entry)
{
	page->entry = entry;
	page->value = READ_ONCE(*page->entry);
	return (union entry){ page->value };
}

static enum js_page_state state_of(bool protnone, bool savedwrite)
{
	if (!protnone)
		return JS_PAGE_MAPPED;
	return savedwrite ? JS_PAGE_HINTED : JS_PAGE_PROTNONE;
}

static void find_old_copy(struct js_page *page, unsigned long pfn, u64 index)
{
	if (!pfn)
		return;
	page->state = JS_PAGE_MIGRATING;
	page->pfn = pfn + index;
}

static void find_in_pte(struct js_page *page, const pte_t *entry)
{
	pte_t pte = read_entry(page, entry).pte;

	if (!pte_present(pte)) {
		find_old_copy(page, js_pte_migrating_pfn(pte), 0);
		return;
	}
	page->state = state_of(pte_protnone(pte), pte_savedwrite(pte));
	if (!pte_special(pte))
		page->pfn = pte_pfn(pte);
}

/* "Bad" is any entry that leads to no table, so a huge page's too. */
static void find_in_pmd(struct js_page *page, const pmd_t *entry, u64 addr)
{
	pmd_t pmd = read_entry(page, entry).pmd;

	if (!pmd_present(pmd)) {
		if (PMD_CAN_BE_REREAD)
			find_old_copy(page, js_pmd_migrating_pfn(pmd),
				      pte_index(addr));
		return;
	}
	if (!pmd_bad(pmd)) {
		find_in_pte(page, pte_offset_kernel(&pmd, addr));
		return;
	}
	page->state = state_of(pmd_protnone(pmd), pmd_savedwrite(pmd));
	if (PMD_CAN_BE_REREAD && pmd_trans_huge(pmd))
		page->pfn = pmd_pfn(pmd) + pte_index(addr);
}

void js_find_page(struct js_page *page, u64 addr)
{
	pgd_t *pgdp = pgd_offset(current->mm, addr), pgd = READ_ONCE(*pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;

	*page = (struct js_page){ .state = JS_PAGE_ABSENT };
	if (!pgd_present(pgd))
		return;
	p4dp = p4d_offset_lockless(pgdp, pgd, addr);
	p4d = READ_ONCE(*p4dp);
	if (!p4d_present(p4d))
		return;
	pudp = pud_offset_lockless(p4dp, p4d, addr);
	pud = READ_ONCE(*pudp);
	if (!pud_present(pud))
		return;
	/* NUMA balancing leaves gigantic pages alone. */
	if (pud_bad(pud))
		page->state = JS_PAGE_MAPPED;
	else
		find_in_pmd(page, pmd_offset_lockless(pudp, pud, addr), addr);
}

const void *js_page_address(const struct js_page *page)
{
	struct page *frame;

	if (!page->pfn || !pfn_valid(page->pfn))
		return NULL;
	frame = pfn_to_page(page->pfn);
	if (PageHWPoison(frame) || is_zone_device_page(frame))
		return NULL;
	return page_address(frame);
}

/* A hint wipes the protection key from an entry, so only key 0 may be in use. */
static bool keys_allow_reading(void)
{
#ifdef CONFIG_X86_INTEL_MEMORY_PROTECTION_KEYS
	return current->mm->context.pkey_allocation_map <= BIT(0) &&
	       pte_access_permitted(__pte(pgprot_val(PAGE_READONLY)), false);
#else
	return true;
#endif
}

/* Devices' and memfd_secret()'s pages are not anonymous. */
bool js_page_is_plainly_readable(const struct js_page *page)
{
	return page->state == JS_PAGE_HINTED && js_page_address(page) &&
	       PageAnon(pfn_to_page(page->pfn)) && keys_allow_reading();
}
