// SPDX-License-Identifier: GPL-2.0
/* The monitors of a frame: in its slots if interpreted, else in its debug data. */
#include "hotspot/frame.h"

#include "hotspot/heap.h"
#include "hotspot/java_method.h"
#include "hotspot/java_nmethod.h"
#include "hotspot/metadata.h"
#include "hotspot/stack_chunk.h"

#define MAX_MONITORS 256 /* a frame */

/* A BasicObjectLock is a word for the lock and one for the object. */
#define MONITOR_BYTES 16
#define MONITOR_OBJECT 8

#define MONITORENTER 0xc2
#define BREAKPOINT 0xca /* a debugger's, in place of any other bytecode */

#define MARK_LOCK_BITS 7
#define MARK_UNLOCKED 1

/* How a scope describes a value: the first number of its record. */
enum value_code {
	VALUE_LOCATION = 0,
	VALUE_CONSTANT_OBJECT = 2,
	VALUE_OBJECT_ID = 6
};

/* A location is a type, this bit, and an offset in 32-bit units. */
#define LOCATION_TYPE_MASK 0xf
#define LOCATION_IN_REGISTER 0x10
#define LOCATION_OFFSET_SHIFT 5
/* Of rbp or x29, the only register that keeps its value across a call. */
#define FP_REGISTER_OFFSET (ON_AARCH64 ? 2 * 29 : 2 * 5)

uint64_t frame_object(struct jvm *jvm, const struct java_frame *frame,
		      uint64_t addr)
{
	struct stack_chunk chunk =
		stack_chunk_holding(jvm, frame->continuation, addr);

	return chunk.object ? stack_chunk_load(jvm, &chunk, addr) :
			      heap_resolve_local(jvm, jvm_word(jvm, addr));
}

static void add(struct jvm *jvm, GArray *objects, uint64_t object)
{
	if (object && (jvm_word(jvm, object) & MARK_LOCK_BITS) != MARK_UNLOCKED)
		g_array_prepend_val(objects, object);
}

static void add_interpreted(struct jvm *jvm, const struct java_frame *frame,
			    GArray *objects)
{
	uint64_t fp = frame->at->fp;
	uint64_t at = fp + 8LL * jvm->layout.slot_monitor_top;
	uint64_t count =
		(at - jvm_slot(jvm, fp, jvm->layout.slot_monitor_top)) /
		MONITOR_BYTES;

	for (; count && count <= MAX_MONITORS; count--) {
		at -= MONITOR_BYTES;
		add(jvm, objects,
		    frame_object(jvm, frame, at + MONITOR_OBJECT));
	}
}

/*
 * Where the callee has saved the frame's fp register: in its frame record, which
 * an interpreted one has further down. A stack chunk's top frame has one too.
 */
static uint64_t saved_fp(struct jvm *jvm, const struct java_frame *frame)
{
	uint64_t sp = frame->at->sp;

	if (frame->nr_callees &&
	    frame->frame[-1].kind == JSTACK_FRAME_INTERPRETED &&
	    stack_chunk_holding(jvm, frame->continuation, frame->at[-1].fp)
			    .object ==
		    stack_chunk_holding(jvm, frame->continuation, sp).object)
		return frame->at[-1].fp;
	return sp - 16;
}

static uint64_t object_at(struct jvm *jvm, const struct java_frame *frame,
			  uint32_t location)
{
	uint64_t offset = location >> LOCATION_OFFSET_SHIFT;
	uint64_t addr = frame->at->sp + 4 * offset;

	if (location & LOCATION_IN_REGISTER)
		addr = offset == FP_REGISTER_OFFSET ? saved_fp(jvm, frame) : 0;
	if ((location & LOCATION_TYPE_MASK) ==
	    vm_value(jvm->structs, "Location::narrowoop"))
		return heap_load(jvm, addr);
	return frame_object(jvm, frame, addr);
}

static uint64_t constant_object(struct jvm *jvm, uint64_t nmethod,
				uint32_t index)
{
	/* From 23, they are the first of the blob's data. */
	uint64_t field = vm_value(
		jvm->structs, "nmethod::_oops_offset|CodeBlob::_data_offset");
	uint64_t table =
		nmethod + memory_number(jvm->memory, nmethod + field, 4);

	return index ? heap_resolve_local(
			       jvm, jvm_word(jvm, table + 8ULL * (index - 1))) :
		       0;
}

/* A monitor is its lock's location, its object, and whether it is eliminated. */
static bool add_described(struct jvm *jvm, const struct java_frame *frame,
			  uint64_t nmethod, struct number_stream *stream,
			  GArray *objects)
{
	uint64_t object = 0;

	stream_unsigned(stream);
	switch (stream_unsigned(stream)) {
	case VALUE_LOCATION:
		object = object_at(jvm, frame, stream_unsigned(stream));
		break;
	case VALUE_CONSTANT_OBJECT:
		object = constant_object(jvm, nmethod, stream_unsigned(stream));
		break;
	case VALUE_OBJECT_ID: /* it was never allocated */
		stream_unsigned(stream);
		break;
	default:
		return false;
	}
	if (!stream_byte(stream) && !stream->failed)
		add(jvm, objects, object);
	return !stream->failed;
}

/* Puts @stream at the scope's list of monitors, if it has one. */
static bool find_list(struct jvm *jvm, const struct java_scope *scope,
		      struct number_stream *stream)
{
	const struct java_nmethod *nmethod = scope->nmethod;
	uint32_t offset = 0;

	*stream =
		(struct number_stream){ nmethod->scopes + scope->offset,
					nmethod->scopes + nmethod->scopes_size,
					jvm->fields.unsigned5_excess, false };
	/* Parent, method, bci, and the offsets of locals, operands and monitors. */
	for (int i = 0; scope->offset && i < 6; i++)
		offset = stream_unsigned(stream);
	if (!offset || offset >= nmethod->scopes_size)
		return false;
	stream->at = nmethod->scopes + offset;
	return true;
}

static void add_compiled(struct jvm *jvm, const struct java_frame *frame,
			 const struct java_scope *scope, GArray *objects)
{
	struct number_stream stream;
	uint32_t count;

	if (!find_list(jvm, scope, &stream))
		return;
	count = stream_unsigned(&stream);
	for (size_t i = 0; i < MIN(count, MAX_MONITORS); i++)
		if (!add_described(jvm, frame, scope->nmethod->addr, &stream,
				   objects))
			return;
}

GArray *frame_monitors(struct jvm *jvm, const struct java_frame *frame,
		       const struct java_scope *scope)
{
	GArray *objects = g_array_new(false, false, sizeof(uint64_t));

	if (!scope->nmethod && frame->at->fp)
		add_interpreted(jvm, frame, objects);
	else if (scope->nmethod && frame->at->sp)
		add_compiled(jvm, frame, scope, objects);
	return objects;
}

/* An operand may look like one of these bytecodes, which only costs some reads. */
static bool method_may_lock(struct jvm *jvm, const struct java_method *method)
{
	const struct jstack_hotspot *layout = &jvm->layout;
	uint64_t flags, constant;
	g_autofree uint8_t *code = NULL;

	memory_forget(jvm->memory);
	flags = jvm_field(jvm, method->addr, layout->method_access_flags);
	constant = jvm_field(jvm, method->addr, layout->method_const);
	code = memory_copy(jvm->memory, constant + layout->const_header_size,
			   method->code_size);
	return !code || memory_failed(jvm->memory) ||
	       flags & ACC_SYNCHRONIZED ||
	       memchr(code, MONITORENTER, method->code_size) ||
	       memchr(code, BREAKPOINT, method->code_size);
}

bool frame_may_lock(struct jvm *jvm, const struct java_scope *scope)
{
	struct number_stream stream;

	return scope->nmethod ? find_list(jvm, scope, &stream) :
				method_may_lock(jvm, scope->method);
}
