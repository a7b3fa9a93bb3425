/* SPDX-License-Identifier: GPL-2.0 */
/* Where one HotSpot keeps what the reader needs, beyond what the walk does. */
#ifndef KJSTACK_HOTSPOT_FIELDS_H
#define KJSTACK_HOTSPOT_FIELDS_H

#include "hotspot/vm_structs.h"

/* A uint64_t is a static field's address or a constant; a uint16_t, a distance. */
struct vm_fields {
	uint64_t only_heap; /* JDK 8 */
	uint64_t heaps;	    /* later */
	struct jstack_field growable_length;
	struct jstack_field growable_data;
	uint16_t heap_memory;
	uint16_t heap_segment_map;
	struct jstack_field heap_segment_shift;
	struct jstack_field space_start;
	struct jstack_field space_end;
	uint16_t block_size;

	uint64_t call_stub_return;
	uint64_t interpreter;
	struct jstack_field queue_buffer;
	struct jstack_field queue_end;
	struct jstack_field codelet_size;
	struct jstack_field codelet_name;
	uint16_t codelet_header_size;

	struct jstack_field blob_kind; /* 25 and later */
	struct jstack_field blob_end;
	struct jstack_field blob_data;
	struct jstack_field blob_mutable_data; /* these three: 25 and later */
	struct jstack_field blob_mutable_size;
	struct jstack_field blob_relocation_size;
	struct jstack_field nmethod_method;
	struct jstack_field nmethod_level;
	struct jstack_field nmethod_immutable_data; /* both: 23 and later */
	struct jstack_field nmethod_immutable_size;
	struct jstack_field nmethod_pcs;
	struct jstack_field nmethod_scopes;	  /* a pointer from 9 to 22 */
	struct jstack_field nmethod_dependencies; /* before 23 */
	struct jstack_field nmethod_metadata;	  /* before 25 */
	uint16_t pc_desc_size;
	uint16_t pc_desc_pc;
	uint16_t pc_desc_scope;

	struct jstack_field method_code;
	struct jstack_field const_words;
	struct jstack_field const_flags;
	struct jstack_field const_name;
	struct jstack_field const_signature;
	uint16_t pool_header_size;
	struct jstack_field pool_length;
	struct jstack_field pool_source_file;  /* 15 and later */
	struct jstack_field klass_source_file; /* before */
	struct jstack_field klass_state;
	uint64_t state_initialized;
	struct jstack_field klass_super;
	struct jstack_field klass_methods;
	struct jstack_field klass_pool;
	struct jstack_field symbol_length;
	uint16_t symbol_body;

	uint64_t nr_threads;
	uint64_t first_thread; /* with thread_next: before 13 */
	struct jstack_field thread_next;
	uint64_t thread_list; /* with list_*: later */
	struct jstack_field list_length;
	struct jstack_field list_threads;
	struct jstack_field thread_os_thread;
	struct jstack_field os_thread_tid;

	/* What each byte of a compressed number has had added: 0 or 1. */
	uint8_t unsigned5_excess;
};

/* Fills in all that does not depend on how far the JVM has started. */
bool vm_fields_bind(const struct vm_structs *structs, struct vm_fields *fields,
		    struct jstack_hotspot *layout, GError **error);

#endif
