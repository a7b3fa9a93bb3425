// SPDX-License-Identifier: GPL-2.0
/*
 * JDK 21 exports nothing about continuations, and 25 not the return barrier.
 * What is missing comes from their code, so a stripped libjvm does as well.
 */
#include "hotspot/continuation.h"

#include "hotspot/metadata.h"
#include "hotspot/stubs.h"
#include "isa/insn.h"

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

/* It is a few places after Thread among the classes that the VM knows. */
static uint64_t find_continuation_klass(struct jvm *jvm)
{
	uint64_t slot = well_known_klass_slot(jvm, "Thread");

	for (size_t i = 0; slot && i < MAX_KLASS_DISTANCE; i++) {
		uint64_t klass = jvm_word(jvm, slot + 8 * i);

		if (vm_symbol_is(jvm, klass_symbol(jvm, klass),
				 "jdk/internal/vm/Continuation"))
			return klass;
	}
	return 0;
}

static uint64_t find_enter_special(struct jvm *jvm)
{
	const struct vm_fields *fields = &jvm->fields;
	uint64_t klass = find_continuation_klass(jvm);
	uint64_t pool = jvm_field(jvm, klass, fields->klass_pool);
	uint64_t methods = jvm_field(jvm, klass, fields->klass_methods);
	uint32_t count = metadata_array_length(jvm, methods);

	for (size_t i = 0; i < MIN(count, MAX_METHODS); i++) {
		uint64_t method =
			jvm_word(jvm, metadata_array_data(methods, 8) + 8 * i);
		uint64_t body =
			jvm_field(jvm, method, jvm->layout.method_const);
		uint64_t name = jvm_field(jvm, body, fields->const_name);

		if (vm_symbol_is(jvm, pool_symbol(jvm, pool, name),
				 "enterSpecial"))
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
	if (!jvm->sought_enter_special)
		jvm->enter_special = find_enter_special(jvm);
	jvm->sought_enter_special = true;
	nmethod = jvm_field(jvm, jvm->enter_special, jvm->fields.method_code);
	return nmethod ? first_return_address(jvm, nmethod) : 0;
}

void continuation_refresh(struct jvm *jvm)
{
	struct jstack_hotspot *layout = &jvm->layout;

	if (layout->continuation_return ||
	    !vm_has(jvm->structs, "JavaThread::_vthread"))
		return;
	if (!layout->continuation_barrier)
		layout->continuation_barrier = find_barrier(jvm);
	if (!layout->thread_continuation.width)
		layout->thread_continuation = decode_entry_field(jvm);
	layout->continuation_return = find_return(jvm);
}

bool continuation_has_yielded(struct jvm *jvm, uint64_t code_start, uint64_t pc)
{
	struct insn load;

	/* One byte more, for the instruction that must follow an x86-64 load. */
	return find_insn(jvm, code_start, pc - code_start + 1, loads_sp, &load);
}
