// SPDX-License-Identifier: GPL-2.0
#include "inspect/places.h"

#include "hotspot/code_cache.h"
#include "hotspot/internal.h"
#include "util/arch.h"

/* Slots of an interpreted frame that are the same everywhere, in bytes from fp. */
#define RETURN_PC 8
#define SENDER_SP (-8)
#define LAST_SP (-16)
#define METHOD (-24)

#define MAX_FRAME_WORDS (1 << 18)

/* What a frame knows of its caller. */
struct link {
	uint64_t sp;
	uint64_t pc;
	uint64_t fp;
	uint64_t floor;		/* the caller's frame lies above */
	uint64_t arguments_end; /* just above the first, if they are in place */
	uint64_t method;	/* the callee, if it is compiled */
	bool is_anchor;
};

/* From 21, more and more slots hold a distance from fp, in words. */
static uint64_t slot_address(struct jvm *jvm, uint64_t fp, int64_t offset)
{
	int64_t value = (int64_t)jvm_word(jvm, fp + offset);

	return value && value > -MAX_FRAME_WORDS && value < MAX_FRAME_WORDS ?
		       fp + 8 * value :
		       (uint64_t)value;
}

static struct link anchor_link(struct jvm *jvm, uint64_t anchor)
{
	uint64_t sp = jvm_field(jvm, anchor, jvm->layout.anchor_sp);
	uint64_t pc = jvm_field(jvm, anchor, jvm->layout.anchor_pc);

	return (struct link){ .sp = sp,
			      .pc = pc ? pc : jvm_word(jvm, sp - 8),
			      .is_anchor = sp };
}

/* The VM has called Java, and has put aside the anchor of its own caller. */
static struct link entry_link(struct jvm *jvm, const struct link *callee)
{
	uint64_t wrapper =
		jvm_word(jvm, callee->fp + 8LL * jvm->layout.slot_call_wrapper);

	return callee->fp && wrapper ?
		       anchor_link(jvm, wrapper + jvm->layout.wrapper_anchor) :
		       (struct link){ 0 };
}

/* For a compiled frame whose callee has not told where it is. */
static struct link walked_link(const struct jstack_thread *thread,
			       const struct jstack_frame *frame,
			       const struct walk_cursor *at)
{
	if (at->pc != frame->addr || at->sp < thread->stack_low ||
	    at->sp >= thread->stack_high)
		return (struct link){ 0 };
	return (struct link){ .sp = at->sp, .pc = at->pc, .fp = at->fp };
}

static uint64_t operands_end(struct jvm *jvm, uint64_t fp,
			     const struct link *callee)
{
	uint64_t last_sp = slot_address(jvm, fp, LAST_SP);
	uint64_t body =
		jvm_field(jvm, callee->method, jvm->layout.method_const);

	if (!last_sp) /* it has called the VM, not a method */
		return callee->is_anchor ? callee->sp : 0;
	if (callee->arguments_end)
		return callee->arguments_end;
	return body ? last_sp + 8 * jvm_field(jvm, body,
					      jvm->layout.const_parameters) :
		      0;
}

static struct link place_interpreted(struct jvm *jvm,
				     const struct jstack_thread *thread,
				     const struct jstack_frame *frame,
				     uint64_t fp, const struct link *callee,
				     struct place *place)
{
	/* A method that is being entered, or deoptimized, has no frame yet. */
	if (fp < MAX(thread->stack_low, callee->floor + 1) ||
	    fp >= thread->stack_high ||
	    jvm_word(jvm, fp + METHOD) != frame->addr)
		return (struct link){ 0 };
	*place = (struct place){
		.fp = fp,
		.locals = slot_address(jvm, fp, 8LL * jvm->layout.slot_locals),
		.monitors = slot_address(jvm, fp,
					 8LL * jvm->layout.slot_monitor_top),
		.operands_end = operands_end(jvm, fp, callee),
		.has_bci = callee->is_anchor || jvm_word(jvm, fp + LAST_SP),
	};
	return (struct link){
		.sp = jvm_word(jvm, fp + SENDER_SP),
		.pc = jvm_word(jvm, fp + RETURN_PC),
		.fp = jvm_word(jvm, fp),
		.floor = fp,
		.arguments_end = place->locals + 8,
	};
}

static struct link place_blob(struct jvm *jvm, const struct jstack_frame *frame,
			      const struct link *callee, struct place *place)
{
	uint64_t pc = callee->pc & host_code_mask();
	struct link link = { 0 };
	struct code_blob blob;

	if (!code_cache_find(jvm, frame->addr - 1, &blob))
		return link;
	if (blob.is_nmethod)
		link.method =
			jvm_field(jvm, blob.addr, jvm->fields.nmethod_method);
	/* Not the same pc: that of a deoptimized frame is its blob's handler. */
	if (!callee->sp || pc < blob.code_start || pc > blob.code_end ||
	    blob.frame_words < 2 || frame->flags & JSTACK_FRAME_INTERRUPTED)
		return link;
	place->sp = callee->sp;
	place->fp_register = callee->fp;
	link.sp = callee->sp + 8ULL * blob.frame_words;
	link.pc = jvm_word(jvm, link.sp - 8);
	link.floor = link.sp - 16;
	link.fp = jvm_word(jvm, link.floor);
	return link;
}

struct place *places_find(struct jvm *jvm, const struct jstack_thread *thread,
			  const struct local_stack *stack)
{
	struct place *places = g_new0(struct place, stack->nr_frames);
	struct link link;

	memory_forget(jvm->memory);
	link = anchor_link(jvm,
			   thread->java_thread + jvm->layout.thread_anchor);
	for (size_t i = 0; i < stack->nr_frames; i++) {
		const struct jstack_frame *frame = &stack->frames[i];

		if (frame->kind == JSTACK_FRAME_COMPILED && !link.sp)
			link = walked_link(thread, frame, &stack->cursors[i]);
		if (frame->kind == JSTACK_FRAME_INTERPRETED)
			link = place_interpreted(jvm, thread, frame,
						 stack->cursors[i].fp, &link,
						 &places[i]);
		else if (frame->addr == jvm->layout.call_stub_return)
			link = entry_link(jvm, &link);
		else if (frame->kind == JSTACK_FRAME_COMPILED ||
			 (frame->kind == JSTACK_FRAME_STUB &&
			  (!link.is_anchor ||
			   frame->addr == (link.pc & host_code_mask()))))
			link = place_blob(jvm, frame, &link, &places[i]);
		else if (!link.is_anchor)
			link = (struct link){ 0 };
	}
	return places;
}
