// SPDX-License-Identifier: GPL-2.0
/* Parses the type descriptors of class files. */
#include "hotspot/descriptor.h"

#include <glib.h>
#include <stdbool.h>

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

enum slot_kind slot_kind_of(const char *descriptor)
{
	switch (descriptor[0]) {
	case 'J':
		return SLOT_LONG;
	case 'F':
		return SLOT_FLOAT;
	case 'D':
		return SLOT_DOUBLE;
	case 'L':
	case '[':
		return SLOT_REFERENCE;
	default:
		return SLOT_INT;
	}
}
