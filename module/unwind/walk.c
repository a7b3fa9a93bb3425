// SPDX-License-Identifier: GPL-2.0
/* The main loop: step from frame to frame, and recover where that fails. */
#include "arch.h"
#include "memory.h"
#include "site.h"
#include "steps.h"

/* The bounds on a walk's work, whatever the target holds. */
#define STEPS_PER_FRAME 2
#define FETCHES_PER_FRAME 4
#define SPARE_FETCHES 4096
#define MAX_DECODES 4096

/* Stale words do not make a chain this long, so it proves a guess as a root does. */
#define CONVINCING_FRAMES 64

#define GOLDEN_RATIO 0x9e3779b97f4a7c15

size_t walk_size(void)
{
	return sizeof(struct walk);
}

void walk_init(struct walk *w, enum jstack_arch arch)
{
	w->arch = arch == JSTACK_ARCH_AARCH64 ? &walk_aarch64 : &walk_x86_64;
}

struct walk_request *walk_request(struct walk *w)
{
	return &w->request;
}

/* Once the ids wrap round, an old entry could pass for one of this walk's. */
static void forget_all(struct walk *w)
{
	memset(w->sites, 0, sizeof(w->sites));
	memset(w->calls, 0, sizeof(w->calls));
	memset(w->methods, 0, sizeof(w->methods));
	w->id = 1;
}

static void start(struct walk *w)
{
	const struct walk_request *request = &w->request;
	const struct walk_regs *regs = &request->regs;
	const struct walk_arch *arch = w->arch;

	w->at.pc = regs->pc & request->code_mask;
	w->at.sp = regs->regs[arch->sp];
	w->at.fp = regs->known >> arch->fp & 1 ? regs->regs[arch->fp] : 0;
	w->arrival = ARRIVED_INTERRUPTED;
	w->nr_frames = 0;
	if (unlikely(!++w->id))
		forget_all(w);
	w->fetches_left = WALK_READ_BATCH;
	w->fetches_in_reserve = request->max_frames * FETCHES_PER_FRAME +
				SPARE_FETCHES - WALK_READ_BATCH;
	w->decodes_left = MAX_DECODES;
	w->novel = false;
	w->anchor_sp = 0;
	w->callee_fp = 0;
	w->doubt.pending = false;
	w->anchor = 0;
	w->thread_anchor_spent = false;
	w->thread_register = 0;
	w->vm = request->map ? request->map->hotspot : NULL;
	walk_enter_stack(w);

	if (request->map) {
		w->map_serial = request->map->serial;
		w->mixer = (2 * w->map_serial + 1) * GOLDEN_RATIO;
	}
	if (!request->thread && regs->known >> arch->thread & 1 &&
	    walk_find_heap(w, w->at.pc))
		w->thread_register = regs->regs[arch->thread];
}

/* It may be a library that the reader has yet to hear of, so show the pc. */
static enum jstack_end step_unknown(struct walk *w)
{
	if (w->arrival != ARRIVED_FROM_JAVA && !walk_find_heap(w, w->at.pc)) {
		walk_emit(w, JSTACK_FRAME_NATIVE, w->at.pc, 0);
		w->novel = true;
	}
	return JSTACK_END_UNKNOWN_CODE;
}

static enum jstack_end step(struct walk *w)
{
	const struct walk_site *site = walk_site(w, w->at.pc, w->arrival);

	switch (site->kind) {
	case SITE_JAVA_CALL:
		return walk_step_java_call(w, site);
	case SITE_COMPILED:
		return walk_step_compiled(w, site);
	case SITE_DEOPTIMIZED:
		return walk_step_deoptimized(w);
	case SITE_INTERPRETED:
		return walk_step_interpreted(w);
	case SITE_METHOD_ENTRY:
		return walk_step_method_entry(w, site);
	case SITE_BARE_INTERPRETER:
		return walk_step_bare_interpreter(w);
	case SITE_STUB:
	case SITE_BARE_STUB:
		return walk_step_stub(w, site);
	case SITE_ENTRY:
		return walk_step_entry(w);
	case SITE_THAW_BARRIER:
		return walk_step_thaw_barrier(w);
	case SITE_THAW_STUB:
		return walk_step_thaw_stub(w);
	case SITE_NATIVE:
		return walk_step_native(w, site);
	case SITE_BARE_NATIVE:
		return walk_step_bare_native(w);
	case SITE_SIGNAL:
		return walk_step_signal(w);
	case SITE_ROOT:
		walk_emit(w, JSTACK_FRAME_NATIVE, w->at.pc, 0);
		return JSTACK_END_ROOT;
	default:
		return step_unknown(w);
	}
}

/* Is @frame the one that the anchor is about to give again? */
static bool is_anchors_own(struct walk *w, const struct jstack_frame *frame,
			   u64 anchor_pc)
{
	struct walk_blob blob;

	if (frame->kind != JSTACK_FRAME_STUB)
		return frame->kind != JSTACK_FRAME_NATIVE;
	return walk_find_blob(w, anchor_pc, &blob) &&
	       walk_within(frame->addr, blob.code_start, blob.code_end);
}

/* @last is the index of the frame at which the walk failed. */
static enum jstack_end resume_at_anchor(struct walk *w, u32 last,
					const struct walk_cursor *anchor)
{
	const struct jstack_frame *frames = w->request.frames;

	if (last < w->nr_frames && is_anchors_own(w, &frames[last], anchor->pc))
		w->nr_frames = last;
	else if (!walk_emit_gap(w, JSTACK_GAP_NATIVE))
		return JSTACK_END_TRUNCATED;

	w->anchor = 0;
	w->thread_anchor_spent = true;
	w->anchor_sp = anchor->sp;
	return walk_move(w, anchor, ARRIVED_FROM_JAVA);
}

/*
 * The step that began with @index frames has failed. Take back all that rested
 * on a guess, and go on from the JVM's note of its last Java frame, if any.
 */
static enum jstack_end recover(struct walk *w, u32 index, enum jstack_end end)
{
	struct walk_cursor anchor;
	u64 sp = w->at.sp;

	if (w->doubt.pending) {
		w->doubt.pending = false;
		index = w->doubt.index;
		sp = w->doubt.sp;
		w->nr_frames = index + 1;
	}
	if (walk_find_anchor(w, sp, &anchor))
		return resume_at_anchor(w, index, &anchor);
	if (w->fetches_left < 0)
		return JSTACK_END_BUDGET;
	return w->request.map->flags & JSTACK_MAP_STARTING ?
		       JSTACK_END_STARTING :
		       end;
}

/* Takes the frames that need no step. Returns whether there is room for one. */
static bool run_to_step(struct walk *w)
{
	if (w->arrival == ARRIVED_FROM_JAVA && !walk_full(w))
		walk_run(w);
	return !walk_full(w);
}

static enum jstack_end follow_map(struct walk *w)
{
	for (u32 steps = w->request.max_frames * STEPS_PER_FRAME;
	     run_to_step(w); steps--) {
		u32 index = w->nr_frames;
		enum jstack_end end = steps ? step(w) : JSTACK_END_BUDGET;

		if (likely(end == WALK_ON))
			continue;
		if (end > JSTACK_END_TRUNCATED)
			end = recover(w, index, end);
		if (end != WALK_ON)
			return end;
		if (!steps)
			return JSTACK_END_BUDGET;
	}
	/* A stack that is exactly as deep as the limit is whole. */
	return walk_is_root(w) ? JSTACK_END_ROOT : JSTACK_END_TRUNCATED;
}

struct walk_result walk_stack(struct walk *w)
{
	enum jstack_end end;

	start(w);
	end = w->request.map ? follow_map(w) : walk_frame_pointers(w);
	if (end == JSTACK_END_TRUNCATED && w->doubt.pending && w->doubt.weak &&
	    w->nr_frames - w->doubt.index < CONVINCING_FRAMES)
		w->nr_frames = w->doubt.index + 1;
	return (struct walk_result){ w->nr_frames, end, w->novel };
}

#ifndef __KERNEL__
struct walk_result walk_chunk(struct walk *w, u64 chunk, bool same_code)
{
	enum jstack_end end = JSTACK_END_ROOT;

	w->id -= same_code;
	start(w);
	if (!w->vm || !walk_emit_chunk(w, chunk))
		end = walk_full(w) ? JSTACK_END_TRUNCATED :
				     JSTACK_END_CONTINUATION;
	if (end == JSTACK_END_CONTINUATION)
		w->nr_frames = 0;
	return (struct walk_result){ w->nr_frames, end, w->novel };
}
#endif
