/* SPDX-License-Identifier: GPL-2.0 */
/* The slots of a HotSpot interpreted frame, for the unwinder and the reader. */
#ifndef JSTACK_UNWIND_SLOTS_H
#define JSTACK_UNWIND_SLOTS_H

#include "env.h"

/* In words from fp, on both architectures, JDK 8 to 27. The rest vary. */
#define SLOT_RETURN_PC 1
#define SLOT_CALLER_FP 0
#define SLOT_SENDER_SP (-1)
#define SLOT_LAST_SP (-2)
#define SLOT_METHOD (-3)

/* Operands past max_stack: a method handle's appendix, a result, an exception. */
#define EXTRA_OPERANDS 4

/* From JDK 21 on, more and more slots hold a distance from fp, in words. */
static inline u64 slot_address(u64 fp, u64 slot)
{
	return slot && slot + (1 << 20) < (1 << 21) ? fp + slot * 8 : slot;
}

#endif
