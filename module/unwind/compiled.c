// SPDX-License-Identifier: GPL-2.0
/*
 * Frames of nmethods. At a Java call, one has its nominal size and ends in a
 * frame record (JDK 8+). Anywhere else it may be half built, gone already, or
 * have temporaries below it, and the code itself must tell.
 */
#include "arch.h"
#include "memory.h"
#include "proof.h"
#include "rule.h"
#include "scan.h"
#include "site.h"
#include "steps.h"

/* A run reads up to four words a frame, and is charged as for so many windows. */
#define MAX_RUN WALK_WINDOW_WORDS
#define READS_PER_RUN 4

static enum walk_scan_result
scan_nmethod(struct walk *w, const struct walk_blob *blob, u64 pc,
	     enum walk_arrival arrival, s32 patience, struct walk_shape *shape)
{
	const struct walk_scan scan = {
		.pc = pc,
		.start = blob->code_start,
		.end = blob->stubs,
		.patience = pc < blob->frame_complete ? SCAN_LONG : patience,
		.after_call = arrival != ARRIVED_INTERRUPTED,
		.frame_bytes = blob->frame_bytes,
		.frame_complete = blob->frame_complete,
	};

	return walk_scan(w, &scan, shape);
}

void walk_describe_compiled(struct walk *w, const struct walk_blob *blob,
			    enum walk_arrival arrival, struct walk_site *site)
{
	u64 pc = site->frame.addr;

	site->kind = SITE_COMPILED;
	site->shape = walk_record_shape(w->arch->sp, blob->frame_bytes);

	if (blob->frame_bytes < FRAME_RECORD) {
		/* A method handle intrinsic only jumps on, but for GC barriers. */
		if (arrival == ARRIVED_FROM_JAVA ||
		    !scan_nmethod(w, blob, pc, arrival, SCAN_LONG,
				  &site->shape))
			site->kind = SITE_UNKNOWN;
	} else if (pc == blob->deopt_handler || pc == blob->deopt_mh_handler) {
		site->kind = SITE_DEOPTIMIZED;
	} else if (arrival == ARRIVED_FROM_JAVA) {
		site->kind = SITE_JAVA_CALL;
	} else if (pc >= blob->stubs) {
		site->flags = SITE_IN_STUB_SECTION;
	} else if (scan_nmethod(w, blob, pc, arrival, SCAN_SHORT,
				&site->shape) != SCAN_CERTAIN) {
		site->flags = SITE_SHAPE_ASSUMED;
	}
}

/*
 * Most of a stack is such frames, and this loop is most of a sample's cost. It
 * stays for as long as they last, and leaves all else to its caller. If it
 * fails, the cursor's sp is that of the last frame that it has emitted.
 */
static __always_inline enum jstack_end
peek_java_calls(struct walk *w, const struct walk_site *site)
{
	struct jstack_frame *frame = &w->request.frames[w->nr_frames];
	const struct jstack_frame *limit = walk_run_limit(w, MAX_RUN);
	const u64 mask = w->request.code_mask, high = w->stack.high;
	u64 pc, sp = w->at.sp, fp;
	void *host = w->request.host;
	struct walk_site *next;

	for (;; site = next) {
		*frame++ = site->frame;
		sp += site->shape.sp.offset;
		if (unlikely(sp > high ||
			     !walk_peek(host, &pc, sp - WORD, 1))) {
			w->nr_frames = frame - w->request.frames;
			w->at.sp = sp - site->shape.sp.offset;
			return sp > high ? JSTACK_END_STACK : JSTACK_END_MEMORY;
		}
		pc &= mask;
		next = walk_site_slot(w, pc, ARRIVED_FROM_JAVA);
		if (next->kind != SITE_JAVA_CALL || frame == limit ||
		    !walk_peek_site(w, next, pc))
			break;
	}
	w->nr_frames = frame - w->request.frames;

	/* fp is an ordinary register here, but an interpreted caller needs it. */
	if (unlikely(!walk_peek(host, &fp, sp - FRAME_RECORD, 1)))
		fp = 0;
	w->at = (struct walk_cursor){ pc, sp, fp };
	return WALK_ON;
}

enum jstack_end walk_step_java_calls(struct walk *w,
				     const struct walk_site *site)
{
	enum jstack_end end;

	walk_note_cursor(w);
	if (!walk_within(w->at.sp, w->stack.low, w->stack.high) ||
	    !walk_charge(w, READS_PER_RUN) ||
	    !walk_begin_peeks(w->request.host, w->at.sp)) {
		walk_emit(w, JSTACK_FRAME_COMPILED, w->at.pc, site->frame.id);
		return walk_stack_failure(w, w->at.sp);
	}
	end = peek_java_calls(w, site);
	walk_end_peeks(w->request.host);
	return end;
}

static enum walk_proof try_shape(struct walk *w, const struct walk_site *site,
				 struct walk_cursor *caller)
{
	/* Adapters and OSR entries align sp, as compiled callers do. */
	if (!walk_follow(w, &site->shape, caller) || caller->sp % FRAME_RECORD)
		return PROOF_REFUTED;
	return walk_prove(w, caller, site->block,
			  site->block + site->code_bytes);
}

/* The remembered shape has led to a caller with no better than @proof. */
static enum walk_proof think_again(struct walk *w, struct walk_site *site,
				   enum walk_proof proof,
				   struct walk_cursor *caller)
{
	bool assumed = site->flags & SITE_SHAPE_ASSUMED;
	struct walk_blob blob;

	if ((!assumed && proof != PROOF_REFUTED) ||
	    !walk_find_blob(w, site->frame.addr, &blob))
		return proof;
	if (assumed) {
		scan_nmethod(w, &blob, site->frame.addr, w->arrival, SCAN_LONG,
			     &site->shape);
		return try_shape(w, site, caller);
	}
	/* What looked like a way out may be a jump with lr set to come back. */
	if (!walk_within(caller->pc, blob.code_start, blob.stubs))
		return proof;
	site->shape = walk_record_shape(w->arch->sp, blob.frame_bytes);
	return try_shape(w, site, caller);
}

enum jstack_end walk_step_compiled(struct walk *w,
				   const struct walk_site *cached)
{
	struct walk_site site = *cached; /* a proof looks up other sites */
	u32 index = w->nr_frames;
	struct walk_cursor caller = { 0 };
	enum walk_proof proof;

	walk_emit(w, JSTACK_FRAME_COMPILED, site.frame.addr, site.frame.id);
	/*
	 * Call stubs and handlers run on the whole frame. On x86-64 a return
	 * address may lie below it, which shows in the alignment of sp.
	 */
	if (site.flags & SITE_IN_STUB_SECTION)
		site.shape.sp.offset += w->at.sp % FRAME_RECORD;

	proof = try_shape(w, &site, &caller);
	if (proof < PROOF_ADJOINS)
		proof = think_again(w, &site, proof, &caller);
	/* The code vouches for the slot, so a call site patched since will do. */
	if (proof == PROOF_REFUTED)
		return JSTACK_END_COMPILED;
	walk_guess(w, index, &caller, ARRIVED_FROM_JAVA);
	w->doubt.weak |= proof == PROOF_DOUBTFUL;
	return WALK_ON;
}
