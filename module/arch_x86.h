/* SPDX-License-Identifier: GPL-2.0 */
/* x86-64: see arch.h. */
#ifndef JSTACK_ARCH_X86_H
#define JSTACK_ARCH_X86_H

#include <linux/hash.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include <asm/unwind.h>

#include "uapi/jstack.h"

#define JS_ARCH JSTACK_ARCH_X86_64
#define JS_USER_LIMIT TASK_SIZE_MAX
#define JS_USER_MASK (TASK_SIZE_MAX | ~PAGE_MASK)
#define JS_CODE_MASK (~0ULL)

static inline bool js_is_64bit(struct pt_regs *user)
{
	return user_64bit_mode(user);
}

static inline bool js_irqs_were_on(struct pt_regs *regs)
{
	return regs->flags & X86_EFLAGS_IF;
}

/*
 * An NMI can land in the entry code, where task_pt_regs() is stale or half
 * pushed. That code has interrupts off, and sp anywhere but below them.
 */
static inline bool js_user_regs_are_saved(struct pt_regs *regs)
{
	return js_irqs_were_on(regs) ||
	       (regs->sp >= (unsigned long)task_stack_page(current) &&
		regs->sp <= (unsigned long)task_pt_regs(current));
}

static inline u32 js_dwarf_regs(u64 *to, const struct pt_regs *user)
{
	to[0] = user->ax;
	to[1] = user->dx;
	to[2] = user->cx;
	to[3] = user->bx;
	to[4] = user->si;
	to[5] = user->di;
	to[6] = user->bp;
	to[7] = user->sp;
	to[8] = user->r8;
	to[9] = user->r9;
	to[10] = user->r10;
	to[11] = user->r11;
	to[12] = user->r12;
	to[13] = user->r13;
	to[14] = user->r14;
	to[15] = user->r15;
	return GENMASK(15, 0);
}

/* Returns how many it stored, and whether they are all, in @whole. */
static inline u32 js_kernel_callers(struct pt_regs *regs, unsigned long *to,
				    u32 room, bool *whole)
{
	struct unwind_state state;
	u32 count = 0;

	for (unwind_start(&state, current, regs, NULL);
	     !unwind_done(&state) && count < room; unwind_next_frame(&state)) {
		to[count] = unwind_get_return_address(&state);
		if (!to[count])
			break;
		count++;
	}
	*whole = count < room && !unwind_error(&state);
	return count;
}

/*
 * Kernel code may have borrowed another address space. With interrupts off it may
 * also be between two, which only the stock copy can tell.
 */
static inline bool js_mm_is_loaded(struct pt_regs *regs)
{
	u8 probe;

	if (user_mode(regs))
		return true;
	if (js_irqs_were_on(regs))
		return read_cr3_pa() == __pa(current->mm->pgd);
	return !copy_from_user_nmi(&probe,
				   (void __user *)task_pt_regs(current)->ip, 1);
}

#define JS_COLD_PAGE_BITS 8
#define JS_WARY_SAMPLES 256

/*
 * A load from any user page is safe here, but one that faults is slow, and
 * nothing asks the MMU beforehand. So remember the pages that have refused one,
 * and check against them for as long as samples keep meeting any. A wrong entry
 * costs only time.
 */
struct js_guard {
	u64 limit; /* 0 while it is wary */
	u32 wary_samples;
	u32 cold_pages[1 << JS_COLD_PAGE_BITS];
};

static inline void js_guard_distrust(struct js_guard *guard)
{
	guard->limit = 0;
}

static inline void js_guard_begin(struct js_guard *guard)
{
	if (unlikely(guard->wary_samples))
		guard->wary_samples--;
	else
		guard->limit = JS_USER_LIMIT;
}

static inline void js_guard_end(const struct js_guard *guard)
{
}

static __always_inline u32 js_guard_tag(u64 addr)
{
	return addr | ~PAGE_MASK;
}

static __always_inline u32 *js_guard_slot(struct js_guard *guard, u64 addr)
{
	return guard->cold_pages + (js_guard_tag(addr) * GOLDEN_RATIO_32 >>
				    (32 - JS_COLD_PAGE_BITS));
}

static inline void js_guard_note(struct js_guard *guard, u64 addr, bool mapped)
{
	u32 *slot = js_guard_slot(guard, addr);

	if (!mapped) {
		*slot = js_guard_tag(addr);
		guard->wary_samples = JS_WARY_SAMPLES;
		js_guard_distrust(guard);
	} else if (*slot == js_guard_tag(addr)) {
		*slot = 0;
	}
}

static __always_inline void js_guard_open(void)
{
	__uaccess_begin_nospec();
}

static __always_inline void js_guard_close(void)
{
	__uaccess_end();
}

static __always_inline bool js_guard_knows(const struct js_guard *guard,
					   u64 addr)
{
	return likely(addr < guard->limit);
}

static __always_inline bool js_guard_learn(struct js_guard *guard, u64 addr)
{
	return *js_guard_slot(guard, addr) != js_guard_tag(addr);
}

static __always_inline bool js_load_word(u64 *to, u64 addr)
{
	unsafe_get_user(*to, (const u64 __user *)u64_to_user_ptr(addr), fault);
	return true;
fault:
	return false;
}

static __always_inline bool js_load_words(u64 *to, u64 addr, u32 words)
{
#pragma GCC unroll 4
	for (u32 i = 0; i < words; i++)
		if (!js_load_word(&to[i], addr + i * sizeof(*to)))
			return false;
	return true;
}

#endif
