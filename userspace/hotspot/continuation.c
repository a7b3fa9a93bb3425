// SPDX-License-Identifier: GPL-2.0
/*
 * JDK 21 exports nothing about continuations, and 25 not the return barrier.
 * What is missing comes from their code, so a stripped libjvm does as well.
 */
#include "hotspot/continuation.h"

#include "hotspot/heap.h"
#include "hotspot/java_fields.h"
#include "hotspot/metadata.h"
#include "hotspot/stubs.h"
#include "isa/insn.h"

#define CONTINUATION "jdk/internal/vm/Continuation"
#define STACK_CHUNK "jdk/internal/vm/StackChunk"

/* Where it is not exported: after an empty member (JDK 21). */
#define ENTRY_PARENT 8
/* stackChunkOopDesc::FLAG_PREEMPTED (JDK 24+); earlier, no flag is so high. */
#define CHUNK_PREEMPTED 0x40

#define MAX_KLASS_DISTANCE 32
#define MAX_METHODS 512
#define MAX_WRAPPER_CODE 2048

static uint64_t find_barrier(struct jvm *jvm)
{
	static const char *const names[] = {
		"cont_returnBarrier",	    /* JDK 25+ */
		"Cont thaw return barrier", /* x86-64 before that */
		"cont return barrier",	    /* aarch64 */
	};
	uint64_t exported =
		jvm_static(jvm, "StubRoutines::_cont_returnBarrier");

	for (size_t i = 0; !exported && i < G_N_ELEMENTS(names); i++) {
		const struct code_piece *stub = stub_named(jvm, names[i]);

		if (stub)
			return stub->start;
	}
	return exported;
}

/* Is @first, or @first and then @second, what one looks for? */
typedef bool (*pair_test)(const struct insn *first, const struct insn *second);

/* Where the first instruction from @start on ends that passes @test, or 0. */
static uint64_t find_insn(struct jvm *jvm, uint64_t start, uint64_t size,
			  pair_test test, struct insn *found)
{
	g_autofree uint8_t *code = NULL;
	struct insn next;

	size = MIN(size, MAX_WRAPPER_CODE);
	code = memory_copy(jvm->memory, start, size);
	*found = (struct insn){ 0 };
	for (size_t at = 0; code && at < size; at += next.length) {
		host_isa->decode(code + at, size - at, &next);
		if (test(found, &next))
			return start + at;
		*found = next;
	}
	return 0;
}

/* x86-64 loads sp from the thread directly, and aarch64 by way of x8. */
static bool loads_sp(const struct insn *first, const struct insn *second)
{
	const struct op *load = first->ops, *move = second->ops;

	return first->nr_ops == 1 && load->kind == OP_LOAD &&
	       load->base == host_isa->thread &&
	       (load->reg == host_isa->sp ||
		(second->nr_ops == 1 && move->kind == OP_MOVE &&
		 move->reg == host_isa->sp && move->base == load->reg));
}

/* The barrier starts by loading JavaThread::_cont_entry, to be its sp. */
static struct jstack_field decode_entry_field(struct jvm *jvm)
{
	struct insn load;
	uint32_t offset = find_insn(jvm, jvm->layout.continuation_barrier, 8,
				    loads_sp, &load) ?
				  load.ops[0].offset :
				  0;

	if (!offset || offset > UINT16_MAX || offset % 8)
		return (struct jstack_field){ 0 };
	return (struct jstack_field){ offset, sizeof(uint64_t), 0 };
}

/* These are a few places after Thread among the classes that the VM knows. */
static uint64_t find_klass(struct jvm *jvm, const char *name)
{
	uint64_t slot = well_known_klass_slot(jvm, "Thread");

	for (size_t i = 0; slot && i < MAX_KLASS_DISTANCE; i++) {
		uint64_t klass = jvm_word(jvm, slot + 8 * i);

		if (vm_symbol_is(jvm, klass_symbol(jvm, klass), name))
			return klass;
	}
	return 0;
}

static uint64_t find_method(struct jvm *jvm, const char *wanted)
{
	const struct vm_fields *fields = &jvm->fields;
	uint64_t klass = find_klass(jvm, CONTINUATION);
	uint64_t pool = jvm_field(jvm, klass, fields->klass_pool);
	uint64_t methods = jvm_field(jvm, klass, fields->klass_methods);
	uint32_t count = metadata_array_length(jvm, methods);

	for (size_t i = 0; i < MIN(count, MAX_METHODS); i++) {
		uint64_t method =
			jvm_word(jvm, metadata_array_data(methods, 8) + 8 * i);
		uint64_t body =
			jvm_field(jvm, method, jvm->layout.method_const);
		uint64_t name = jvm_field(jvm, body, fields->const_name);

		if (vm_symbol_is(jvm, pool_symbol(jvm, pool, name), wanted))
			return method;
	}
	return 0;
}

/* With continuations, HotSpot puts a recognisable no-op after every call. */
static bool is_java_call(const struct insn *first, const struct insn *second)
{
	return first->kind == INSN_CALL && second->kind == INSN_NOP;
}

static uint64_t first_return_address(struct jvm *jvm, uint64_t nmethod)
{
	const struct jstack_hotspot *layout = &jvm->layout;
	uint64_t start = jvm_field(jvm, nmethod, layout->blob_code_start) +
			 jvm_field(jvm, nmethod, layout->blob_frame_complete);
	uint64_t size = jvm_field(jvm, nmethod, layout->blob_code_end) - start;
	struct insn call;

	return find_insn(jvm, start, size, is_java_call, &call);
}

static uint64_t find_return(struct jvm *jvm)
{
	const char *exported = "ContinuationEntry::_return_pc";
	uint64_t nmethod;

	if (vm_has(jvm->structs, exported))
		return jvm_static(jvm, exported);
	nmethod = jvm_field(jvm, jvm->enter_special, jvm->fields.method_code);
	return nmethod ? first_return_address(jvm, nmethod) : 0;
}

static struct jstack_field java_field(struct jvm *jvm, uint64_t klass,
				      const char *name, uint8_t width)
{
	uint32_t offset = java_field_offset(jvm, klass, name);

	if (!offset || offset > UINT16_MAX || offset % width)
		return (struct jstack_field){ 0 };
	return (struct jstack_field){ offset, width, 0 };
}

/* Under ZGC, the walk checks the entry's Continuation against the thread's. */
static bool describe_owner(struct jvm *jvm, struct jstack_chunks *chunks)
{
	uint64_t handle = vm_value(jvm->structs, "JavaThread::_vthread");

	chunks->thread_vthread = (struct jstack_field){ handle, 8, 0 };
	chunks->vthread_continuation = java_field(
		jvm, find_klass(jvm, "java/lang/VirtualThread"), "cont", 8);
	return handle <= UINT16_MAX && handle % 8 == 0 &&
	       chunks->vthread_continuation.width;
}

/* It goes on with _cont, _chunk, _flags and _argsize (JDK 21 to 25). */
static void describe_entry(struct jvm *jvm, struct jstack_chunks *chunks)
{
	const char *exported = "ContinuationEntry::_parent";
	uint8_t parent = vm_has(jvm->structs, exported) ?
				 vm_value(jvm->structs, exported) & -8 :
				 ENTRY_PARENT;

	chunks->entry_parent = (struct jstack_field){ parent, 8, 0 };
	chunks->entry_continuation = (struct jstack_field){ parent + 8, 8, 0 };
	chunks->entry_argsize = (struct jstack_field){ parent + 28, 4, 0 };
}

/* A JVM that lacks any of this keeps its gap. */
static void describe_chunks(struct jvm *jvm)
{
	struct jstack_chunks chunks = jvm->layout.chunks;
	uint64_t chunk = find_klass(jvm, STACK_CHUNK);
	uint8_t reference = heap_describe(jvm, &chunks);

	if (!reference ||
	    (chunks.oop_bad_mask && !describe_owner(jvm, &chunks)))
		return;
	chunks.continuation_tail = java_field(
		jvm, find_klass(jvm, CONTINUATION), "tail", reference);
	chunks.chunk_parent = java_field(jvm, chunk, "parent", reference);
	chunks.chunk_flags = java_field(jvm, chunk, "flags", 1);
	chunks.chunk_preempted = CHUNK_PREEMPTED;
	chunks.chunk_pc = java_field(jvm, chunk, "pc", 8);
	chunks.chunk_size = java_field(jvm, chunk, "size", 4);
	chunks.chunk_sp = java_field(jvm, chunk, "sp", 4);
	chunks.chunk_bottom = java_field(jvm, chunk, "bottom", 4);
	chunks.chunk_argsize = java_field(jvm, chunk, "argsize", 4);
	/* An instance's size in bytes, but for flags in the lowest bits. */
	chunks.chunk_header_size =
		memory_number(jvm->memory,
			      chunk + vm_value(jvm->structs,
					       "Klass::_layout_helper"),
			      4) &
		-8;

	if (chunks.continuation_tail.width && chunks.chunk_parent.width &&
	    chunks.chunk_flags.width && chunks.chunk_size.width &&
	    chunks.chunk_sp.width &&
	    !chunks.chunk_bottom.width != !chunks.chunk_argsize.width)
		jvm->layout.chunks = chunks;
}

/* As enterSpecial, doYield gets its code at its first call, and keeps it. */
static void find_yield(struct jvm *jvm)
{
	struct jstack_hotspot *layout = &jvm->layout;
	uint64_t nmethod =
		jvm_field(jvm, jvm->do_yield, jvm->fields.method_code);
	uint64_t start = jvm_field(jvm, nmethod, layout->blob_code_start);
	uint64_t end = jvm_field(jvm, nmethod, layout->blob_code_end);

	if (nmethod && start < end && end - start <= MAX_WRAPPER_CODE) {
		layout->chunks.yield_start = start;
		layout->chunks.yield_end = end;
	}
}

/* Its code for yielding is no sign: JDK 25 makes that as it starts. */
bool continuation_is_in_use(struct jvm *jvm)
{
	memory_forget(jvm->memory);
	return jvm->virtual_thread_klass &&
	       jvm_field(jvm, jvm->virtual_thread_klass,
			 jvm->fields.klass_state) ==
		       jvm->fields.state_initialized;
}

static void find_carrier(struct jvm *jvm)
{
	struct jstack_hotspot *layout = &jvm->layout;

	if (!jvm->sought_continuation) {
		jvm->enter_special = find_method(jvm, "enterSpecial");
		jvm->do_yield = find_method(jvm, "doYield");
		jvm->virtual_thread_klass =
			find_klass(jvm, "java/lang/VirtualThread");
		jvm->sought_continuation = true;
	}
	if (!layout->continuation_barrier)
		layout->continuation_barrier = find_barrier(jvm);
	if (!layout->thread_continuation.width)
		layout->thread_continuation = decode_entry_field(jvm);
	layout->continuation_return = find_return(jvm);
	if (!layout->continuation_return)
		return;
	describe_entry(jvm, &layout->chunks);
	describe_chunks(jvm);
}

void continuation_refresh(struct jvm *jvm)
{
	if (!jvm->layout.continuation_return &&
	    vm_has(jvm->structs, "JavaThread::_vthread"))
		find_carrier(jvm);
	if (continuation_awaits_yield(&jvm->layout))
		find_yield(jvm);
}

uint64_t continuation_tail(struct jvm *jvm, uint64_t continuation)
{
	return heap_follow(jvm, continuation, CONTINUATION, "tail");
}

uint64_t continuation_next_chunk(struct jvm *jvm, uint64_t chunk)
{
	return heap_follow(jvm, chunk, STACK_CHUNK, "parent");
}

bool continuation_has_yielded(struct jvm *jvm, uint64_t code_start, uint64_t pc)
{
	struct insn load;

	/* One byte more, for the instruction that must follow an x86-64 load. */
	return find_insn(jvm, code_start, pc - code_start + 1, loads_sp, &load);
}
