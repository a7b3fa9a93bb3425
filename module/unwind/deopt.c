// SPDX-License-Identifier: GPL-2.0
/* A compiled frame that the JVM is replacing with interpreted ones. */
#include "memory.h"
#include "site.h"
#include "steps.h"

/* The array skips a thaw barrier, and so says nothing of frozen callers. */
static bool is_carrier(struct walk *w, u64 pc)
{
	struct walk_blob blob;

	return w->vm->continuation_return &&
	       walk_find_blob(w, w->vm->continuation_return, &blob) &&
	       walk_within(pc, blob.code_start, blob.code_end);
}

static enum jstack_end step_vframe_array(struct walk *w, u64 array)
{
	const struct jstack_hotspot *vm = w->vm;
	const struct walk_site *site;
	struct walk_cursor caller;
	u64 pc;

	if (walk_full(w))
		return JSTACK_END_TRUNCATED;
	if (!walk_read_field(w, array, vm->deopt_original_pc, &pc) ||
	    !walk_read_field(w, array, vm->deopt_caller_pc, &caller.pc) ||
	    !walk_read_field(w, array, vm->deopt_caller_sp, &caller.sp) ||
	    !walk_read_field(w, array, vm->deopt_caller_fp, &caller.fp))
		return JSTACK_END_DEOPT;
	caller.pc &= w->request.code_mask;

	site = walk_site(w, pc & w->request.code_mask, ARRIVED_FROM_JAVA);
	if (site->kind != SITE_JAVA_CALL ||
	    !walk_within(caller.sp, w->stack.low, w->stack.high))
		return JSTACK_END_DEOPT;
	walk_emit(w, JSTACK_FRAME_COMPILED, site->frame.addr, site->frame.id)
		->flags = 0;
	if (is_carrier(w, caller.pc) && !walk_emit_frozen(w, caller.sp))
		return JSTACK_END_TRUNCATED;
	return walk_move(w, &caller, ARRIVED_FROM_JAVA);
}

/*
 * While the thread has a vframeArray (JDK 8+), the blob is swapping the compiled
 * frame for skeletal interpreted ones, whose method slots hold stale words. The
 * array remembers the compiled frame, and so the same logical frames, and its
 * caller. Without the thread there is no telling, so the walk ends.
 */
bool walk_step_replaced(struct walk *w, enum jstack_end *end)
{
	u64 array, thread = walk_java_thread(w);

	if (!thread ||
	    !walk_read_field(w, thread, w->vm->thread_vframe_array, &array))
		*end = JSTACK_END_DEOPT;
	else if (array)
		*end = step_vframe_array(w, array);
	else
		return false;

	/* The anchor leads to the skeletons. */
	w->thread_anchor_spent = true;
	w->anchor = 0;
	return true;
}
