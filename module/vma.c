// SPDX-License-Identifier: GPL-2.0
#include <linux/hardirq.h>
#include <linux/mm.h>
#include <linux/sched.h>

#include "vma.h"

/*
 * Devices; what no core dump shows, as that is the mark of memfd_secret(); and
 * memory that a reader's touch would allocate in bulk, or wait for without end.
 */
#define VM_OFF_LIMITS                                                 \
	(VM_IO | VM_PFNMAP | VM_MIXEDMAP | VM_DONTDUMP | VM_HUGETLB | \
	 VM_UFFD_MISSING)

static void unlock_after_nmi(struct irq_work *work)
{
	struct js_vmas *vmas = container_of(work, struct js_vmas, unlock);

	up_read_non_owner(&vmas->to_unlock->mmap_lock);
	WRITE_ONCE(vmas->to_unlock, NULL);
}

void js_vmas_init(struct js_vmas *vmas)
{
	init_irq_work(&vmas->unlock, unlock_after_nmi);
}

void js_vmas_destroy(struct js_vmas *vmas)
{
	irq_work_sync(&vmas->unlock);
}

/*
 * With interrupts on, the task cannot exit before a deferred unlock has run.
 * On PREEMPT_RT the lock is not for interrupts at all.
 */
void js_vmas_begin(struct js_vmas *vmas, bool irqs_were_on)
{
	vmas->may_lock = !IS_ENABLED(CONFIG_PREEMPT_RT) && irqs_were_on &&
			 !READ_ONCE(vmas->to_unlock);
	vmas->nr_found = 0;
}

static struct vm_area_struct *vma_at(struct js_vmas *vmas, u64 addr)
{
	struct vm_area_struct *vma;

	for (u32 i = 0; i < min_t(u32, vmas->nr_found, JS_RECENT_VMAS); i++) {
		vma = vmas->recent[i];
		if (addr >= vma->vm_start && addr < vma->vm_end)
			return vma;
	}
	vma = find_vma(current->mm, addr);
	if (!vma || addr < vma->vm_start)
		return NULL;
	vmas->recent[vmas->nr_found++ % JS_RECENT_VMAS] = vma;
	return vma;
}

/* Not by mmap_read_trylock(), whose tracepoints take other locks. */
static bool try_lock(void)
{
	if (!down_read_trylock(&current->mm->mmap_lock))
		return false;
#ifdef VMACACHE_BITS
	/* The task may be about to drop freed VMAs from find_vma()'s cache. */
	memset(current->vmacache.vmas, 0, sizeof(current->vmacache.vmas));
#endif
	return true;
}

static bool is_readable(const struct vm_area_struct *vma)
{
	/* What an entry is like without its hint, protection key and all. */
	pte_t unhinted = __pte(pgprot_val(vma->vm_page_prot));

	return (vma->vm_flags & (VM_READ | VM_OFF_LIMITS)) == VM_READ &&
	       pte_access_permitted(unhinted, false);
}

enum js_access js_vmas_access(struct js_vmas *vmas, u64 addr)
{
	struct vm_area_struct *vma;

	if (!vmas->is_locked && vmas->may_lock)
		vmas->is_locked = try_lock();
	if (!vmas->is_locked)
		return JS_ACCESS_UNKNOWN;

	vma = vma_at(vmas, addr);
	return vma && is_readable(vma) ? JS_ACCESS_GRANTED : JS_ACCESS_DENIED;
}

void js_vmas_end(struct js_vmas *vmas)
{
	if (!vmas->is_locked)
		return;
	vmas->is_locked = false;
	if (!in_nmi()) {
		up_read(&current->mm->mmap_lock);
		return;
	}
	/* Unlocking may wake a writer, which an NMI must not do. */
	rwsem_release(&current->mm->mmap_lock.dep_map, _RET_IP_);
	vmas->to_unlock = current->mm;
	irq_work_queue(&vmas->unlock);
}
