/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What differs between architectures. Each header gives:
 *
 * JS_ARCH, JS_USER_LIMIT, JS_USER_MASK, JS_CODE_MASK
 * js_is_64bit()             whether user registers are a 64-bit task's
 * js_irqs_were_on()         in the code that was interrupted
 * js_user_regs_are_saved()  whether task_pt_regs() is whole and current, at
 *                           the kernel code that was interrupted
 * js_mm_is_loaded()         whether user addresses are then current->mm's
 * js_dwarf_regs()           orders them by DWARF number; returns a mask
 * js_kernel_callers()       the return addresses above that kernel code
 * struct js_guard           what is known to be safe to load from
 * js_guard_begin()          starts a sample
 * js_guard_end()            ends it
 * js_guard_distrust()       makes it know of no address
 * js_guard_note()           tells it whether the page tables admit a load
 * js_guard_open()           starts a run of loads, in which nothing is called
 * js_guard_close()          ends it
 * js_guard_knows()          whether it has found an address safe to load from
 * js_guard_learn()          finds out whether a user address is
 * js_load_word()            from such an address, with page faults disabled
 * js_load_words()           the same, for many words of one page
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
