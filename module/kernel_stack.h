/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's part of a stack. */
#ifndef JSTACK_KERNEL_STACK_H
#define JSTACK_KERNEL_STACK_H

#include <linux/ptrace.h>

#include "uapi/jstack.h"

struct js_kernel_stack {
	/* Leaves room for the interrupted frame and for a gap. */
	unsigned long callers[JSTACK_MAX_KERNEL_DEPTH - 2];
};

/* Returns the number of frames, at most JSTACK_MAX_KERNEL_DEPTH. */
u32 js_kernel_stack_walk(struct js_kernel_stack *scratch, struct pt_regs *regs,
			 struct jstack_frame *frames);

int js_kernel_pc_name(struct jstack_kernel_symbol *symbol);

#endif
