// SPDX-License-Identifier: GPL-2.0
/* The vmStructs fields that the walk and the reader need, by JDK release. */
#include "hotspot/fields.h"

#include "hotspot/internal.h"

/* clang-format off */
#define WALK(member, kind, name) \
	{ name, offsetof(struct jstack_hotspot, member), VM_##kind, false }
#define WALK_IF_ANY(member, kind, name) \
	{ name, offsetof(struct jstack_hotspot, member), VM_##kind, true }
#define NEED(member, kind, name) \
	{ name, offsetof(struct vm_fields, member), VM_##kind, false }
#define IF_ANY(member, kind, name) \
	{ name, offsetof(struct vm_fields, member), VM_##kind, true }

static const struct vm_binding walk_bindings[] = {
	WALK(block_length, UNSIGNED, "HeapBlock::Header::_length"),
	WALK(block_used, UNSIGNED, "HeapBlock::Header::_used"),

	WALK(blob_name, UNSIGNED, "CodeBlob::_name"),
	WALK(blob_code_start, PLACE, "CodeBlob::_code_begin|CodeBlob::_code_offset"),
	WALK(blob_code_end, PLACE, "CodeBlob::_code_end|CodeBlob::_data_offset"),
	WALK(blob_frame_size, SIGNED, "CodeBlob::_frame_size"),
	WALK(blob_frame_complete, SIGNED, "CodeBlob::_frame_complete_offset"),

	WALK(nmethod_compile_id, UNSIGNED, "nmethod::_compile_id"),
	WALK(nmethod_stubs, PLACE, "nmethod::_stub_offset"),
	WALK(nmethod_deopt_handler, PLACE,
	     "nmethod::_deopt_handler_entry_offset|nmethod::_deopt_handler_offset|"
	     "CompiledMethod::_deopt_handler_begin|nmethod::_deoptimize_offset"),
	/* From 26, calls through method handles have no handler of their own. */
	WALK_IF_ANY(nmethod_deopt_mh_handler, PLACE,
	     "nmethod::_deopt_mh_handler_offset|"
	     "CompiledMethod::_deopt_mh_handler_begin|nmethod::_deoptimize_mh_offset"),
	WALK(nmethod_orig_pc_offset, SIGNED, "nmethod::_orig_pc_offset"),

	WALK(method_const, UNSIGNED, "Method::_constMethod"),
	WALK(method_access_flags, UNSIGNED, "Method::_access_flags"),
	WALK(const_pool, UNSIGNED, "ConstMethod::_constants"),
	WALK(const_code_size, UNSIGNED, "ConstMethod::_code_size"),
	WALK(const_idnum, UNSIGNED, "ConstMethod::_method_idnum"),
	WALK(const_max_locals, UNSIGNED, "ConstMethod::_max_locals"),
	WALK(const_max_stack, UNSIGNED, "ConstMethod::_max_stack"),
	WALK(const_parameters, UNSIGNED, "ConstMethod::_size_of_parameters"),
	WALK(const_header_size, OFFSET, "ConstMethod"),
	WALK(pool_holder, UNSIGNED, "ConstantPool::_pool_holder"),
	WALK(klass_name, UNSIGNED, "Klass::_name"),
	WALK(symbol_hash, UNSIGNED, "Symbol::_hash_and_refcount|Symbol::_identity_hash"),

	WALK(thread_stack_base, UNSIGNED, "JavaThread::_stack_base|Thread::_stack_base"),
	WALK(thread_stack_size, UNSIGNED, "JavaThread::_stack_size|Thread::_stack_size"),
	WALK(thread_vframe_array, UNSIGNED, "JavaThread::_vframe_array_head"),
	WALK_IF_ANY(thread_continuation, UNSIGNED, "JavaThread::_cont_entry"),
	WALK(thread_anchor, OFFSET, "JavaThread::_anchor"),
	WALK(wrapper_anchor, OFFSET, "JavaCallWrapper::_anchor"),
	WALK(anchor_sp, UNSIGNED, "JavaFrameAnchor::_last_Java_sp"),
	WALK(anchor_pc, UNSIGNED, "JavaFrameAnchor::_last_Java_pc"),
	WALK(anchor_fp, UNSIGNED, "JavaFrameAnchor::_last_Java_fp"),
};

static const struct vm_binding reader_bindings[] = {
	NEED(heap_memory, OFFSET, "CodeHeap::_memory"),
	NEED(heap_segment_map, OFFSET, "CodeHeap::_segmap"),
	NEED(heap_segment_shift, UNSIGNED, "CodeHeap::_log2_segment_size"),
	NEED(space_start, UNSIGNED, "VirtualSpace::_low_boundary"),
	NEED(space_end, UNSIGNED, "VirtualSpace::_high_boundary"),
	NEED(block_size, OFFSET, "HeapBlock"),

	NEED(call_stub_return, VALUE, "StubRoutines::_call_stub_return_address"),
	NEED(interpreter, VALUE, "AbstractInterpreter::_code"),
	NEED(queue_buffer, UNSIGNED, "StubQueue::_stub_buffer"),
	NEED(queue_end, UNSIGNED, "StubQueue::_queue_end"),
	NEED(codelet_size, UNSIGNED, "InterpreterCodelet::_size"),
	NEED(codelet_name, UNSIGNED, "InterpreterCodelet::_description"),
	NEED(codelet_header_size, OFFSET, "InterpreterCodelet"),

	IF_ANY(blob_kind, UNSIGNED, "CodeBlob::_kind"),
	NEED(blob_end, PLACE, "CodeBlob::_size"),
	NEED(blob_data, PLACE, "CodeBlob::_data_offset"),
	NEED(nmethod_method, UNSIGNED, "nmethod::_method|CompiledMethod::_method"),
	NEED(nmethod_level, SIGNED, "nmethod::_comp_level"),
	NEED(nmethod_pcs, UNSIGNED, "nmethod::_scopes_pcs_offset"),
	NEED(nmethod_scopes, UNSIGNED,
	     "nmethod::_scopes_data_offset|CompiledMethod::_scopes_data_begin"),
	NEED(pc_desc_size, OFFSET, "PcDesc"),
	NEED(pc_desc_pc, OFFSET, "PcDesc::_pc_offset"),
	NEED(pc_desc_scope, OFFSET, "PcDesc::_scope_decode_offset"),

	NEED(method_code, UNSIGNED, "Method::_code"),
	NEED(const_words, UNSIGNED, "ConstMethod::_constMethod_size"),
	NEED(const_flags, UNSIGNED, "ConstMethod::_flags._flags|ConstMethod::_flags"),
	NEED(const_name, UNSIGNED, "ConstMethod::_name_index"),
	NEED(const_signature, UNSIGNED, "ConstMethod::_signature_index"),
	NEED(pool_header_size, OFFSET, "ConstantPool"),
	NEED(pool_length, UNSIGNED, "ConstantPool::_length"),
	IF_ANY(pool_source_file, UNSIGNED, "ConstantPool::_source_file_name_index"),
	IF_ANY(klass_source_file, UNSIGNED, "InstanceKlass::_source_file_name_index"),
	NEED(klass_state, UNSIGNED, "InstanceKlass::_init_state"),
	NEED(state_initialized, VALUE, "InstanceKlass::fully_initialized"),
	NEED(klass_super, UNSIGNED, "Klass::_super"),
	NEED(klass_methods, UNSIGNED, "InstanceKlass::_methods"),
	NEED(klass_pool, UNSIGNED, "InstanceKlass::_constants"),
	NEED(symbol_length, UNSIGNED, "Symbol::_length"),
	NEED(symbol_body, OFFSET, "Symbol::_body"),

	NEED(nr_threads, VALUE, "Threads::_number_of_threads"),
	NEED(thread_os_thread, UNSIGNED, "JavaThread::_osthread|Thread::_osthread"),
	NEED(os_thread_tid, UNSIGNED, "OSThread::_thread_id"),
};

static const struct vm_binding one_heap[] = {
	NEED(only_heap, VALUE, "CodeCache::_heap"),
};

static const struct vm_binding many_heaps[] = {
	NEED(heaps, VALUE, "CodeCache::_heaps"),
	NEED(growable_length, UNSIGNED, "GrowableArrayBase::_len|GenericGrowableArray::_len"),
	NEED(growable_data, UNSIGNED, "GrowableArray<int>::_data"),
};

static const struct vm_binding linked_threads[] = {
	NEED(first_thread, VALUE, "Threads::_thread_list"),
	NEED(thread_next, UNSIGNED, "JavaThread::_next"),
};

static const struct vm_binding listed_threads[] = {
	NEED(thread_list, VALUE, "ThreadsSMRSupport::_java_thread_list"),
	NEED(list_length, UNSIGNED, "ThreadsList::_length"),
	NEED(list_threads, UNSIGNED, "ThreadsList::_threads"),
};

static const struct vm_binding scopes_inside[] = {
	NEED(nmethod_dependencies, PLACE, "nmethod::_dependencies_offset"),
};

static const struct vm_binding scopes_outside[] = {
	NEED(nmethod_immutable_data, UNSIGNED, "nmethod::_immutable_data"),
	NEED(nmethod_immutable_size, UNSIGNED, "nmethod::_immutable_data_size"),
};

static const struct vm_binding metadata_inside[] = {
	NEED(nmethod_metadata, UNSIGNED, "nmethod::_metadata_offset"),
};

static const struct vm_binding metadata_outside[] = {
	NEED(blob_mutable_data, UNSIGNED, "CodeBlob::_mutable_data"),
	NEED(blob_mutable_size, UNSIGNED, "CodeBlob::_mutable_data_size"),
	NEED(blob_relocation_size, UNSIGNED, "CodeBlob::_relocation_size"),
};

#define EITHER(older, newer) \
	{ older, G_N_ELEMENTS(older), newer, G_N_ELEMENTS(newer) }

/* The older way holds if its first field exists. */
static const struct choice {
	const struct vm_binding *older;
	size_t nr_older;
	const struct vm_binding *newer;
	size_t nr_newer;
} choices[] = {
	EITHER(one_heap, many_heaps),
	EITHER(linked_threads, listed_threads),
	EITHER(scopes_inside, scopes_outside),
	EITHER(metadata_inside, metadata_outside),
};

/*
 * What HotSpot does not export, newest first. A row holds if its witness, a
 * field that came with the same release, exists.
 */
static const struct era {
	const char *witness;
	int8_t slot_locals[2]; /* x86-64, aarch64; bcp and monitor top follow */
	uint8_t sender_sp_register[2];
	uint8_t frame_fp; /* in class frame; the unextended sp follows */
	uint8_t unsigned5_excess;
} eras[] = {
	/* 20: aarch64 passes the sender's sp in x19; numbers avoid byte 0. */
	{ "GrowableArrayBase::_capacity", { -7, -8 }, { 13, 19 }, 40, 1 },
	/* 19: class frame holds an oop map, for virtual threads. */
	{ "JavaThread::_vthread|JavaThread::_extentLocalCache",
					  { -7, -8 }, { 13, 13 }, 40, 0 },
	/* 9: an interpreted frame holds its class's mirror. */
	{ "CodeCache::_heaps",		  { -7, -8 }, { 13, 13 }, 32, 0 },
	{ "CodeCache::_heap",		  { -6, -6 }, { 13, 13 }, 32, 0 },
};

struct deopt_frames {
	uint16_t original;
	uint16_t caller;
	uint16_t size;
};

static const struct vm_binding deopt_bindings[] = {
	{ "vframeArray::_original", offsetof(struct deopt_frames, original), VM_OFFSET, false },
	{ "vframeArray::_caller", offsetof(struct deopt_frames, caller), VM_OFFSET, false },
	{ "frame", offsetof(struct deopt_frames, size), VM_OFFSET, false },
};
/* clang-format on */

#define FRAME_PC 8 /* class frame starts with sp and pc in every release */

static struct jstack_field word_at(unsigned int offset)
{
	return (struct jstack_field){ offset, sizeof(uint64_t), 0 };
}

static bool bind_choices(const struct vm_structs *structs,
			 struct vm_fields *fields, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
		const struct choice *choice = &choices[i];
		bool older = vm_has(structs, choice->older->name);

		if (!vm_bind(structs, older ? choice->older : choice->newer,
			     older ? choice->nr_older : choice->nr_newer,
			     fields, error))
			return false;
	}
	return true;
}

static bool bind_era(const struct vm_structs *structs, struct vm_fields *fields,
		     struct jstack_hotspot *layout, GError **error)
{
	const struct era *era = eras;
	struct deopt_frames frames;

	while (era < &eras[G_N_ELEMENTS(eras) - 1] &&
	       !vm_has(structs, era->witness))
		era++;
	fields->unsigned5_excess = era->unsigned5_excess;
	layout->slot_locals = era->slot_locals[ON_AARCH64];
	layout->slot_bcp = (int8_t)(layout->slot_locals - 1);
	layout->slot_monitor_top = (int8_t)(layout->slot_locals - 2);
	layout->slot_call_wrapper = ON_AARCH64 ? -8 : -6;
	layout->sender_sp_register = era->sender_sp_register[ON_AARCH64];

	if (!vm_bind(structs, deopt_bindings, G_N_ELEMENTS(deopt_bindings),
		     &frames, error))
		return false;
	/* aarch64 has one flag after the unextended sp, from 19. */
	if (frames.size < era->frame_fp + 16 ||
	    frames.size > era->frame_fp + 24)
		return vm_fail_missing(error, "class frame");
	layout->deopt_original_pc = word_at(frames.original + FRAME_PC);
	layout->deopt_caller_pc = word_at(frames.caller + FRAME_PC);
	layout->deopt_caller_fp = word_at(frames.caller + era->frame_fp);
	layout->deopt_caller_sp = word_at(frames.caller + era->frame_fp + 8);
	return true;
}

bool vm_fields_bind(const struct vm_structs *structs, struct vm_fields *fields,
		    struct jstack_hotspot *layout, GError **error)
{
	if (!bind_choices(structs, fields, error) ||
	    !vm_bind(structs, walk_bindings, G_N_ELEMENTS(walk_bindings),
		     layout, error) ||
	    !vm_bind(structs, reader_bindings, G_N_ELEMENTS(reader_bindings),
		     fields, error) ||
	    !bind_era(structs, fields, layout, error))
		return false;
	if (MAX(fields->pc_desc_pc, fields->pc_desc_scope) + 4 >
	    fields->pc_desc_size)
		return vm_fail_missing(error, "PcDesc");

	layout->block_header_size = fields->block_size;
	/* Where they share a field (from 15), the count has the low half. */
	if (vm_has(structs, "Symbol::_hash_and_refcount"))
		layout->symbol_hash.offset += 2;
	layout->symbol_hash.width = 2;
	return true;
}
