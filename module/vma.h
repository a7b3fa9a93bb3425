/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Asks whether the current process may itself read an address. Only its VMAs can
 * tell, and they need mmap_lock. The handler tries that lock and never waits for
 * it, as BPF's stack maps do; it keeps it until the sample ends.
 */
#ifndef JSTACK_VMA_H
#define JSTACK_VMA_H

#include <linux/irq_work.h>
#include <linux/mm_types.h>

#define JS_RECENT_VMAS 8

enum js_access {
	JS_ACCESS_UNKNOWN, /* the lock cannot be had */
	JS_ACCESS_DENIED,
	JS_ACCESS_GRANTED,
};

struct js_vmas {
	bool may_lock;
	bool is_locked;
	u32 nr_found;
	struct vm_area_struct *recent[JS_RECENT_VMAS];
	struct mm_struct *to_unlock; /* by @unlock; NULL once it has */
	struct irq_work unlock;
};

void js_vmas_init(struct js_vmas *vmas);
void js_vmas_destroy(struct js_vmas *vmas);

/* @irqs_were_on: in the code that the handler has interrupted. */
void js_vmas_begin(struct js_vmas *vmas, bool irqs_were_on);
enum js_access js_vmas_access(struct js_vmas *vmas, u64 addr);
void js_vmas_end(struct js_vmas *vmas);

#endif
