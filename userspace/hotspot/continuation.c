// SPDX-License-Identifier: GPL-2.0
/*
 * JDK 21 exports nothing about continuations, and 25 not the return barrier.
 * What is missing comes from their code, so a stripped libjvm does as well.
 */
#include "hotspot/continuation.h"

#include <string.h>

#include "hotspot/metadata.h"
#include "hotspot/stubs.h"

#define MAX_KLASS_DISTANCE 32
#define MAX_METHODS 512
#define MAX_WRAPPER_CODE 2048
#define SP_LOAD_BYTES (ON_AARCH64 ? 8 : 7)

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

/* The offset of the thread's field from which @code loads sp, or 0. */
static uint32_t sp_source(uint64_t code)
{
	if (ON_AARCH64) /* ldr x8, [x28, #offset]; mov sp, x8 */
		return (code & 0xffffffffffc003ff) == 0x9100011ff9400388 ?
			       8 * (code >> 10 & 0xfff) :
			       0;
	/* mov rsp, [r15 + offset] */
	return (code & 0xffffff) == 0xa78b49 ? code >> 24 : 0;
}

/* The barrier starts by loading JavaThread::_cont_entry, to be its sp. */
static struct jstack_field decode_entry_field(struct jvm *jvm)
{
	uint32_t offset =
		sp_source(jvm_word(jvm, jvm->layout.continuation_barrier));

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
static bool is_post_call_nop(const uint8_t *code)
{
	uint64_t bytes;

	memcpy(&bytes, code, sizeof(bytes));
	if (ON_AARCH64) /* nop; movk xzr, #data */
		return (bytes & 0xffe0001fffffffff) == 0xf280001fd503201f;
	return (uint32_t)bytes == 0x00841f0f; /* nopl data(%rax,%rax) */
}

static uint64_t first_return_address(struct jvm *jvm, uint64_t nmethod)
{
	const struct jstack_hotspot *layout = &jvm->layout;
	uint64_t start = jvm_field(jvm, nmethod, layout->blob_code_start) +
			 jvm_field(jvm, nmethod, layout->blob_frame_complete);
	uint64_t size = jvm_field(jvm, nmethod, layout->blob_code_end) - start;
	g_autofree uint8_t *code = NULL;

	size = MIN(size, MAX_WRAPPER_CODE);
	code = memory_copy(jvm->memory, start, size);
	for (size_t at = 0; code && at + 8 <= size; at += ON_AARCH64 ? 4 : 1)
		if (is_post_call_nop(code + at))
			return start + at;
	return 0;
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
	size_t size = MIN(pc - code_start, MAX_WRAPPER_CODE);
	g_autofree uint8_t *code =
		memory_copy(jvm->memory, code_start, size + sizeof(uint64_t));

	for (size_t at = 0; code && at + SP_LOAD_BYTES <= size; at++) {
		uint64_t bytes;

		memcpy(&bytes, code + at, sizeof(bytes));
		if (sp_source(bytes))
			return true;
	}
	return false;
}
