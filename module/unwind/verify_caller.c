// SPDX-License-Identifier: GPL-2.0
/*
 * Dead stack slots are full of old return addresses, so a caller that no rule
 * gave is verified twice: here, and by the walk going on to an entry frame.
 */
#include "arch.h"
#include "memory.h"
#include "rule.h"
#include "site.h"
#include "steps.h"

/* Both ABIs, and HotSpot's compiled code, keep sp so aligned at a call. */
#define CALL_ALIGNMENT 16

/* They hold the longest call, wherever in the last of them it ends. */
#define CALL_WORDS 3

/* Every sample verifies a call, and a peek costs half as much as a refill. */
static void preload_call(struct walk *w, u64 pc)
{
	u64 start = ((pc - 1) & -WORD) - (u64)(CALL_WORDS - 1) * WORD;

	if (start < w->code.low || !walk_charge(w, 1) ||
	    !walk_peek_once(w, w->code.words, start, CALL_WORDS))
		return;
	w->code.start = start;
	w->code.bytes = (u64)CALL_WORDS * WORD;
}

static bool follows_call(struct walk *w, u64 pc, u64 *target)
{
	const struct jstack_code_heap *heap = walk_find_heap(w, pc);
	const struct walk_range *range =
		heap ? NULL : walk_find_range(w->request.map, pc - 1);

	*target = 0;
	if (!heap && !range)
		return false;
	walk_open_window(&w->code, heap ? heap->start : range->start, pc);
	preload_call(w, pc);
	return w->arch->follows_call(w, pc, target);
}

/* A call may also go by way of a stub, or of the caller's own trampoline. */
static bool is_other_method(struct walk *w, u64 target, u64 pc)
{
	struct walk_blob blob;

	return walk_find_blob(w, target, &blob) && blob.is_nmethod &&
	       blob.frame_bytes &&
	       !walk_within(pc, blob.code_start, blob.code_end);
}

static bool is_deoptimized(struct walk *w, const struct walk_cursor *caller)
{
	return walk_site(w, caller->pc, ARRIVED_FROM_LEAF)->kind ==
		       SITE_DEOPTIMIZED &&
	       caller->sp % CALL_ALIGNMENT == 0;
}

enum walk_verdict walk_verify_caller(struct walk *w,
				     const struct walk_cursor *caller,
				     u64 start, u64 end)
{
	const struct jstack_hotspot *vm = w->vm;
	u64 target, pc = caller->pc;

	/* x86-64 pushes the address of a return entry that follows no call. */
	if (walk_in_interpreter(w, pc))
		return walk_interpreted_fits(w, caller) ? CALLER_ADJOINS :
							  CALLER_REFUTED;
	if (vm && pc && pc == vm->call_stub_return)
		return walk_call_wrapper(w, caller) ? CALLER_ADJOINS :
						      CALLER_REFUTED;
	if (vm && pc && pc == vm->continuation_barrier)
		return CALLER_PLAUSIBLE;

	if (!follows_call(w, pc, &target))
		return is_deoptimized(w, caller) ? CALLER_PLAUSIBLE :
						   CALLER_REFUTED;
	if (walk_within(target, start, end))
		return CALLER_DIRECT;
	return is_other_method(w, target, pc) ? CALLER_DOUBTFUL :
						CALLER_PLAUSIBLE;
}
