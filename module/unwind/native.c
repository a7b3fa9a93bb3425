// SPDX-License-Identifier: GPL-2.0
/* Frames of code that came from a file. */
#include "arch.h"
#include "memory.h"
#include "rule.h"
#include "scan.h"
#include "site.h"
#include "steps.h"

/* A call to no further than this before a pc is taken to be to its function. */
#define MAX_FUNCTION_BYTES 16384

enum jstack_end walk_step_native(struct walk *w, const struct walk_site *site)
{
	struct walk_cursor caller;

	walk_emit(w, JSTACK_FRAME_NATIVE, w->at.pc, 0);
	if (!walk_follow(w, &site->shape, &caller))
		return walk_stack_words(w, w->at.sp & -WORD, 1) ?
			       JSTACK_END_NATIVE :
			       JSTACK_END_MEMORY;
	w->callee_fp = w->at.fp;
	return walk_move(w, &caller, ARRIVED_FROM_LEAF);
}

static enum walk_verdict try_shape(struct walk *w,
				   const struct walk_shape *shape,
				   struct walk_cursor *caller)
{
	if (!walk_follow(w, shape, caller))
		return CALLER_REFUTED;
	return walk_verify_caller(w, caller, w->at.pc - MAX_FUNCTION_BYTES,
				  w->at.pc + 1);
}

static bool scan_to_caller(struct walk *w, struct walk_cursor *caller)
{
	const struct walk_range *range = walk_find_range(
		w->request.map, w->at.pc - !walk_interrupted(w));
	struct walk_scan scan = {
		.pc = w->at.pc,
		.patience = SCAN_LONG,
		.after_call = !walk_interrupted(w),
	};
	enum walk_scan_result result;
	struct walk_shape shape;

	if (!range)
		return false;
	scan.start = range->start;
	scan.end = range->end;
	result = walk_scan(w, &scan, &shape);
	/* A computed jump may be within the function, so that asks for more proof. */
	return result != SCAN_FAILED &&
	       try_shape(w, &shape, caller) >= (result == SCAN_CERTAIN ?
							CALLER_PLAUSIBLE :
							CALLER_DIRECT);
}

/*
 * On aarch64 a frame record may lie anywhere in its frame, so it does not give
 * the caller's sp. But the caller's own rule says how far below its record that is.
 */
static void correct_sp(struct walk *w, struct walk_cursor *caller)
{
	const struct walk_site *site =
		walk_site(w, caller->pc, ARRIVED_FROM_LEAF);
	const struct walk_shape *shape = &site->shape;
	u64 sp = caller->fp - shape->fp.offset - shape->sp.offset;

	if (site->kind == SITE_NATIVE && shape->sp.base == w->arch->sp &&
	    !shape->sp.deref && shape->fp.base == JSTACK_BASE_CFA &&
	    shape->fp.deref && walk_within(sp, caller->sp, w->stack.high))
		caller->sp = sp;
}

/*
 * From JDK 9 to 15, a method in a CDS archive is entered by a jump that lies in
 * the archive. That changes nothing but pc, so the stack is as at its target.
 */
static bool pass_trampoline(struct walk *w)
{
	const struct walk_range *range =
		walk_find_range(w->request.map, w->at.pc);
	u64 target;

	if (!walk_interrupted(w) || !range)
		return false;
	walk_open_window(&w->code, range->start, range->end);
	target = w->arch->jump_target(w, w->at.pc);
	if (!walk_find_heap(w, target))
		return false;
	w->at.pc = target;
	return true;
}

/*
 * With no rule, read the code. Failing that, an anchor is sure and fp is not: a
 * function that keeps none leaves there the fp of some frame further out.
 */
enum jstack_end walk_step_bare_native(struct walk *w)
{
	const struct walk_shape by_fp =
		walk_record_shape(w->arch->fp, FRAME_RECORD);
	u32 index = w->nr_frames;
	struct walk_cursor caller;
	enum walk_verdict verdict;

	if (pass_trampoline(w))
		return WALK_ON;
	walk_emit(w, JSTACK_FRAME_NATIVE, w->at.pc, 0);
	if (scan_to_caller(w, &caller))
		return walk_guess(w, index, &caller, ARRIVED_FROM_LEAF);
	if (walk_find_anchor(w, w->at.sp, &caller))
		return JSTACK_END_NATIVE;

	verdict = try_shape(w, &by_fp, &caller);
	if (verdict != CALLER_DIRECT) {
		/* A gap may hide native frames, but never Java ones. */
		if (verdict != CALLER_PLAUSIBLE || walk_find_heap(w, caller.pc))
			return JSTACK_END_NATIVE;
		if (!walk_emit_gap(w, JSTACK_GAP_NATIVE))
			return JSTACK_END_TRUNCATED;
	}
	if (!walk_calls_push(w))
		correct_sp(w, &caller);
	return walk_guess(w, index, &caller, ARRIVED_FROM_LEAF);
}

enum jstack_end walk_step_signal(struct walk *w)
{
	const struct walk_regs *regs = &w->request.regs;
	struct walk_cursor interrupted;

	/* The trampoline was never called, so its address is exact. */
	walk_emit(w, JSTACK_FRAME_NATIVE, w->at.pc, 0)->flags =
		JSTACK_FRAME_INTERRUPTED;
	if (!w->arch->restore_signal(w))
		return JSTACK_END_NATIVE;

	interrupted.pc = regs->pc & w->request.code_mask;
	interrupted.sp = regs->regs[w->arch->sp];
	interrupted.fp = regs->regs[w->arch->fp];
	walk_move(w, &interrupted, ARRIVED_INTERRUPTED);
	/* The handler may have run on a stack of its own. */
	walk_enter_stack(w);
	return WALK_ON;
}
