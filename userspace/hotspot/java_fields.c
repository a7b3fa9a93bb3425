// SPDX-License-Identifier: GPL-2.0
/* Looks a Java field up by name in its class's field records. */
#include "hotspot/java_fields.h"

#include "hotspot/metadata.h"

#define MAX_FIELDS 1024 /* we ask only about the JDK's own classes */
#define MAX_STREAM_BYTES 32768

/* Each of these flags adds a number to a field's record in the stream. */
#define FIELD_INITIALIZED 0x01
#define FIELD_GENERIC 0x04
#define FIELD_CONTENDED 0x10

#define FIELD_INJECTED 0x02 /* by the VM; its name is one of the VM's Symbols */

/* Before 21, the class has an array of these. */
struct packed_field {
	uint16_t access;
	uint16_t name;
	uint16_t signature;
	uint16_t initial_value;
	uint16_t offset_low; /* two bits of tag, then the offset */
	uint16_t offset_high;
};

static bool is_named(struct jvm *jvm, uint64_t klass, uint32_t flags,
		     uint32_t index, const char *name)
{
	uint64_t pool = jvm_field(jvm, klass, jvm->fields.klass_pool);
	uint64_t vm_symbols = vm_value(jvm->structs, "Symbol::_vm_symbols[0]");

	return vm_symbol_is(jvm,
			    flags & FIELD_INJECTED ?
				    jvm_word(jvm, vm_symbols + 8ULL * index) :
				    pool_symbol(jvm, pool, index),
			    name);
}

static uint32_t search_array(struct jvm *jvm, uint64_t klass, uint64_t array,
			     const char *name)
{
	uint64_t count = memory_number(
		jvm->memory,
		klass + vm_value(jvm->structs,
				 "InstanceKlass::_java_fields_count"),
		2);
	uint64_t at = metadata_array_data(array, 2);
	struct packed_field field;

	for (size_t i = 0; i < MIN(count, MAX_FIELDS); i++, at += sizeof(field))
		if (memory_read(jvm->memory, at, &field, sizeof(field)) &&
		    is_named(jvm, klass, 0, field.name, name))
			return ((uint32_t)field.offset_high << 16 |
				field.offset_low) >>
			       2;
	return 0;
}

static uint32_t search_stream(struct jvm *jvm, uint64_t klass, uint64_t array,
			      const char *name)
{
	size_t whole = metadata_array_length(jvm, array);
	size_t size = MIN(whole, MAX_STREAM_BYTES);
	g_autofree uint8_t *bytes =
		memory_copy(jvm->memory, metadata_array_data(array, 1), size);
	struct number_stream stream;
	uint32_t count;

	if (!bytes)
		return 0;
	stream = (struct number_stream){ bytes, bytes + size, 1, false };
	count = stream_unsigned(&stream);
	count += stream_unsigned(&stream); /* those that the VM has injected */
	for (size_t i = 0; i < MIN(count, MAX_FIELDS); i++) {
		uint32_t index = stream_unsigned(&stream), offset, extra;

		stream_unsigned(&stream); /* the signature */
		offset = stream_unsigned(&stream);
		stream_unsigned(&stream); /* the access flags */
		extra = stream_unsigned(&stream);
		if (is_named(jvm, klass, extra, index, name))
			return offset;
		extra &= FIELD_INITIALIZED | FIELD_GENERIC | FIELD_CONTENDED;
		for (; extra; extra &= extra - 1)
			stream_unsigned(&stream);
	}
	return 0;
}

uint32_t java_field_offset(struct jvm *jvm, uint64_t klass, const char *name)
{
	uint64_t stream =
		jvm_member(jvm, klass, "InstanceKlass::_fieldinfo_stream");

	if (stream)
		return search_stream(jvm, klass, stream, name);
	return search_array(jvm, klass,
			    jvm_member(jvm, klass, "InstanceKlass::_fields"),
			    name);
}
