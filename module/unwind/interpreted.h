/* SPDX-License-Identifier: GPL-2.0 */
/* What the words of an interpreted frame mean, to a step and to a run. */
#ifndef JSTACK_UNWIND_INTERPRETED_H
#define JSTACK_UNWIND_INTERPRETED_H

#include "method.h"
#include "slots.h"

/* Of the fixed slots below fp; 0 if the map does not describe them. */
static __always_inline u64 walk_slot_bytes(const struct walk *w)
{
	return -(s64)w->vm->slot_monitor_top * WORD;
}

/*
 * A callee extends its caller's frame, so only @sender_sp is a compiled caller's
 * sp. An interpreted caller's may lie below, and does not matter.
 */
static __always_inline u64 walk_sender_sp(u64 fp, u64 sender_sp)
{
	return sender_sp > fp + FRAME_RECORD ? sender_sp : fp + FRAME_RECORD;
}

static __always_inline u16 walk_bci(const struct walk_method *method, u64 bcp)
{
	if (likely(bcp - method->bytecodes < method->code_size))
		return bcp - method->bytecodes;
	/* During a collection, JDK 8 keeps the index there instead. */
	return bcp < method->code_size ? bcp : JSTACK_NO_BCI;
}

#endif
