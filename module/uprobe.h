/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One face for the kernel's uprobes. Linux 6.12 changed how they are registered
 * and filtered (Kbuild looks for that), and 6.13 how they are handled.
 */
#ifndef JSTACK_UPROBE_H
#define JSTACK_UPROBE_H

#include <linux/sched.h>
#include <linux/uprobes.h>

#include "probe_site.h"

#ifdef JS_HAVE_UPROBE_HANDLES
#define JS_FILTER_ARGS(consumer, mm) \
	struct uprobe_consumer *consumer, struct mm_struct *mm
#else
#define JS_FILTER_ARGS(consumer, mm)                                  \
	struct uprobe_consumer *consumer, enum uprobe_filter_ctx ctx, \
		struct mm_struct *mm
#endif

#ifdef UPROBE_HANDLER_IGNORE
#define JS_HANDLER_ARGS(consumer, regs) \
	struct uprobe_consumer *consumer, struct pt_regs *regs, u64 *data
#else
#define JS_HANDLER_ARGS(consumer, regs) \
	struct uprobe_consumer *consumer, struct pt_regs *regs
#endif

struct js_uprobe {
	struct uprobe_consumer consumer;
	struct js_probe_site site;
	struct uprobe *handle;
};

static inline int js_uprobe_register(struct js_uprobe *uprobe)
{
	struct inode *inode = file_inode(uprobe->site.file);
	loff_t offset = uprobe->site.offset;

#ifdef JS_HAVE_UPROBE_HANDLES
	uprobe->handle = uprobe_register(inode, offset, 0, &uprobe->consumer);
	return PTR_ERR_OR_ZERO(uprobe->handle);
#else
	return uprobe_register(inode, offset, &uprobe->consumer);
#endif
}

/* Until js_uprobes_sync(), the handler may run, and @uprobe is in use. */
static inline void js_uprobe_unregister(struct js_uprobe *uprobe)
{
#ifdef JS_HAVE_UPROBE_HANDLES
	uprobe_unregister_nosync(uprobe->handle, &uprobe->consumer);
#else
	uprobe_unregister(file_inode(uprobe->site.file), uprobe->site.offset,
			  &uprobe->consumer);
#endif
}

static inline void js_uprobes_sync(void)
{
#ifdef JS_HAVE_UPROBE_HANDLES
	uprobe_unregister_sync();
#endif
}

/* A probed instruction runs as a copy, on a page of its own. This is its real pc. */
static inline u64 js_uprobe_original_pc(u64 pc)
{
#ifdef CONFIG_UPROBES
	const struct uprobe_task *task = current->utask;

	if (unlikely(task) && task->xol_vaddr &&
	    pc - task->xol_vaddr < JS_INSTRUCTION_BYTES)
		return task->vaddr + (pc - task->xol_vaddr);
#endif
	return pc;
}

#endif
