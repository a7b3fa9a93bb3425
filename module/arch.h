/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What differs between architectures. Each header gives:
 *
 * JS_ARCH, JS_USER_LIMIT, JS_CODE_MASK
 * js_is_64bit(user)              whether these user registers are a 64-bit task's
 * js_user_regs_are_saved(regs)   whether task_pt_regs() is whole and current,
 *                                at the kernel code that @regs interrupted
 * js_dwarf_regs(to, user)        fills @to by DWARF number; returns a mask
 * js_kernel_callers(regs, ...)   the return addresses above that kernel code
 * struct js_read_guard           what one sample has learned to be safe to read
 * js_read_guard_reset(guard, regs)
 * js_read_words(guard, to, addr, words)
 *                                with page faults disabled, within one user page
 */
#ifndef JSTACK_ARCH_H
#define JSTACK_ARCH_H

#if defined(CONFIG_X86_64)
#include "arch_x86.h"
#elif defined(CONFIG_ARM64) && !defined(CONFIG_CPU_BIG_ENDIAN)
#include "arch_arm64.h"
#else
#error "jstack supports x86-64 and little-endian aarch64 only"
#endif

#endif
