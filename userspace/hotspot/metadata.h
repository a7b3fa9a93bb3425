/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Symbols, constant pools, classes and methods. Given 0 or rubbish, these give
 * 0, false or NULL, so calls can be nested. None calls memory_forget().
 */
#ifndef KJSTACK_HOTSPOT_METADATA_H
#define KJSTACK_HOTSPOT_METADATA_H

#include "hotspot/internal.h"

#define ACC_STATIC 0x0008
#define ACC_SYNCHRONIZED 0x0020
#define ACC_NATIVE 0x0100

/* Valid UTF-8, to be freed. */
char *vm_symbol_text(struct jvm *jvm, uint64_t symbol);
/* The same for a class's name, as profiles have it: "long[]" or "com/shop/Order". */
char *vm_symbol_type_name(struct jvm *jvm, uint64_t symbol);
bool vm_symbol_is(struct jvm *jvm, uint64_t symbol, const char *ascii);

uint64_t pool_symbol(struct jvm *jvm, uint64_t pool, uint64_t index);
uint64_t klass_symbol(struct jvm *jvm, uint64_t klass);
uint64_t klass_loader_data(struct jvm *jvm, uint64_t klass);
/* For any number at all: is there an InstanceKlass at that address? */
bool klass_is_instance_klass(struct jvm *jvm, uint64_t klass);
/* "java.lang.String" or "[I", as Class.getName() has it; to be freed. */
char *klass_name(struct jvm *jvm, uint64_t klass);
/* One of the classes that vmStructs export, such as "Thread" or "String". */
uint64_t well_known_klass_slot(struct jvm *jvm, const char *name);

/* The length of an Array<T>, HotSpot's array of metadata. */
uint32_t metadata_array_length(struct jvm *jvm, uint64_t array);
/* Elements follow the 32-bit length, at their own alignment. */
static inline uint64_t metadata_array_data(uint64_t array, size_t width)
{
	return array + MAX(width, sizeof(uint32_t));
}

/* Reads HotSpot's compressed numbers from a copy. */
struct number_stream {
	const uint8_t *at;
	const uint8_t *end;
	uint8_t excess; /* vm_fields.unsigned5_excess */
	bool failed;	/* it ran out, and has given zeros since */
};

uint8_t stream_byte(struct number_stream *stream);
uint32_t stream_unsigned(struct number_stream *stream);
int32_t stream_signed(struct number_stream *stream);

#endif
