/* SPDX-License-Identifier: GPL-2.0 */
/* The little that the unwinder takes from the kernel, or from libc. */
#ifndef JSTACK_UNWIND_ENV_H
#define JSTACK_UNWIND_ENV_H

#ifdef __KERNEL__

#include <linux/kernel.h>
#include <linux/nospec.h>
#include <linux/string.h>
#include <linux/types.h>

#include <asm/barrier.h>

#define WALK_REPORTS_CURSORS false

#else

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

#define WALK_REPORTS_CURSORS true
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define array_index_nospec(index, size) (index)
#define smp_rmb() /* system calls read the target, one after another */
#define noinline __attribute__((__noinline__))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

static inline s64 sign_extend64(u64 value, int sign_bit)
{
	return (s64)(value << (63 - sign_bit)) >> (63 - sign_bit);
}

#endif

#include "uapi/jstack.h"

#endif
