// SPDX-License-Identifier: GPL-2.0
/*
 * When Java calls into the VM or through JNI, it leaves a JavaFrameAnchor in
 * its thread. A call back into Java moves it to the JavaCallWrapper (JDK 8+).
 */
#include "memory.h"
#include "steps.h"

/* The wrapper is a local of JavaCalls::call_helper, the stub's caller (JDK 8+). */
#define MAX_WRAPPER_DISTANCE 4096
/* The stub's own frame, and 255 arguments twice: an adapter may copy them. */
#define MAX_ENTRY_FRAME 8192

/* Either source may be stale, so the thread must own the stack we are on. */
u64 walk_java_thread(struct walk *w)
{
	const struct jstack_thread *known = w->request.thread;
	u64 thread = known ? known->java_thread : w->thread_register;
	u64 base, size;

	if (!w->vm || !thread ||
	    !walk_read_field(w, thread, w->vm->thread_stack_base, &base))
		return 0;
	if (known)
		return base == known->stack_high && base == w->stack.high ?
			       thread :
			       0;
	if (!walk_read_field(w, thread, w->vm->thread_stack_size, &size))
		return 0;
	return walk_within(w->stack.low, base - size, base) ? thread : 0;
}

static u64 current_anchor(struct walk *w)
{
	u64 thread;

	if (w->thread_anchor_spent)
		return w->anchor;
	thread = walk_java_thread(w);
	return thread ? thread + w->vm->thread_anchor : 0;
}

bool walk_find_anchor(struct walk *w, u64 sp, struct walk_cursor *frame)
{
	u64 anchor = current_anchor(w);

	if (!anchor ||
	    !walk_read_field(w, anchor, w->vm->anchor_sp, &frame->sp) ||
	    !walk_within(frame->sp, sp, w->stack.high) ||
	    !walk_read_field(w, anchor, w->vm->anchor_pc, &frame->pc) ||
	    !walk_read_field(w, anchor, w->vm->anchor_fp, &frame->fp))
		return false;
	/* x86-64 leaves pc to the call, which must then have been made. */
	if (!frame->pc && (frame->sp == sp ||
			   !walk_stack_word(w, frame->sp - WORD, &frame->pc)))
		return false;
	frame->pc &= w->request.code_mask;
	return walk_find_heap(w, frame->pc);
}

u64 walk_call_wrapper(struct walk *w, const struct walk_cursor *frame)
{
	u64 wrapper;

	if (frame->fp - frame->sp > MAX_ENTRY_FRAME ||
	    !walk_stack_word(w,
			     frame->fp + (s64)w->vm->slot_call_wrapper * WORD,
			     &wrapper))
		return 0;
	return walk_within(wrapper, frame->fp,
			   frame->fp + MAX_WRAPPER_DISTANCE) ?
		       wrapper :
		       0;
}
