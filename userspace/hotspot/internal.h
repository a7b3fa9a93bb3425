/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that read HotSpot's own structures share. */
#ifndef KJSTACK_HOTSPOT_INTERNAL_H
#define KJSTACK_HOTSPOT_INTERNAL_H

#include "hotspot/fields.h"
#include "hotspot/jvm.h"
#include "hotspot/memory.h"
#include "module/unwind/slots.h"

/* A target's architecture is the reader's. */
#ifdef __aarch64__
#define ON_AARCH64 1
#else
#define ON_AARCH64 0
#endif

struct jvm {
	struct process *process;
	struct image *libjvm;
	uint64_t bias;
	struct memory *memory;
	enum jvm_stage stage;

	/* Not to be used while JVM_LOADING. */
	struct vm_structs *structs;
	struct vm_fields fields;
	struct jstack_hotspot layout;

	/* Each is filled in on first use, by the file named. */
	char release[64];	 /* jvm.c */
	GHashTable *flags;	 /* flags.c */
	uint64_t nmethod_name;	 /* code_cache.c: the address of "nmethod" */
	struct stub_list *stubs; /* stubs.c */
	uint64_t enter_special;	 /* continuation.c: Methods */
	uint64_t do_yield;
	uint64_t virtual_thread_klass;
	bool sought_continuation;
	uint64_t containers; /* virtual_threads.c: a Klass */
	uint64_t newest_boot_klass;
	uint8_t virtual_states[7]; /* virtual_state.c */
	bool knows_virtual_states;
	uint64_t collector; /* heap.c: the CollectedHeap */
	struct heap *heap;  /* heap.c */
};

static inline uint64_t jvm_word(struct jvm *jvm, uint64_t addr)
{
	return memory_word(jvm->memory, addr);
}

static inline uint64_t jvm_field(struct jvm *jvm, uint64_t object,
				 struct jstack_field field)
{
	return memory_field(jvm->memory, object, field);
}

/* A word-sized field by name, for what is seldom read; 0 if it is absent. */
static inline uint64_t jvm_member(struct jvm *jvm, uint64_t object,
				  const char *name)
{
	if (!object || !vm_has(jvm->structs, name))
		return 0;
	return jvm_word(jvm, object + vm_value(jvm->structs, name));
}

/* The pointer that a static field holds, or 0. */
static inline uint64_t jvm_static(struct jvm *jvm, const char *name)
{
	return jvm_word(jvm, vm_value(jvm->structs, name));
}

/* Where a slot of the interpreted frame at @fp points. */
static inline uint64_t jvm_slot(struct jvm *jvm, uint64_t fp, int slot)
{
	return slot_address(fp, jvm_word(jvm, fp + 8LL * slot));
}

#endif
