// SPDX-License-Identifier: GPL-2.0
/*
 * A freeze copies the stack's frames to the tail, and leaves them on the stack for
 * a while (JDK 21+). It makes room, moves the anchor to the entry, copies from
 * the oldest frame on, and only then lowers the tail's sp. It runs under doYield,
 * and from JDK 24 in any wait for a monitor too.
 */
#include "freeze.h"

#include "memory.h"

const struct jstack_frame *walk_find_yielder(const struct walk *w)
{
	const struct jstack_frame *frames = w->request.frames;

	for (u32 i = 0; i + 1 < w->nr_frames; i++)
		if (frames[i].kind == JSTACK_FRAME_COMPILED ||
		    frames[i].kind == JSTACK_FRAME_INTERPRETED)
			return walk_within(frames[i].addr,
					   w->vm->chunks.yield_start,
					   w->vm->chunks.yield_end) ?
				       &frames[i + 1] :
				       NULL;
	return NULL;
}

static bool is_same(const struct jstack_frame *a, const struct jstack_frame *b)
{
	return a->addr == b->addr && a->bci == b->bci;
}

/* The freeze is done, so the tail begins with all that is on the stack. */
static bool drop_copies(struct walk *w, const struct jstack_frame *yielder,
			const struct jstack_frame *newest)
{
	struct jstack_frame *frames = w->request.frames;
	struct walk_cursor *cursors = w->request.cursors;
	u32 first = newest - frames, copies = newest - yielder;

	if (first + copies > w->nr_frames || walk_full(w))
		return false;
	for (u32 i = 0; i < copies; i++)
		if (!is_same(&yielder[i], &newest[i]))
			return false;
	w->nr_frames -= copies;
	for (u32 i = first; i < w->nr_frames; i++) {
		frames[i] = frames[i + copies];
		if (WALK_REPORTS_CURSORS && cursors)
			cursors[i] = cursors[i + copies];
	}
	return true;
}

/*
 * Once OSR or deoptimization has replaced its callee, an interpreted frame's record
 * moves, and that of a newer frame may take the very place.
 */
static bool may_be_a_copy(const struct jstack_frame *yielder,
			  const struct jstack_frame *newest)
{
	if (newest->kind != JSTACK_FRAME_INTERPRETED)
		return false;
	while (yielder < newest && !is_same(yielder, newest))
		yielder++;
	return yielder < newest;
}

/* The copy overwrites the record of the tail's newest frame, and then restores it. */
static bool record_is_intact(struct walk *w, u64 chunk)
{
	const struct jstack_chunks *layout = &w->vm->chunks;
	u64 sp, pc, saved;

	return walk_read_field(w, chunk, layout->chunk_sp, &sp) &&
	       walk_read_field(w, chunk, layout->chunk_pc, &pc) &&
	       walk_read(w, &saved,
			 chunk + layout->chunk_header_size + (sp - 1) * WORD,
			 1) &&
	       (saved & w->request.code_mask) == pc;
}

/*
 * An empty tail is reset in two steps. Between them it bares the few words of
 * its last stack arguments, which may pass for one compiled frame.
 */
static bool may_be_bared(const struct walk *w, const struct walk_tail *tail)
{
	return tail->has_parent &&
	       tail->newest == &w->request.frames[w->nr_frames - 1] &&
	       tail->newest->kind != JSTACK_FRAME_INTERPRETED;
}

bool walk_join_tail(struct walk *w, const struct walk_mount *mount,
		    const struct walk_tail *tail)
{
	const struct jstack_hotspot *vm = w->vm;
	const struct jstack_frame *yielder = mount->yielder;
	u64 anchor_sp, flags;

	/* A freeze for a monitor flags the tail before it clears the anchor. */
	if (!walk_read_field(w, mount->thread + vm->thread_anchor,
			     vm->anchor_sp, &anchor_sp) ||
	    !walk_read_field(w, tail->chunk, vm->chunks.chunk_flags, &flags) ||
	    flags & vm->chunks.chunk_preempted)
		return false;
	if (yielder && is_same(yielder, tail->newest))
		return drop_copies(w, yielder, tail->newest);
	if (anchor_sp == mount->entry)
		return yielder && !may_be_a_copy(yielder, tail->newest) &&
		       record_is_intact(w, tail->chunk);
	return !(yielder || (anchor_sp && vm->chunks.chunk_preempted)) ||
	       !may_be_bared(w, tail);
}
