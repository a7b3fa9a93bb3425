// SPDX-License-Identifier: GPL-2.0
/*
 * aarch64: the shape of a stub that has no rule and is too long to read to its
 * end. Its first instructions count for more than its being listed as a leaf,
 * since a stub keeps its name from release to release but not its shape.
 */
#include "aarch64.h"
#include "rule.h"

/* How far into a stub its one push may come, after checks of its arguments. */
#define MAX_PROLOGUE_INSNS 8

static bool sets_up_fp(struct walk *w, u64 pc)
{
	struct walk_insn insn;

	walk_aarch64_decode(w, pc, &insn);
	return insn.kind == INSN_FP_FROM_SP && !insn.slot;
}

/* The cursor is past @push, the stub's first instruction that moves sp. */
static bool shape_after_push(struct walk *w, u64 pc,
			     const struct walk_insn *push,
			     struct walk_shape *shape)
{
	u64 next = pc + A64_INSN_BYTES;

	if (push->kind != INSN_PLAIN || push->sp_delta > 0)
		return false;
	shape->sp.offset = -push->sp_delta;
	if (push->flags & INSN_STORES_LR && w->at.pc > next &&
	    sets_up_fp(w, next)) {
		*shape = walk_record_shape(A64_FP, FRAME_RECORD);
		shape->sp.offset = -push->sp_delta;
		shape->fp.offset = push->sp_delta;
		shape->pc.offset = push->sp_delta + WORD;
	}
	return true;
}

bool walk_aarch64_stub_shape(struct walk *w, u64 entry, bool leaf,
			     struct walk_shape *shape)
{
	struct walk_insn insn;
	u64 pc = entry;

	*shape = w->arch->frameless;
	walk_open_window(&w->code, entry, w->at.pc + A64_INSN_BYTES);
	walk_aarch64_decode(w, w->at.pc, &insn);
	if (insn.kind == INSN_RETURN)
		return true;

	for (int i = 0; i < MAX_PROLOGUE_INSNS; i++, pc += A64_INSN_BYTES) {
		if (pc == w->at.pc)
			return true;
		walk_aarch64_decode(w, pc, &insn);
		if (insn.sp_delta)
			return shape_after_push(w, pc, &insn, shape);
		if (insn.kind != INSN_PLAIN && insn.kind != INSN_BRANCH &&
		    insn.kind != INSN_SAVE_SP)
			break;
	}
	return leaf;
}
