// SPDX-License-Identifier: GPL-2.0
/*
 * From a virtual thread's frames on the stack to those in the heap, and on to
 * its carrier's (JDK 21+).
 *
 * Frames are thawed a few at a time, and the oldest of them returns to a barrier.
 * The rest are in a list of chunks. The carrier's go on at enterSpecial, whose sp
 * is the ContinuationEntry. Nested continuations have one each.
 *
 * Two parties change the chunks. The carrier is the thread being walked, so it
 * stands still, if perhaps half way: see freeze.c. A collector does not, if
 * the carrier is blocked or in native code: see struct heap_view.
 */
#include "freeze.h"
#include "memory.h"
#include "rule.h"
#include "scan.h"
#include "steps.h"

#define MAX_NESTED_CONTINUATIONS 16
#define MAX_EPILOGUE_BYTES 64
/* Nothing lies so low, and ZGC's null has only bits of colour. */
#define MIN_REFERENCE (1 << 16)
/* In the first word of a copy that Shenandoah has left behind. */
#define MARK_FORWARDED 3

/* Taken before and after the chunks are read. They count only if the two agree. */
struct heap_view {
	u64 collections;
	u64 bad_mask;
	u64 colour_bits;
	u64 tail; /* the newest chunk */
};

static const struct jstack_field whole_word = { .width = WORD };

static bool read_variable(struct walk *w, u64 addr, u64 *value)
{
	*value = 0;
	return !addr || walk_read_field(w, addr, whole_word, value);
}

static bool find_newest_copy(struct walk *w, u64 *object)
{
	u64 mark;

	if (!*object || *object % WORD || !read_variable(w, *object, &mark))
		return false;
	if ((mark & MARK_FORWARDED) == MARK_FORWARDED)
		*object = mark & -WORD;
	return *object;
}

/* Moves *@object along a reference, maybe to null. Fails where ZGC would mend it. */
static bool follow(struct walk *w, const struct heap_view *view, u64 *object,
		   struct jstack_field field)
{
	const struct jstack_chunks *layout = &w->vm->chunks;
	u64 value;

	if (!walk_read_field(w, *object, field, &value))
		return false;
	if (field.width == WORD ? value < MIN_REFERENCE : !value) {
		*object = 0;
		return true;
	}
	*object = field.width == WORD ?
			  value >> view->colour_bits % 64 :
			  layout->oop_base + (value << layout->oop_shift);
	return !(value & view->bad_mask) && find_newest_copy(w, object);
}

/*
 * ZGC updates a blocked thread's entry late, when another object may have the old
 * address. The references that lead there from the thread show when they are stale.
 */
static bool is_threads_own(struct walk *w, const struct heap_view *view,
			   u64 thread, u64 continuation)
{
	const struct jstack_chunks *layout = &w->vm->chunks;
	u64 object;

	return !layout->thread_vthread.width ||
	       (walk_read_field(w, thread, layout->thread_vthread, &object) &&
		follow(w, view, &object, whole_word) && object &&
		follow(w, view, &object, layout->vthread_continuation) &&
		object == continuation);
}

/* A collection sets its flag and adds to the count before it moves anything. */
static bool world_is_running(struct walk *w, u64 *collections)
{
	const struct jstack_chunks *layout = &w->vm->chunks;
	u64 active = true;

	smp_rmb(); /* the chunks, if read already, then the count */
	if (!walk_read_field(w, layout->collector, layout->collector_count,
			     collections))
		return false;
	smp_rmb(); /* the count, then the flag */
	walk_read_field(w, layout->collector, layout->collector_active,
			&active);
	smp_rmb(); /* the flag, then all references */
	return !active;
}

static bool take_view(struct walk *w, const struct walk_mount *mount,
		      struct heap_view *view)
{
	const struct jstack_chunks *layout = &w->vm->chunks;

	return world_is_running(w, &view->collections) &&
	       read_variable(w, layout->oop_bad_mask, &view->bad_mask) &&
	       read_variable(w, layout->oop_colour_bits, &view->colour_bits) &&
	       walk_read_field(w, mount->entry, layout->entry_continuation,
			       &view->tail) &&
	       find_newest_copy(w, &view->tail) &&
	       is_threads_own(w, view, mount->thread, view->tail) &&
	       follow(w, view, &view->tail, layout->continuation_tail) &&
	       view->tail;
}

/* Keeps the frames of each chunk that is sound to its bottom, or to the depth limit. */
static bool emit_list(struct walk *w, const struct walk_mount *mount,
		      const struct heap_view *view)
{
	u64 chunk = view->tail;

	for (bool is_tail = true; chunk; is_tail = false) {
		u32 first = w->nr_frames;
		bool whole = walk_emit_chunk(w, chunk);
		bool linked =
			follow(w, view, &chunk, w->vm->chunks.chunk_parent);
		const struct walk_tail tail = { view->tail,
						&w->request.frames[first],
						chunk };

		if (w->nr_frames == first) {
			/* Only the tail can be empty. */
			if (!whole || !is_tail)
				return false;
		} else if ((!whole && !walk_full(w)) ||
			   (is_tail && !mount->thawing &&
			    !walk_join_tail(w, mount, &tail))) {
			w->nr_frames = first;
			return false;
		}
		if (!whole || !linked)
			return false;
	}
	return true;
}

/* Emits the frozen frames that it can vouch for. Returns whether those are all. */
static bool emit_chunks(struct walk *w, const struct walk_mount *mount)
{
	const u64 low = w->stack.low, high = w->stack.high;
	const struct walk_cursor at = w->at;
	const u32 first = w->nr_frames;
	struct heap_view before, after;
	bool all;

	if (!w->vm->chunks.yield_end || !take_view(w, mount, &before))
		return false;
	all = emit_list(w, mount, &before);
	walk_open_window(&w->stack, low, high);
	w->at = at;
	if (!take_view(w, mount, &after) ||
	    memcmp(&before, &after, sizeof(after)) != 0)
		w->nr_frames = first;
	return all && w->nr_frames > first;
}

static bool find_mount(struct walk *w, u64 sp, struct walk_mount *mount)
{
	mount->yielder = walk_find_yielder(w);
	mount->thread = walk_java_thread(w);
	if (!mount->thread || !w->vm->continuation_return ||
	    !walk_read_field(w, mount->thread, w->vm->thread_continuation,
			     &mount->entry)) {
		w->novel = true;
		return false;
	}
	for (int nested = 0; mount->entry < sp; nested++)
		if (nested == MAX_NESTED_CONTINUATIONS ||
		    !walk_read_field(w, mount->entry,
				     w->vm->chunks.entry_parent, &mount->entry))
			return false;
	return true;
}

bool walk_emit_frozen(struct walk *w, u64 sp)
{
	struct walk_mount mount = { .thawing = false };

	return (find_mount(w, sp, &mount) && emit_chunks(w, &mount)) ||
	       walk_emit_gap(w, JSTACK_GAP_FROZEN);
}

/*
 * A guess may have found a stale copy of the barrier's address. The true one lies
 * just below the entry and the oldest frame's stack arguments, unless that frame
 * is interpreted; and then its own link has led here.
 */
static bool is_stale_barrier(struct walk *w, u64 entry)
{
	u64 argsize;

	return w->doubt.pending &&
	       w->request.frames[w->nr_frames - 1].kind !=
		       JSTACK_FRAME_INTERPRETED &&
	       walk_read_field(w, entry, w->vm->chunks.entry_argsize,
			       &argsize) &&
	       w->at.sp < ((entry - argsize * WORD) & -FRAME_RECORD);
}

static enum jstack_end step_to_carrier(struct walk *w, bool thawing)
{
	struct walk_cursor carrier = { .pc = w->vm->continuation_return };
	struct walk_mount mount = { .thawing = thawing };
	u32 first;

	if (!find_mount(w, w->at.sp, &mount) ||
	    (!thawing && is_stale_barrier(w, mount.entry)))
		return JSTACK_END_CONTINUATION;
	if (thawing && !walk_emit_gap(w, JSTACK_GAP_FROZEN))
		return JSTACK_END_TRUNCATED;
	first = w->nr_frames;
	if (!emit_chunks(w, &mount) && (!thawing || w->nr_frames > first) &&
	    !walk_emit_gap(w, JSTACK_GAP_FROZEN))
		return JSTACK_END_TRUNCATED;
	carrier.sp = mount.entry;
	return walk_move(w, &carrier, ARRIVED_FROM_JAVA);
}

enum jstack_end walk_step_thaw_barrier(struct walk *w)
{
	return step_to_carrier(w, false);
}

/* From JDK 24, one stub drops the entry and returns in enterSpecial's place. */
static bool follow_epilogue(struct walk *w, struct walk_cursor *caller)
{
	const struct walk_scan scan = { .pc = w->at.pc,
					.start = w->at.pc,
					.end = w->at.pc + MAX_EPILOGUE_BYTES,
					.patience = SCAN_SHORT };
	u64 entry, thread = walk_java_thread(w);
	struct walk_shape shape;

	return thread && walk_interrupted(w) &&
	       walk_read_field(w, thread, w->vm->thread_continuation, &entry) &&
	       !entry && walk_scan(w, &scan, &shape) == SCAN_CERTAIN &&
	       walk_follow(w, &shape, caller);
}

/*
 * The barrier's blob holds only the stubs that thaw. They move sp as they please,
 * and take frames from the tail before they put them on the stack: hence a gap.
 */
enum jstack_end walk_step_thaw_stub(struct walk *w)
{
	u32 index = w->nr_frames;
	struct walk_cursor caller;

	walk_emit(w, JSTACK_FRAME_STUB, w->at.pc, 0);
	if (follow_epilogue(w, &caller))
		return walk_guess(w, index, &caller, ARRIVED_FROM_JAVA);
	return step_to_carrier(w, true);
}
