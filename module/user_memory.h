/* SPDX-License-Identifier: GPL-2.0 */
/* The handler's one way to the memory of the task that it interrupted. */
#ifndef JSTACK_USER_MEMORY_H
#define JSTACK_USER_MEMORY_H

#include "arch.h"

/* A failed read takes a page fault, which costs as much as a whole walk. */
#define JS_MAX_FAILED_READS 16

/* walk_fetch()'s @host. It must not be in vmalloc memory. */
struct js_user_memory {
	u64 limit; /* 0 once too many reads have failed */
	u64 word;  /* on the stack, it would cost each read a canary */
	u64 start_ns;
	u32 failures;
	struct js_guard guard;
};

/* walk_fetch() may be called between these two. */
static inline void js_user_memory_begin(struct js_user_memory *memory,
					struct pt_regs *regs, u64 now)
{
	memory->start_ns = now;
	memory->limit = JS_USER_LIMIT;
	memory->failures = 0;
	js_guard_reset(&memory->guard, regs);
	pagefault_disable();
}

static inline void js_user_memory_end(void)
{
	pagefault_enable();
}

#endif
