// SPDX-License-Identifier: GPL-2.0
#include <linux/kallsyms.h>
#include <linux/string.h>

#include "arch.h"
#include "kernel_stack.h"

u32 js_kernel_stack_walk(struct js_kernel_stack *scratch, struct pt_regs *regs,
			 struct jstack_frame *frames)
{
	struct jstack_frame *next = frames;
	bool whole;
	u32 count = js_kernel_callers(regs, scratch->callers,
				      ARRAY_SIZE(scratch->callers), &whole);

	*next++ = (struct jstack_frame){
		.addr = instruction_pointer(regs),
		.kind = JSTACK_FRAME_KERNEL,
		.flags = JSTACK_FRAME_INTERRUPTED,
	};
	for (u32 i = 0; i < count; i++)
		*next++ = (struct jstack_frame){
			.addr = scratch->callers[i],
			.kind = JSTACK_FRAME_KERNEL,
		};
	if (!whole)
		*next++ = (struct jstack_frame){
			.id = JSTACK_GAP_KERNEL,
			.kind = JSTACK_FRAME_GAP,
		};
	return next - frames;
}

int js_kernel_pc_name(struct jstack_kernel_symbol *symbol)
{
	char text[KSYM_SYMBOL_LEN] = "";

	/* It prints "NAME", "NAME [MODULE]", or the address if it has none. */
	sprint_symbol_no_offset(text, symbol->addr);
	if (!text[0] || str_has_prefix(text, "0x"))
		return -ENOENT;

	*strchrnul(text, ' ') = '\0';
	strscpy_pad(symbol->name, text, sizeof(symbol->name));
	return 0;
}
