// SPDX-License-Identifier: GPL-2.0
/* Reads HotSpot's Symbols, constant pools, Klasses and compressed numbers. */
#include "hotspot/metadata.h"

#include <string.h>

#include "hotspot/descriptor.h"
#include "hotspot/java_text.h"

char *vm_symbol_text(struct jvm *jvm, uint64_t symbol)
{
	uint16_t length = jvm_field(jvm, symbol, jvm->fields.symbol_length);
	g_autofree uint8_t *body = NULL;

	if (length)
		body = memory_copy(jvm->memory,
				   symbol + jvm->fields.symbol_body, length);
	return body ? java_text_from_modified_utf8(body, length) : NULL;
}

char *vm_symbol_type_name(struct jvm *jvm, uint64_t symbol)
{
	g_autofree char *name = vm_symbol_text(jvm, symbol);
	char *array;

	if (!name)
		return NULL;
	if (*name != '[') {
		java_text_trim_class_name(name);
		return g_steal_pointer(&name);
	}
	array = descriptor_type_name(name);
	return array ? g_strdelimit(array, ".", '/') : NULL;
}

bool vm_symbol_is(struct jvm *jvm, uint64_t symbol, const char *ascii)
{
	size_t length = strlen(ascii);
	g_autofree char *body = NULL;

	if (jvm_field(jvm, symbol, jvm->fields.symbol_length) != length)
		return false;
	body = memory_copy(jvm->memory, symbol + jvm->fields.symbol_body,
			   length);
	return body && !memcmp(body, ascii, length);
}

uint64_t pool_symbol(struct jvm *jvm, uint64_t pool, uint64_t index)
{
	if (!index || index >= jvm_field(jvm, pool, jvm->fields.pool_length))
		return 0;
	/* JDK 8 sets bit 0 to tell a Symbol from a Klass. */
	return jvm_word(jvm, pool + jvm->fields.pool_header_size + 8 * index) &
	       ~1ULL;
}

uint64_t klass_symbol(struct jvm *jvm, uint64_t klass)
{
	return jvm_field(jvm, klass, jvm->layout.klass_name);
}

uint64_t klass_loader_data(struct jvm *jvm, uint64_t klass)
{
	return jvm_member(
		jvm, klass,
		"Klass::_class_loader_data|InstanceKlass::_class_loader_data");
}

bool klass_is_instance_klass(struct jvm *jvm, uint64_t klass)
{
	uint64_t pool =
		klass % 8 ? 0 : jvm_field(jvm, klass, jvm->fields.klass_pool);

	return pool && jvm_field(jvm, pool, jvm->layout.pool_holder) == klass;
}

char *klass_name(struct jvm *jvm, uint64_t klass)
{
	char *name = vm_symbol_text(jvm, klass_symbol(jvm, klass));

	if (!name)
		return NULL;
	java_text_trim_class_name(name);
	return g_strdelimit(name, "/", '.');
}

uint64_t well_known_klass_slot(struct jvm *jvm, const char *name)
{
	g_autofree char *field = g_strdup_printf(
		"vmClasses::_klasses[static_cast<int>(vmClassID::%s_klass_knum)]|"
		"SystemDictionary::_well_known_klasses[SystemDictionary::%s_klass_knum]",
		name, name);

	return vm_value(jvm->structs, field);
}

uint32_t metadata_array_length(struct jvm *jvm, uint64_t array)
{
	return memory_number(jvm->memory, array, sizeof(uint32_t));
}

uint8_t stream_byte(struct number_stream *stream)
{
	if (stream->at < stream->end)
		return *stream->at++;
	stream->failed = true;
	return 0;
}

/* UNSIGNED5: up to five digits in base 64, of which the last is under 192. */
uint32_t stream_unsigned(struct number_stream *stream)
{
	uint32_t sum = 0;

	for (int shift = 0; shift <= 24; shift += 6) {
		uint32_t byte = stream_byte(stream);

		sum += (byte - stream->excess) << shift;
		if (byte < 192)
			break;
	}
	return stream->failed ? 0 : sum;
}

int32_t stream_signed(struct number_stream *stream)
{
	uint32_t zigzag = stream_unsigned(stream);

	return (int32_t)(zigzag >> 1 ^ -(zigzag & 1));
}
