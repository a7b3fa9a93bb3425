// SPDX-License-Identifier: GPL-2.0
/*
 * Most of a stack is Java frames that are calling Java, at pcs and in methods
 * that earlier walks have seen. These loops take a run of them, and are most of a
 * sample's cost. They stop before any other frame, and leave it to its step.
 */
#include "interpreted.h"
#include "memory.h"
#include "site.h"
#include "steps.h"

#define MAX_RUN 256
/* A frame costs up to ten words, so this many make a window's worth. */
#define FRAMES_PER_READ (WALK_WINDOW_WORDS / 10)

struct run {
	struct walk *w;
	void *host;
	u64 load_mask;
	u64 code_mask;
	struct jstack_frame *next;
	const struct jstack_frame *limit;
};

/* The end of what walk_reach() has admitted of the stack, along with @last. */
static __always_inline u64 reach_end(const struct walk *w, u64 last)
{
	u64 end = (last | (WALK_PAGE_SIZE - 1)) + 1;

	return end < w->stack.high ? end : w->stack.high;
}

/* Below *@reached, the stack needs no more checks. */
static __always_inline bool peek_slot(const struct run *run, u64 *value,
				      u64 slot, u64 *reached)
{
	if (likely(slot < *reached) &&
	    walk_load(run->host, value, slot & run->load_mask))
		return true;
	if (slot >= run->w->stack.high || !walk_peek(run->host, value, slot, 1))
		return false;
	*reached = walk_reach(run->host, slot, 1) ? reach_end(run->w, slot) : 0;
	return true;
}

/* Compiled code has fp as an ordinary register, but an interpreted caller needs it. */
static __always_inline struct walk_cursor caller_at(const struct run *run,
						    u64 pc, u64 slot)
{
	struct walk_cursor at = { pc, slot + WORD };

	if (slot + WORD == run->w->at.sp)
		return run->w->at;
	if (unlikely(!walk_peek(run->host, &at.fp, slot - WORD, 1)))
		at.fp = 0;
	return at;
}

/* At a Java call, a frame has its nominal size and ends in a frame record (JDK 8+). */
static __always_inline void take_compiled(struct run *run)
{
	struct walk *w = run->w;
	u64 pc = w->at.pc, slot = w->at.sp - WORD; /* where that pc was */
	u64 return_pc, reached = 0;
	const u32 walk_id = w->id;

	do {
		struct walk_call *call = walk_call_slot(w, pc);

		if (unlikely(call->frame.addr != pc))
			break;
		if (call->checked != walk_id && !walk_peek_call(w, call))
			break;
		if (unlikely(!peek_slot(run, &return_pc,
					slot + call->frame_bytes, &reached)))
			break;
		if (WALK_REPORTS_CURSORS && w->request.cursors)
			walk_report_cursor(w, run->next,
					   caller_at(run, pc, slot));
		slot += call->frame_bytes;
		*run->next = call->frame;
		pc = return_pc & run->code_mask;
	} while (likely(++run->next < run->limit));
	w->at = caller_at(run, pc, slot);
}

static __always_inline bool is_known_return(struct walk *w, u64 pc)
{
	const struct walk_site *site = walk_site_slot(w, pc, ARRIVED_FROM_JAVA);

	return site->frame.addr == pc && site->kind == SITE_INTERPRETED &&
	       site->serial == w->map_serial;
}

/* Admits the frame at @fp. Returns the fp below which all are then admitted. */
static __always_inline u64 reach_frame(const struct run *run, u64 fp,
				       u64 slot_bytes)
{
	if (fp > run->w->stack.high - FRAME_RECORD ||
	    !walk_reach(run->host, fp - slot_bytes,
			(slot_bytes + FRAME_RECORD) / WORD))
		return 0;
	return reach_end(run->w, fp + WORD) - WORD;
}

/* No kernel maps the few words below address 0 that speculation could get to. */
static __always_inline bool load_slot(const struct run *run, u64 *value, u64 fp,
				      s64 slot)
{
	return walk_load(run->host, value, (fp & run->load_mask) + slot * WORD);
}

/* Emits the frame at @fp, if its method is known. It is not counted yet. */
static __always_inline bool load_frame(struct run *run, u64 fp, s64 bcp_slot)
{
	struct walk_method *method;
	u64 addr, bcp;

	if (!load_slot(run, &addr, fp, SLOT_METHOD))
		return false;
	method = walk_method_slot(run->w, addr);
	if (unlikely(!walk_peek_method(run->w, method, addr)) ||
	    !load_slot(run, &bcp, fp, bcp_slot))
		return false;
	*run->next = (struct jstack_frame){ .addr = addr,
					    .id = method->id,
					    .bci = walk_bci(method, bcp),
					    .kind = JSTACK_FRAME_INTERPRETED };
	return true;
}

/* For the compiled caller of the interpreted frame at @fp. */
static __always_inline u64 peek_caller_sp(const struct run *run, u64 fp)
{
	u64 sender_sp;

	if (!walk_peek(run->host, &sender_sp, fp + SLOT_SENDER_SP * WORD, 1))
		return run->w->stack.high; /* where no frame fits */
	return walk_sender_sp(fp, sender_sp);
}

/*
 * Callers need no check of their geometry, so follow fp alone, as HotSpot does.
 * validate_slots() has seen to it that what is loaded lies in @slot_bytes.
 */
static __always_inline void take_interpreted(struct run *run, u64 slot_bytes)
{
	struct walk *w = run->w;
	const s64 bcp_slot = (s64)w->vm->slot_bcp;
	struct walk_cursor at = w->at;
	u64 return_pc, caller_fp, reached = 0;

	while (likely(at.fp % WORD == 0 && at.fp >= at.sp + slot_bytes)) {
		if (unlikely(at.fp >= reached)) {
			reached = reach_frame(run, at.fp, slot_bytes);
			if (at.fp >= reached)
				break;
		}
		if (!load_frame(run, at.fp, bcp_slot) ||
		    !load_slot(run, &return_pc, at.fp, SLOT_RETURN_PC) ||
		    !load_slot(run, &caller_fp, at.fp, SLOT_CALLER_FP))
			break;
		walk_report_cursor(w, run->next++, at);
		at.sp = at.fp + FRAME_RECORD;
		at.fp = caller_fp;
		if (unlikely(return_pc != at.pc)) {
			at.pc = return_pc & run->code_mask;
			if (!is_known_return(w, at.pc))
				break;
		}
		if (unlikely(run->next == run->limit))
			break;
	}
	if (at.sp != w->at.sp && !walk_in_interpreter(w, at.pc))
		at.sp = peek_caller_sp(run, at.sp - FRAME_RECORD);
	w->at = at;
}

static __always_inline struct run begin_run(struct walk *w)
{
	struct jstack_frame *frames = w->request.frames;
	u32 limit = w->nr_frames + MAX_RUN;

	walk_begin_peeks();
	return (struct run){
		.w = w,
		.host = w->request.host,
		.load_mask = walk_load_mask(w->request.host),
		.code_mask = w->request.code_mask,
		.next = frames + w->nr_frames,
		.limit = frames + (limit < w->request.max_frames ?
					   limit :
					   w->request.max_frames),
	};
}

static __always_inline void end_run(const struct run *run)
{
	walk_end_peeks();
	run->w->nr_frames = run->next - run->w->request.frames;
}

/* In one function, the two loops would be short of registers. */
static noinline void run_compiled(struct walk *w)
{
	struct run run = begin_run(w);

	take_compiled(&run);
	end_run(&run);
}

static noinline void run_interpreted(struct walk *w)
{
	struct run run = begin_run(w);

	take_interpreted(&run, walk_slot_bytes(w));
	end_run(&run);
}

void walk_run(struct walk *w)
{
	u32 first;

	do {
		first = w->nr_frames;
		if (w->fetches_left < 0 || !w->vm ||
		    !walk_on_stack(w, w->at.sp, 1))
			return;
		if (walk_call_slot(w, w->at.pc)->frame.addr == w->at.pc)
			run_compiled(w);
		else if (is_known_return(w, w->at.pc) && walk_slot_bytes(w) &&
			 w->at.fp >= w->at.sp)
			run_interpreted(w);
		else
			return;
	} while (walk_charge(w, 1 + (w->nr_frames - first) / FRAMES_PER_READ) &&
		 w->nr_frames != first && !walk_full(w));
}
