// SPDX-License-Identifier: GPL-2.0
/* Frames of HotSpot's template interpreter, which always keeps fp. */
#include "arch.h"
#include "memory.h"
#include "method.h"
#include "rule.h"
#include "site.h"
#include "steps.h"

/* In words from fp, on both architectures, JDK 8 to 27. The rest vary. */
#define SLOT_RETURN_PC 1
#define SLOT_CALLER_FP 0
#define SLOT_SENDER_SP (-1)
#define SLOT_LAST_SP (-2)
#define SLOT_METHOD (-3)

/* Words below the locals: a native call's result slots, and alignment. */
#define MAX_LOCALS_PADDING 6
/* Operands past max_stack: a method handle's appendix, a result, an exception. */
#define EXTRA_OPERANDS 4
/* Below the operands: a return address, alignment and a runtime call's pushes. */
#define CALL_WORDS 16

struct interpreted_frame {
	const struct walk_method *method;
	struct walk_cursor caller;
	u64 bcp;
	u64 locals;
	u64 monitor_top;
	u64 last_sp; /* 0 unless it is calling a Java method */
};

/* From JDK 21 on, more and more slots hold a distance from fp, in words. */
static u64 slot_address(u64 fp, u64 slot)
{
	return slot && slot + (1 << 20) < (1 << 21) ? fp + slot * WORD : slot;
}

/* Gives the word at fp, with the frame's other slots around it. */
static __always_inline const u64 *frame_slots(struct walk *w,
					      const struct walk_cursor *at)
{
	s64 lowest = (s64)w->vm->slot_monitor_top;
	u64 bottom = at->fp + lowest * WORD;
	const u64 *slots;

	if (!lowest || bottom < at->sp)
		return NULL;
	slots = walk_stack_words(w, bottom, SLOT_RETURN_PC + 1 - lowest);
	return slots ? slots - lowest : NULL;
}

static __always_inline bool read_slots(struct walk *w,
				       const struct walk_cursor *at,
				       struct interpreted_frame *frame)
{
	const struct jstack_hotspot *vm = w->vm;
	const u64 *slots = frame_slots(w, at);
	u64 fp = at->fp;

	if (!slots)
		return false;
	frame->caller.pc = slots[SLOT_RETURN_PC] & w->request.code_mask;
	frame->caller.fp = slots[SLOT_CALLER_FP];
	/*
	 * A callee extends its caller's frame, so only this slot has a compiled
	 * caller's sp. An interpreted caller's may lie below, and does not matter.
	 */
	frame->caller.sp = slots[SLOT_SENDER_SP];
	if (frame->caller.sp < fp + FRAME_RECORD)
		frame->caller.sp = fp + FRAME_RECORD;
	frame->bcp = slots[vm->slot_bcp];
	frame->locals = slots[vm->slot_locals];
	frame->monitor_top = slots[vm->slot_monitor_top];
	frame->last_sp = slots[SLOT_LAST_SP];
	frame->method = walk_method(w, slots[SLOT_METHOD]);
	return frame->method;
}

/* One copy for all but the loop in step_callers(). */
static noinline bool read_frame(struct walk *w, const struct walk_cursor *at,
				struct interpreted_frame *frame)
{
	return read_slots(w, at, frame);
}

/*
 * Locals run down from the locals pointer to just above the frame record. On
 * aarch64, deoptimization leaves them where an interpreted caller's operands are.
 */
static bool locals_fit(const struct walk *w, u64 fp,
		       const struct interpreted_frame *frame,
		       const struct walk_geometry *geometry)
{
	u64 end = slot_address(fp, frame->locals) + WORD;
	s64 padding =
		(s64)(end - (fp + FRAME_RECORD)) / WORD - (s64)geometry->locals;

	if (padding < 0)
		return false;
	return padding <= MAX_LOCALS_PADDING ||
	       (w->arch->loose_locals &&
		walk_in_interpreter(w, frame->caller.pc) &&
		end <= frame->caller.fp);
}

/* Monitors lie below the fixed slots, and operands below the monitors. */
static bool geometry_fits(struct walk *w, const struct walk_cursor *at,
			  const struct interpreted_frame *frame,
			  bool must_reach_sp)
{
	u64 top = slot_address(at->fp, frame->monitor_top);
	u64 last_sp = slot_address(at->fp, frame->last_sp);
	struct walk_geometry geometry;
	u64 operand_bytes;

	if (!walk_read_geometry(w, frame->method, &geometry) ||
	    !locals_fit(w, at->fp, frame, &geometry) || top < at->sp ||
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

static inline void emit_frame(struct walk *w,
			      const struct interpreted_frame *frame)
{
	const struct walk_method *method = frame->method;
	u64 bci = frame->bcp - method->bytecodes;

	if (unlikely(w->request.frame_pointers))
		w->request.frame_pointers[w->nr_frames] = w->at.fp;
	/* During a collection, JDK 8 keeps the index there instead. */
	if (bci >= method->code_size)
		bci = frame->bcp;
	walk_emit(w, JSTACK_FRAME_INTERPRETED, method->addr, method->id)->bci =
		bci < method->code_size ? bci : JSTACK_NO_BCI;
}

/* The bcp slot is refreshed only at calls; a running frame has it in a register. */
static void prefer_live_bcp(struct walk *w, struct interpreted_frame *frame)
{
	u64 bcp;

	if (walk_register(w, w->arch->bcp, &bcp) &&
	    bcp - frame->method->bytecodes < frame->method->code_size)
		frame->bcp = bcp;
}

/* Callers need no check of their geometry, so take a run of them in one step. */
static enum jstack_end step_callers(struct walk *w)
{
	while (!walk_full(w) &&
	       walk_site(w, w->at.pc, ARRIVED_FROM_JAVA)->kind ==
		       SITE_INTERPRETED) {
		struct interpreted_frame frame;

		if (!read_slots(w, &w->at, &frame))
			break;
		emit_frame(w, &frame);
		w->at = frame.caller;
	}
	return WALK_ON;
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
	return step_callers(w);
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
