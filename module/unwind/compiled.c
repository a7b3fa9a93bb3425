// SPDX-License-Identifier: GPL-2.0
/*
 * Frames of nmethods. At a Java call, one has its nominal size and ends in a
 * frame record (JDK 8+). Anywhere else it may be half built, gone already, or
 * have temporaries below it, and the code itself must tell.
 */
#include "arch.h"
#include "memory.h"
#include "rule.h"
#include "scan.h"
#include "steps.h"

enum jstack_end walk_step_java_call(struct walk *w,
				    const struct walk_site *site)
{
	u64 sp = w->at.sp + site->shape.sp.offset;
	struct walk_cursor caller = { .sp = sp };

	walk_report_cursor(w,
			   walk_emit(w, JSTACK_FRAME_COMPILED, w->at.pc,
				     site->frame.id),
			   w->at);
	if (!walk_on_stack(w, w->at.sp, 1))
		return JSTACK_END_STACK;
	if (!walk_stack_word(w, sp - WORD, &caller.pc))
		return walk_stack_failure(w, sp - WORD);
	caller.pc &= w->request.code_mask;
	/* Only an interpreted caller needs it, and will fail without. */
	walk_stack_word(w, sp - FRAME_RECORD, &caller.fp);
	return walk_move(w, &caller, ARRIVED_FROM_JAVA);
}

static enum walk_verdict try_shape(struct walk *w, const struct walk_site *site,
				   struct walk_cursor *caller)
{
	/* Adapters and OSR entries align sp, as compiled callers do. */
	if (!walk_follow(w, &site->shape, caller) || caller->sp % FRAME_RECORD)
		return CALLER_REFUTED;
	return walk_verify_caller(w, caller, site->block,
				  site->block + site->code_bytes);
}

/* The remembered shape has led to a caller with no better than @verdict. */
static enum walk_verdict think_again(struct walk *w, struct walk_site *site,
				     enum walk_verdict verdict,
				     struct walk_cursor *caller)
{
	bool assumed = site->flags & SITE_SHAPE_ASSUMED;
	struct walk_blob blob;

	if ((!assumed && verdict != CALLER_REFUTED) ||
	    !walk_find_blob(w, site->frame.addr, &blob))
		return verdict;
	if (assumed) {
		walk_scan_nmethod(w, &blob, site->frame.addr, w->arrival,
				  SCAN_LONG, &site->shape);
		return try_shape(w, site, caller);
	}
	/* What looked like a way out may be a jump with lr set to come back. */
	if (!walk_within(caller->pc, blob.code_start, blob.stubs))
		return verdict;
	site->shape = walk_record_shape(w->arch->sp, blob.frame_bytes);
	return try_shape(w, site, caller);
}

enum jstack_end walk_step_compiled(struct walk *w,
				   const struct walk_site *cached)
{
	struct walk_site site = *cached; /* verifying looks up other sites */
	u32 index = w->nr_frames;
	struct walk_cursor caller = { 0 };
	enum walk_verdict verdict;

	walk_emit(w, JSTACK_FRAME_COMPILED, site.frame.addr, site.frame.id);
	if (!walk_interrupted(w))
		walk_report_cursor(w, &w->request.frames[index], w->at);
	/*
	 * Call stubs and handlers run on the whole frame. On x86-64 a return
	 * address may lie below it, which shows in the alignment of sp.
	 */
	if (site.flags & SITE_IN_STUB_SECTION)
		site.shape.sp.offset += w->at.sp % FRAME_RECORD;

	verdict = try_shape(w, &site, &caller);
	if (verdict < CALLER_ADJOINS)
		verdict = think_again(w, &site, verdict, &caller);
	/* The code vouches for the slot, so a call site patched since will do. */
	if (verdict == CALLER_REFUTED)
		return JSTACK_END_COMPILED;
	walk_guess(w, index, &caller, ARRIVED_FROM_JAVA);
	w->doubt.weak |= verdict == CALLER_DOUBTFUL;
	return WALK_ON;
}

/*
 * The frame's return address was patched to its nmethod's deopt handler, and
 * the real one put in a slot of the frame (JDK 8+). Emits nothing: the next
 * step sees an ordinary call.
 */
enum jstack_end walk_step_deoptimized(struct walk *w)
{
	struct walk_cursor frame = w->at;
	struct walk_blob blob;

	if (!walk_find_blob(w, frame.pc, &blob) ||
	    !walk_stack_word(w, frame.sp + blob.orig_pc_offset, &frame.pc))
		return JSTACK_END_DEOPT;
	frame.pc &= w->request.code_mask;
	if (!walk_within(frame.pc, blob.code_start, blob.stubs + 1))
		return JSTACK_END_DEOPT;
	return walk_move(w, &frame, ARRIVED_FROM_JAVA);
}
