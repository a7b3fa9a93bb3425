/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One face for the kernel's uprobes. Linux 6.12 changed how they are registered
 * and filtered (Kbuild looks for that), and 6.13 how they are handled.
 */
#ifndef JSTACK_UPROBE_H
#define JSTACK_UPROBE_H

#include <linux/fs.h>
#include <linux/uprobes.h>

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
	struct file *file;
	loff_t offset;
	struct uprobe *handle;
};

static inline int js_uprobe_register(struct js_uprobe *uprobe)
{
	struct inode *inode = file_inode(uprobe->file);

#ifdef JS_HAVE_UPROBE_HANDLES
	uprobe->handle =
		uprobe_register(inode, uprobe->offset, 0, &uprobe->consumer);
	return PTR_ERR_OR_ZERO(uprobe->handle);
#else
	return uprobe_register(inode, uprobe->offset, &uprobe->consumer);
#endif
}

/* When it returns, the handler has finished and will not run again. */
static inline void js_uprobe_unregister(struct js_uprobe *uprobe)
{
#ifdef JS_HAVE_UPROBE_HANDLES
	uprobe_unregister_nosync(uprobe->handle, &uprobe->consumer);
	uprobe_unregister_sync();
#else
	uprobe_unregister(file_inode(uprobe->file), uprobe->offset,
			  &uprobe->consumer);
#endif
}

#endif
