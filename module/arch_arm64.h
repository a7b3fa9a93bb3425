/* SPDX-License-Identifier: GPL-2.0 */
/* aarch64: see arch.h. */
#ifndef JSTACK_ARCH_ARM64_H
#define JSTACK_ARCH_ARM64_H

#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>

#include <asm/sysreg.h>

#include "uapi/jstack.h"

#define JS_ARCH JSTACK_ARCH_AARCH64
#define JS_USER_LIMIT TASK_SIZE_64
#define JS_USER_MASK (TASK_SIZE_64 - 1)
/* The tag and the signature are all the bits above the address. */
#define JS_CODE_MASK JS_USER_MASK

static inline bool js_is_64bit(struct pt_regs *user)
{
	return !compat_user_mode(user);
}

static inline bool js_irqs_were_on(struct pt_regs *regs)
{
#ifdef interrupts_enabled
	return interrupts_enabled(regs);
#else
	return !regs_irqs_disabled(regs);
#endif
}

/*
 * A pseudo-NMI can land in the entry code or in a context switch, and no user
 * copy here checks which mm is loaded. Both run with interrupts off.
 */
static inline bool js_user_regs_are_saved(struct pt_regs *regs)
{
	return js_irqs_were_on(regs);
}

static inline bool js_mm_is_loaded(struct pt_regs *regs)
{
	return true;
}

static inline u32 js_dwarf_regs(u64 *to, const struct pt_regs *user)
{
	memcpy(to, user->regs, sizeof(user->regs));
	to[31] = user->sp;
	return GENMASK(31, 0);
}

/*
 * Returns how many it stored, and whether they are all, in @whole. The only
 * exported walk starts here, so what comes before the interrupted pc is ours.
 */
static inline u32 js_kernel_callers(struct pt_regs *regs, unsigned long *to,
				    u32 room, bool *whole)
{
	u32 count = stack_trace_save(to, room, 0);

	for (u32 i = 0; i < count; i++) {
		if (to[i] != regs->pc)
			continue;
		*whole = count < room;
		count -= i + 1;
		memmove(to, to + i + 1, count * sizeof(*to));
		return count;
	}
	*whole = false;
	return 0;
}

#define JS_GUARD_PAGES 16

struct js_guard {
	/* Each is the last address of a page of ordinary memory, or 0. */
	u64 pages[JS_GUARD_PAGES];
	u64 interrupted_par;
};

static inline void js_guard_distrust(struct js_guard *guard)
{
	/* Else the compiler calls memset(), which takes three times as long. */
#pragma GCC unroll 16
	for (u32 i = 0; i < JS_GUARD_PAGES; i++)
		WRITE_ONCE(guard->pages[i], 0);
}

static inline void js_guard_begin(struct js_guard *guard)
{
	js_guard_distrust(guard);
	guard->interrupted_par = read_sysreg_par();
}

static inline void js_guard_end(const struct js_guard *guard)
{
	write_sysreg(guard->interrupted_par, par_el1);
}

/* The MMU is asked about each page anyway. */
static inline void js_guard_note(struct js_guard *guard, u64 addr, bool mapped)
{
}

/* Each load opens user memory for itself. */
static inline void js_guard_open(void)
{
}

static inline void js_guard_close(void)
{
}

/* In PAR_EL1.ATTR: normal memory, write-back both inner and outer. */
#define JS_WRITE_BACK 0xcc
#define JS_PAR_ATTR_SHIFT 56

/*
 * A load from a device can raise an external abort, which has no fixup, so
 * ask the MMU first. MTE's tagged memory fails the test too, as it should: a
 * wrong tag of ours could be reported to the target, as a signal.
 */
static __always_inline bool js_is_ordinary_memory(u64 addr)
{
	u64 par;

	uaccess_ttbr0_enable();
	asm volatile("at s1e0r, %0" : : "r"(addr));
	isb();
	par = read_sysreg_par();
	uaccess_ttbr0_disable();

	return !(par & SYS_PAR_EL1_F) &&
	       !(~par >> JS_PAR_ATTR_SHIFT & JS_WRITE_BACK);
}

static __always_inline u32 js_guard_slot(u64 addr)
{
	return (addr >> PAGE_SHIFT) % JS_GUARD_PAGES;
}

static __always_inline bool js_guard_knows(const struct js_guard *guard,
					   u64 addr)
{
	return likely(guard->pages[js_guard_slot(addr)] == (addr | ~PAGE_MASK));
}

static __always_inline bool js_guard_learn(struct js_guard *guard, u64 addr)
{
	if (!js_is_ordinary_memory(addr))
		return false;
	guard->pages[js_guard_slot(addr)] = addr | ~PAGE_MASK;
	return true;
}

/*
 * This is get_user(), less the checks that the caller made. Older kernels take
 * its last argument for a variable to set, and newer ones for a label.
 */
static __always_inline bool js_load_word(u64 *to, u64 addr)
{
	int fault = 0;

	__raw_get_user(*to, (const u64 __user *)u64_to_user_ptr(addr), fault);
	if (fault)
		goto fault;
	return true;
fault:
	return false;
}

static __always_inline bool js_load_words(u64 *to, u64 addr, u32 words)
{
	return !raw_copy_from_user(to, u64_to_user_ptr(addr),
				   words * sizeof(*to));
}

#endif
