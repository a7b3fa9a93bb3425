// SPDX-License-Identifier: GPL-2.0
#include "inspect/type_names.h"

#include <string.h>

#include "hotspot/heap.h"
#include "hotspot/java_text.h"
#include "hotspot/metadata.h"

static const char primitive_codes[] = "BCDFIJSZ";
static const char *const primitive_names[] = { "byte",	"char",	  "double",
					       "float", "int",	  "long",
					       "short", "boolean" };

const char *descriptor_skip(const char *descriptor)
{
	const char *at = descriptor + strspn(descriptor, "[");

	if (*at == 'L')
		at = strchr(at, ';');
	else if (!*at || !strchr(primitive_codes, *at))
		at = NULL;
	return at ? at + 1 : NULL;
}

char *descriptor_type_name(const char *descriptor)
{
	const char *end = descriptor_skip(descriptor);
	size_t dimensions = strspn(descriptor, "[");
	const char *element = descriptor + dimensions;
	GString *name;

	if (!end)
		return NULL;
	if (*element == 'L')
		name = g_string_new_len(element + 1, end - element - 2);
	else
		name = g_string_new(
			primitive_names[strchr(primitive_codes, *element) -
					primitive_codes]);
	while (dimensions--)
		g_string_append(name, "[]");
	return g_strdelimit(g_string_free(name, false), "/", '.');
}

char *klass_name(struct jvm *jvm, uint64_t klass)
{
	char *name = vm_symbol_text(jvm, klass_symbol(jvm, klass));

	if (!name)
		return NULL;
	java_text_trim_class_name(name);
	return g_strdelimit(name, "/", '.');
}

static uint64_t mirrored_klass(struct jvm *jvm, uint64_t mirror)
{
	uint64_t offset = memory_number(
		jvm->memory,
		vm_value(jvm->structs, "java_lang_Class::_klass_offset"), 4);

	return offset ? jvm_word(jvm, mirror + offset) : 0;
}

char *object_class_name(struct jvm *jvm, uint64_t object)
{
	g_autofree char *name = klass_name(jvm, heap_klass(jvm, object));
	g_autofree char *mirrored = NULL;

	if (!g_strcmp0(name, "java.lang.Class"))
		mirrored = klass_name(jvm, mirrored_klass(jvm, object));
	return mirrored ? g_strconcat(name, " for ", mirrored, NULL) :
			  g_steal_pointer(&name);
}
