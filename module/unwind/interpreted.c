// SPDX-License-Identifier: GPL-2.0
/* Frames of HotSpot's template interpreter, which always keeps fp. */
#include "arch.h"
#include "interpreted.h"
#include "memory.h"
#include "rule.h"
#include "steps.h"

#define FIXED_SLOTS (SLOT_RETURN_PC + 1 - SLOT_METHOD)

/* Words below the locals: a native call's result slots, and alignment. */
#define MAX_LOCALS_PADDING 6
/* Below the operands: a return address, alignment and a runtime call's pushes. */
#define CALL_WORDS 16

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
static bool has_room(const struct walk *w, const struct walk_cursor *at)
{
	u64 slot_bytes = walk_slot_bytes(w),
	    last = w->stack.high - FRAME_RECORD;

	return slot_bytes && walk_within(at->sp, w->stack.low, last) &&
	       at->fp % WORD == 0 && at->fp <= last && at->fp >= at->sp &&
	       at->fp - at->sp >= slot_bytes;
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
	frame->caller.sp = walk_sender_sp(fp, slots[SLOT_SENDER_SP]);
	frame->last_sp = slots[SLOT_LAST_SP];
	frame->method_addr = slots[SLOT_METHOD];
	return true;
}

static bool read_frame(struct walk *w, const struct walk_cursor *at,
		       struct interpreted_frame *frame)
{
	bool ok;

	if (!has_room(w, at) || !walk_charge(w, 1))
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

static void emit_frame(struct walk *w, const struct interpreted_frame *frame)
{
	struct jstack_frame *emitted = walk_emit(w, JSTACK_FRAME_INTERPRETED,
						 frame->method_addr,
						 frame->method->id);

	emitted->bci = walk_bci(frame->method, frame->bcp);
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

enum jstack_end walk_step_interpreted(struct walk *w)
{
	struct interpreted_frame frame;

	if (!read_frame(w, &w->at, &frame))
		return JSTACK_END_INTERPRETED;
	if (w->arrival != ARRIVED_FROM_JAVA) {
		if (!geometry_fits(w, &w->at, &frame, false))
			return JSTACK_END_INTERPRETED;
		prefer_live_bcp(w, &frame);
	} else if (walk_in_interpreter(w, frame.caller.pc)) {
		frame.caller.sp = w->at.fp + FRAME_RECORD; /* as in a run */
	}
	emit_frame(w, &frame);
	return walk_move(w, &frame.caller, ARRIVED_FROM_JAVA);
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
