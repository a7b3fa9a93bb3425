// SPDX-License-Identifier: GPL-2.0
/* Where a run of Java frames begins: at the call stub. */
#include "arch.h"
#include "memory.h"
#include "rule.h"
#include "steps.h"

/* *@outer_sp is that of the Java frames further out, or 0 if there are none. */
static u64 read_wrapper_anchor(struct walk *w, u64 *outer_sp)
{
	u64 wrapper = walk_call_wrapper(w, &w->at);
	u64 anchor = wrapper + w->vm->wrapper_anchor;

	/* Most walks end here, so do not read ahead. */
	if (!wrapper ||
	    !walk_within(anchor + w->vm->anchor_sp.offset, wrapper,
			 w->stack.high) ||
	    !walk_read_field(w, anchor, w->vm->anchor_sp, outer_sp))
		return 0;
	return !*outer_sp || walk_within(*outer_sp, wrapper, w->stack.high) ?
		       anchor :
		       0;
}

bool walk_is_root(struct walk *w)
{
	u64 outer_sp;

	return w->vm && w->at.pc == w->vm->call_stub_return &&
	       read_wrapper_anchor(w, &outer_sp) && !outer_sp;
}

/* A Java thread's stack is shown from its first Java frame. */
enum jstack_end walk_step_entry(struct walk *w)
{
	struct walk_shape shape = walk_record_shape(w->arch->fp, FRAME_RECORD);
	struct walk_cursor caller;
	u64 outer_sp, anchor = read_wrapper_anchor(w, &outer_sp);

	if (!anchor)
		return JSTACK_END_ENTRY;
	if (!outer_sp && w->nr_frames)
		return JSTACK_END_ROOT;

	w->doubt.pending = false;
	w->thread_anchor_spent = true;
	w->anchor = anchor;
	walk_report_cursor(w, walk_emit(w, JSTACK_FRAME_STUB, w->at.pc, 0),
			   w->at);
	if (!walk_follow(w, &shape, &caller))
		return JSTACK_END_ENTRY;
	return walk_move(w, &caller, ARRIVED_FROM_LEAF);
}
