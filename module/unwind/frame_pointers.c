// SPDX-License-Identifier: GPL-2.0
/*
 * The walk for a process that nobody has described. With no ranges there is no
 * code to read and nothing to prove a caller by, so each one is flagged.
 */
#include "arch.h"
#include "memory.h"
#include "rule.h"
#include "steps.h"

static void emit_caller(struct walk *w, u64 pc)
{
	walk_emit(w, JSTACK_FRAME_NATIVE, pc, 0)->flags =
		JSTACK_FRAME_UNCHECKED;
}

/* A leaf keeps its caller in lr alone. Otherwise its frame record repeats lr. */
static void emit_link_register(struct walk *w)
{
	const u64 *record = walk_stack_words(w, w->at.fp, 2);
	u64 lr, mask = w->request.code_mask;

	if (!walk_full(w) && walk_register(w, w->arch->lr, &lr) && lr &&
	    (!record || (record[1] & mask) != (lr & mask)))
		emit_caller(w, lr & mask);
}

enum jstack_end walk_frame_pointers(struct walk *w)
{
	u64 fp = w->at.fp, floor = w->at.sp;
	u32 known;

	if (walk_full(w))
		return JSTACK_END_TRUNCATED;
	walk_emit(w, JSTACK_FRAME_NATIVE, w->at.pc, 0);
	emit_link_register(w);
	known = w->nr_frames;

	while (fp) {
		const u64 *record = walk_stack_words(w, fp, 2);

		if (fp < floor)
			return JSTACK_END_STACK;
		if (!record)
			return walk_stack_failure(w, fp);
		if (walk_full(w))
			return JSTACK_END_TRUNCATED;
		if (record[1])
			emit_caller(w, record[1] & w->request.code_mask);
		floor = fp + FRAME_RECORD;
		fp = record[0];
	}
	/* Both ABIs end the chain with 0; but zeros and no caller are no chain. */
	return w->nr_frames > known ? JSTACK_END_ROOT : JSTACK_END_NATIVE;
}
