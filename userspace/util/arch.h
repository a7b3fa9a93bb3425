/* SPDX-License-Identifier: GPL-2.0 */
/* The reader's own architecture, which is also its targets'. */
#ifndef KJSTACK_UTIL_ARCH_H
#define KJSTACK_UTIL_ARCH_H

#include <stdint.h>

#include "uapi/jstack.h"

#ifdef __aarch64__

#define HOST_ARCH JSTACK_ARCH_AARCH64
#define HOST_SP 31
#define HOST_ALL_REGS 0xffffffffU

/* XPACLRI strips a signature, and does nothing on a CPU without them. */
static inline uint64_t host_code_mask(void)
{
	register uint64_t lr __asm__("x30") = (1ULL << 55) - 1;

	__asm__("hint #7" : "+r"(lr));
	return lr;
}

#else

#define HOST_ARCH JSTACK_ARCH_X86_64
#define HOST_SP 7
#define HOST_ALL_REGS 0xffffU

static inline uint64_t host_code_mask(void)
{
	return UINT64_MAX;
}

#endif

#endif
