// SPDX-License-Identifier: GPL-2.0
/* Generated code that is no Java method: stubs, adapters and runtime blobs. */
#include "aarch64.h"
#include "memory.h"
#include "rule.h"
#include "scan.h"
#include "steps.h"

struct bare_stub {
	struct walk_blob blob;
	struct walk_cursor caller;
	enum walk_verdict verdict;
};

static bool leads_to_caller(struct walk *w, struct bare_stub *stub,
			    const struct walk_shape *shape,
			    enum walk_verdict needed)
{
	if (!walk_follow(w, shape, &stub->caller))
		return false;
	stub->verdict = walk_verify_caller(
		w, &stub->caller, stub->blob.code_start, stub->blob.code_end);
	return stub->verdict >= needed;
}

static bool is_hint(const struct jstack_rule *rule)
{
	return rule && (rule->kind == JSTACK_RULE_STUB ||
			rule->kind == JSTACK_RULE_LEAF_STUB);
}

/*
 * A hint may stand in the place of a stub's rules. Or it stands behind them, for
 * the pcs that they miss: one length of the range further on, past its end.
 */
static const struct jstack_rule *find_hint(const struct walk *w, u64 *entry)
{
	const struct walk_range *range =
		walk_find_range(w->request.map, w->at.pc);
	const struct jstack_rule *rule = walk_find_rule(range, w->at.pc, entry);
	u64 length;

	if (!range || is_hint(rule))
		return rule;
	length = range->end - range->start;
	rule = walk_find_rule(range, w->at.pc + length, entry);
	if (!is_hint(rule) || *entry < range->end)
		return NULL;
	*entry -= length;
	return rule;
}

/* The reader may have said where the stub begins, and that it is a listed leaf. */
static bool hinted_shape(struct walk *w, struct walk_shape *shape)
{
	u64 entry;
	const struct jstack_rule *hint =
		w->arch->stub_shape ? find_hint(w, &entry) : NULL;

	return hint &&
	       w->arch->stub_shape(w, entry,
				   hint->kind == JSTACK_RULE_LEAF_STUB, shape);
}

/* From the best evidence to the worst; the worst needs the strongest proof. */
static bool guess_caller(struct walk *w, struct bare_stub *stub)
{
	const struct walk_scan scan = {
		.pc = w->at.pc,
		.start = stub->blob.code_start,
		.end = stub->blob.code_end,
		.patience = SCAN_LONG,
		.after_call = !walk_interrupted(w),
		.is_adapter = stub->blob.is_adapter,
	};
	struct walk_shape scanned, shape;
	enum walk_scan_result result = walk_scan(w, &scan, &scanned);

	if (result == SCAN_CERTAIN &&
	    leads_to_caller(w, stub, &scanned, CALLER_PLAUSIBLE))
		return true;
	/* c2i has its call patched to go straight to the method (JDK 8 to 27). */
	if (scan.is_adapter && result == SCAN_CERTAIN && !walk_calls_push(w) &&
	    leads_to_caller(w, stub, &scanned, CALLER_DOUBTFUL))
		return true;
	/* x86-64's c2i moves the return address, and puts an argument in its place. */
	if (scan.is_adapter && result == SCAN_CERTAIN && walk_calls_push(w)) {
		scanned.pc = (struct jstack_value){ .base = w->arch->sp,
						    .deref = 1 };
		return leads_to_caller(w, stub, &scanned, CALLER_PLAUSIBLE);
	}
	if (hinted_shape(w, &shape) &&
	    leads_to_caller(w, stub, &shape, CALLER_PLAUSIBLE))
		return true;
	/* fp may as well be that of some frame further out. */
	shape = walk_record_shape(w->arch->fp, FRAME_RECORD);
	if (leads_to_caller(w, stub, &shape, CALLER_DIRECT))
		return true;
	return result == SCAN_ASSUMED &&
	       leads_to_caller(w, stub, &scanned, CALLER_PLAUSIBLE);
}

static enum jstack_end step_bare(struct walk *w, u32 index)
{
	struct bare_stub stub;

	if (!walk_find_blob(w, w->at.pc, &stub.blob))
		return JSTACK_END_STUB;
	if (!stub.blob.is_named)
		return JSTACK_END_MEMORY;
	if (!guess_caller(w, &stub))
		return JSTACK_END_STUB;
	walk_guess(w, index, &stub.caller, ARRIVED_FROM_LEAF);
	w->doubt.weak |= stub.verdict == CALLER_DOUBTFUL;
	return WALK_ON;
}

/* An anchor's pc need not be the call's, but its sp suits the blob's frame size. */
static bool follow_frame_size(struct walk *w, struct walk_cursor *caller)
{
	struct walk_shape shape;
	struct walk_blob blob;

	if (!walk_find_blob(w, w->at.pc, &blob) || !blob.frame_bytes)
		return false;
	shape = walk_record_shape(w->arch->sp, blob.frame_bytes);
	return walk_follow(w, &shape, caller);
}

static bool is_java_return(struct walk *w, struct walk_cursor *caller, u64 pc)
{
	caller->pc = pc & w->request.code_mask;
	return walk_find_heap(w, caller->pc) &&
	       walk_verify_caller(w, caller, 0, 0) >= CALLER_PLAUSIBLE;
}

/*
 * aarch64's forward_exception keeps lr in x19 while it calls the VM (JDK 8+), and
 * rules do not restore that. Either it is still there, or the callee has saved
 * it where compilers put the first such register: just above the frame record.
 */
static bool find_hidden_link(struct walk *w, const struct walk_shape *shape,
			     struct walk_cursor *caller)
{
	u64 saved;

	if (shape->pc.base != A64_FIRST_SAVED || shape->pc.deref ||
	    shape->sp.base != A64_SP || shape->sp.deref || shape->sp.offset < 0)
		return false;
	caller->sp = w->at.sp + shape->sp.offset;
	caller->fp = w->at.fp;
	if (is_java_return(w, caller, w->request.regs.regs[A64_FIRST_SAVED]))
		return true;
	return w->callee_fp < w->at.sp &&
	       walk_stack_word(w, w->callee_fp + FRAME_RECORD, &saved) &&
	       is_java_return(w, caller, saved);
}

enum jstack_end walk_step_stub(struct walk *w, const struct walk_site *site)
{
	u32 index = w->nr_frames;
	struct walk_cursor caller;
	enum jstack_end end;

	walk_emit(w, JSTACK_FRAME_STUB, w->at.pc, 0);
	if (site->flags & SITE_REPLACES_FRAMES && walk_step_replaced(w, &end))
		return end;
	if (w->at.sp == w->anchor_sp && follow_frame_size(w, &caller))
		return walk_move(w, &caller, ARRIVED_FROM_LEAF);
	if (site->kind == SITE_STUB && walk_follow(w, &site->shape, &caller))
		return walk_move(w, &caller, ARRIVED_FROM_LEAF);
	if (site->kind == SITE_STUB &&
	    find_hidden_link(w, &site->shape, &caller))
		return walk_guess(w, index, &caller, ARRIVED_FROM_LEAF);
	/*
	 * On aarch64 the interpreter's math entries keep lr in a register that
	 * their callee has hidden. They leave fp alone, and compilers never call them.
	 */
	if (walk_in_interpreter(w, w->at.pc) &&
	    walk_interpreted_fits(w, &w->at))
		return walk_full(w) ? JSTACK_END_TRUNCATED :
				      walk_step_interpreted(w);
	return step_bare(w, index);
}
