// SPDX-License-Identifier: GPL-2.0
/* Frames of HotSpot's template interpreter, which always keeps fp. */
#include "arch.h"
#include "memory.h"
#include "method.h"
#include "rule.h"
#include "site.h"
#include "slots.h"
#include "steps.h"

#define FIXED_SLOTS (SLOT_RETURN_PC + 1 - SLOT_METHOD)

/* Words below the locals: a native call's result slots, and alignment. */
#define MAX_LOCALS_PADDING 6
/* Below the operands: a return address, alignment and a runtime call's pushes. */
#define CALL_WORDS 16
/* So many frames' words would fit in a window, and their methods' in another. */
#define MAX_RUN (WALK_WINDOW_WORDS / (FIXED_SLOTS + 1))
#define READS_PER_RUN 2

struct interpreted_frame {
	const struct walk_method *method;
	struct walk_cursor caller;
	u64 method_addr;
	u64 bcp;
	u64 last_sp; /* 0 unless it is calling a Java method */
};

static bool read_pointer(struct walk *w, u64 fp, s8 slot, u64 *addr)
{
	if (!walk_stack_word(w, fp + (s64)slot * WORD, addr))
		return false;
	*addr = slot_address(fp, *addr);
	return true;
}

/* Does a frame's fixed part fit between its sp and the end of the stack? */
static __always_inline bool has_room(const struct walk_cursor *at,
				     u64 slot_bytes, u64 high)
{
	return at->fp % WORD == 0 && at->fp <= high - FRAME_RECORD &&
	       at->fp >= at->sp && at->fp - at->sp >= slot_bytes;
}

/* Of the slots below fp; or 0 if the cursor can be on no interpreted frame. */
static u64 slot_bytes_at(const struct walk *w, const struct walk_cursor *at)
{
	if (!walk_within(at->sp, w->stack.low, w->stack.high - FRAME_RECORD))
		return 0;
	return -(s64)w->vm->slot_monitor_top * WORD;
}

/*
 * A callee extends its caller's frame, so only this slot has a compiled caller's
 * sp. An interpreted caller's may lie below, and does not matter.
 */
static __always_inline u64 caller_sp(u64 fp, u64 sender_sp)
{
	return sender_sp > fp + FRAME_RECORD ? sender_sp : fp + FRAME_RECORD;
}

static __always_inline bool peek_frame(struct walk *w, void *host, u64 fp,
				       struct interpreted_frame *frame)
{
	u64 words[FIXED_SLOTS];
	const u64 *slots = words - SLOT_METHOD;

	if (!walk_peek(host, words, fp + SLOT_METHOD * WORD, FIXED_SLOTS) ||
	    !walk_peek(host, &frame->bcp, fp + (s64)w->vm->slot_bcp * WORD, 1))
		return false;
	frame->caller.pc = slots[SLOT_RETURN_PC] & w->request.code_mask;
	frame->caller.fp = slots[SLOT_CALLER_FP];
	frame->caller.sp = caller_sp(fp, slots[SLOT_SENDER_SP]);
	frame->last_sp = slots[SLOT_LAST_SP];
	frame->method_addr = slots[SLOT_METHOD];
	return true;
}

static bool read_frame(struct walk *w, const struct walk_cursor *at,
		       struct interpreted_frame *frame)
{
	u64 slot_bytes = slot_bytes_at(w, at);
	bool ok;

	if (!slot_bytes || !has_room(at, slot_bytes, w->stack.high) ||
	    !walk_charge(w, 1))
		return false;
	walk_begin_peeks();
	ok = peek_frame(w, w->request.host, at->fp, frame);
	walk_end_peeks();
	frame->method = ok ? walk_method(w, frame->method_addr) : NULL;
	return frame->method;
}

/*
 * Locals run down from the locals pointer to just above the frame record. On
 * aarch64, deoptimization leaves them where an interpreted caller's operands are.
 */
static bool locals_fit(const struct walk *w, u64 fp, u64 locals,
		       const struct interpreted_frame *frame,
		       const struct walk_geometry *geometry)
{
	u64 end = locals + WORD;
	s64 room = (s64)(end - (fp + FRAME_RECORD)) / WORD;

	if (room < 0 || (u64)room < geometry->locals)
		return false;
	return room - geometry->locals <= MAX_LOCALS_PADDING ||
	       (w->arch->loose_locals &&
		walk_in_interpreter(w, frame->caller.pc) &&
		end <= frame->caller.fp);
}

/* Monitors lie below the fixed slots, and operands below the monitors. */
static bool geometry_fits(struct walk *w, const struct walk_cursor *at,
			  const struct interpreted_frame *frame,
			  bool must_reach_sp)
{
	u64 last_sp = slot_address(at->fp, frame->last_sp);
	struct walk_geometry geometry;
	u64 locals, top, operand_bytes;

	if (!walk_read_geometry(w, frame->method, &geometry) ||
	    !read_pointer(w, at->fp, w->vm->slot_locals, &locals) ||
	    !read_pointer(w, at->fp, w->vm->slot_monitor_top, &top) ||
	    !locals_fit(w, at->fp, locals, frame, &geometry) || top < at->sp ||
	    top > at->fp + (s64)w->vm->slot_monitor_top * WORD)
		return false;

	operand_bytes = (geometry.max_stack + EXTRA_OPERANDS) * WORD;
	if (last_sp && top - last_sp > operand_bytes)
		return false;
	/* An adapter may have copied the operands once more, as arguments. */
	return !must_reach_sp ||
	       top - at->sp <= 2 * operand_bytes + (u64)CALL_WORDS * WORD;
}

bool walk_interpreted_fits(struct walk *w, const struct walk_cursor *at)
{
	struct interpreted_frame frame;

	return read_frame(w, at, &frame) && geometry_fits(w, at, &frame, true);
}

static __always_inline u16 bci_of(const struct walk_method *method, u64 bcp)
{
	if (likely(bcp - method->bytecodes < method->code_size))
		return bcp - method->bytecodes;
	/* During a collection, JDK 8 keeps the index there instead. */
	return bcp < method->code_size ? bcp : JSTACK_NO_BCI;
}

static void emit_frame(struct walk *w, const struct interpreted_frame *frame)
{
	struct jstack_frame *emitted = walk_emit(w, JSTACK_FRAME_INTERPRETED,
						 frame->method_addr,
						 frame->method->id);

	emitted->bci = bci_of(frame->method, frame->bcp);
	walk_report_cursor(w, emitted, w->at);
}

bool walk_emit_interpreted(struct walk *w)
{
	struct interpreted_frame frame;

	if (!read_frame(w, &w->at, &frame))
		return false;
	emit_frame(w, &frame);
	return true;
}

/* The bcp slot is refreshed only at calls; a running frame has it in a register. */
static void prefer_live_bcp(struct walk *w, struct interpreted_frame *frame)
{
	u64 bcp;

	if (walk_register(w, w->arch->bcp, &bcp) &&
	    bcp - frame->method->bytecodes < frame->method->code_size)
		frame->bcp = bcp;
}

static __always_inline bool is_known_return(struct walk *w, u64 pc)
{
	const struct walk_site *site = walk_site_slot(w, pc, ARRIVED_FROM_JAVA);

	return site->kind == SITE_INTERPRETED && site->frame.addr == pc &&
	       site->serial == w->map_serial;
}

/*
 * Reads the four words that a run needs of a frame, and moves @at past it.
 * validate_slots() has seen to it that all lie within what is reached here.
 */
static __always_inline bool peek_past(void *host, struct walk_cursor *at,
				      u64 slot_bytes, s64 bcp_offset,
				      u64 *method, u64 *bcp)
{
	u64 fp = at->fp - slot_bytes;

	if (!walk_reach(host, &fp, (slot_bytes + FRAME_RECORD) / WORD))
		return false;
	fp += slot_bytes;
	at->sp = at->fp + FRAME_RECORD;
	return walk_load(host, method, fp + SLOT_METHOD * WORD) &&
	       walk_load(host, bcp, fp + bcp_offset) &&
	       walk_load(host, &at->pc, fp + SLOT_RETURN_PC * WORD) &&
	       walk_load(host, &at->fp, fp + SLOT_CALLER_FP * WORD);
}

/* Only the caller of a run's last frame, at @fp, can need its true sp. */
static __always_inline u64 peek_caller_sp(struct walk *w, u64 fp)
{
	u64 sender_sp;

	if (!walk_peek(w->request.host, &sender_sp, fp + SLOT_SENDER_SP * WORD,
		       1))
		return w->stack.high; /* where no frame fits */
	return caller_sp(fp, sender_sp);
}

/* Returns the method that it stopped at because it is new; or 0. */
static __always_inline u64 peek_callers(struct walk *w, u64 slot_bytes)
{
	struct jstack_frame *next = &w->request.frames[w->nr_frames];
	const struct jstack_frame *limit = walk_run_limit(w, MAX_RUN);
	const s64 bcp_offset = (s64)w->vm->slot_bcp * WORD;
	const u64 high = w->stack.high;
	struct walk_cursor at = w->at;
	void *host = w->request.host;
	u64 unread = 0, known_pc = ~at.pc, method, bcp;

	while (next < limit &&
	       (likely(at.pc == known_pc) || is_known_return(w, at.pc)) &&
	       has_room(&at, slot_bytes, high)) {
		struct walk_cursor caller = at;
		struct walk_method *slot;

		if (!peek_past(host, &caller, slot_bytes, bcp_offset, &method,
			       &bcp))
			break;
		slot = walk_method_slot(w, method);
		if (!walk_peek_method(w, slot, method)) {
			unread = method;
			break;
		}
		walk_report_cursor(w, next, at);
		walk_set_frame(next, JSTACK_FRAME_INTERPRETED, method,
			       slot->id);
		next++->bci = bci_of(slot, bcp);
		known_pc = at.pc;
		at = caller;
		at.pc &= w->request.code_mask;
	}
	if (at.sp != w->at.sp)
		at.sp = peek_caller_sp(w, at.sp - FRAME_RECORD);
	w->nr_frames = next - w->request.frames;
	w->at = at;
	return unread;
}

/*
 * Callers need no check of their geometry, so take a run of them in one step.
 * It follows fp alone from one to the next, as HotSpot does. The main loop
 * takes any frame that it leaves.
 */
static noinline void step_callers(struct walk *w)
{
	u64 unread, slot_bytes = slot_bytes_at(w, &w->at);
	u32 first;

	do {
		if (!slot_bytes || !walk_charge(w, READS_PER_RUN))
			return;
		first = w->nr_frames;
		walk_begin_peeks();
		unread = peek_callers(w, slot_bytes);
		walk_end_peeks();
	} while (unread ? !!walk_method(w, unread) :
			  w->nr_frames - first == MAX_RUN);
}

enum jstack_end walk_step_interpreted(struct walk *w)
{
	struct interpreted_frame frame;

	if (!read_frame(w, &w->at, &frame))
		return JSTACK_END_INTERPRETED;
	if (w->arrival != ARRIVED_FROM_JAVA) {
		if (!geometry_fits(w, &w->at, &frame, false))
			return JSTACK_END_INTERPRETED;
		prefer_live_bcp(w, &frame);
	}
	emit_frame(w, &frame);
	walk_move(w, &frame.caller, ARRIVED_FROM_JAVA);
	if (walk_in_interpreter(w, w->at.pc))
		step_callers(w);
	return WALK_ON;
}

static bool is_running(struct walk *w, const struct walk_cursor *at)
{
	struct interpreted_frame frame;

	return read_frame(w, at, &frame) && !frame.last_sp &&
	       geometry_fits(w, at, &frame, false);
}

/*
 * With no rule, the interpreter may be entering or leaving a method, and fp may
 * be that of any frame further out. Believe only one that has not called Java.
 * On aarch64, a collector's barrier may have linked a record of its own below.
 */
enum jstack_end walk_step_bare_interpreter(struct walk *w)
{
	struct walk_cursor frame = w->at;

	if (w->arrival == ARRIVED_FROM_JAVA || is_running(w, &frame) ||
	    (walk_stack_word(w, frame.fp, &frame.fp) &&
	     is_running(w, &frame))) {
		w->at = frame;
		return walk_step_interpreted(w);
	}
	walk_emit(w, JSTACK_FRAME_STUB, w->at.pc, 0);
	return JSTACK_END_INTERPRETED;
}

/*
 * The frame is not whole yet. The Method is in its register; or, by the time
 * that an entry with a frame makes a call, in its slot.
 */
enum jstack_end walk_step_method_entry(struct walk *w,
				       const struct walk_site *site)
{
	const struct walk_method *method = NULL;
	struct walk_cursor caller;
	u64 addr;

	if (walk_register(w, w->arch->method, &addr) ||
	    (site->shape.fp.deref &&
	     walk_stack_word(w, w->at.fp + SLOT_METHOD * WORD, &addr)))
		method = walk_method(w, addr);
	if (method)
		walk_emit(w, JSTACK_FRAME_INTERPRETED, method->addr,
			  method->id);
	else
		walk_emit(w, JSTACK_FRAME_STUB, w->at.pc, 0);

	if (!walk_follow(w, &site->shape, &caller))
		return JSTACK_END_INTERPRETED;
	return walk_move(w, &caller, ARRIVED_FROM_JAVA);
}
