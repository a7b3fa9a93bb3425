// SPDX-License-Identifier: GPL-2.0
#include "inspect/variables.h"

#include <string.h>

#include "hotspot/metadata.h"
#include "inspect/bytecodes.h"
#include "inspect/type_names.h"

#define MAX_PARAMETER_SLOTS 255
#define MAX_NAMED_SLOTS 256 /* at one bytecode; any more are shown raw */

/* Bits of ConstMethod::_flags, the same from JDK 8 to 27. */
#define HAS_CHECKED_EXCEPTIONS 0x002
#define HAS_VARIABLE_TABLE 0x004
#define HAS_EXCEPTION_TABLE 0x008
#define HAS_GENERIC_SIGNATURE 0x010
#define HAS_METHOD_PARAMETERS 0x020
#define HAS_ANNOTATIONS 0x780 /* four kinds, a pointer each */

struct table_row {
	uint16_t start_bci;
	uint16_t length;
	uint16_t name;
	uint16_t descriptor;
	uint16_t signature;
	uint16_t slot;
};

/* From the end of a ConstMethod backwards. Each has its length after it. */
static const struct {
	uint32_t flag;
	size_t row_bytes;
} tables[] = {
	{ HAS_METHOD_PARAMETERS, 4 },
	{ HAS_CHECKED_EXCEPTIONS, 2 },
	{ HAS_EXCEPTION_TABLE, 8 },
	{ HAS_VARIABLE_TABLE, sizeof(struct table_row) },
};

static void clear_variable(void *data)
{
	struct variable *variable = data;

	g_clear_pointer(&variable->name, g_free);
	g_clear_pointer(&variable->descriptor, g_free);
}

/* Takes over the strings. */
static void set_variable(GArray *variables, size_t slot,
			 struct variable variable)
{
	if (variable.descriptor && descriptor_skip(variable.descriptor) &&
	    slot + slot_width(slot_kind_of(variable.descriptor)) <=
		    variables->len) {
		clear_variable(
			&g_array_index(variables, struct variable, slot));
		g_array_index(variables, struct variable, slot) = variable;
	} else {
		clear_variable(&variable);
	}
}

/* A compiler may reuse a parameter's slot, so each must be seen to stay as it is. */
static void add_parameters(struct jvm *jvm, uint64_t body,
			   const struct symbol *symbol, bool is_static,
			   GArray *variables)
{
	size_t size = jvm_field(jvm, body, jvm->layout.const_code_size),
	       slot = !is_static;
	g_autofree uint8_t *code = memory_copy(
		jvm->memory, body + jvm->layout.const_header_size, size);
	const char *type = symbol->descriptor + 1, *end;

	if (!code)
		return;
	if (!is_static && bytecodes_keep_kind(code, size, 0, SLOT_REFERENCE))
		set_variable(
			variables, 0,
			(struct variable){ g_strdup("this"),
					   g_strdup("Ljava/lang/Object;") });
	for (; slot < MAX_PARAMETER_SLOTS && (end = descriptor_skip(type));
	     type = end) {
		if (bytecodes_keep_kind(code, size, slot, slot_kind_of(type)))
			set_variable(variables, slot,
				     (struct variable){
					     NULL,
					     g_strndup(type, end - type) });
		slot += slot_width(slot_kind_of(type));
	}
}

/* Gives the number of rows. */
static size_t find_table(struct jvm *jvm, uint64_t body, uint64_t *start)
{
	uint32_t flags = jvm_field(jvm, body, jvm->fields.const_flags);
	uint64_t at = body + 8 * jvm_field(jvm, body, jvm->fields.const_words);
	size_t rows = 0;

	at -= 8ULL * __builtin_popcount(flags & HAS_ANNOTATIONS);
	at -= flags & HAS_GENERIC_SIGNATURE ? 2 : 0;
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		if (!(flags & tables[i].flag))
			continue;
		rows = memory_number(jvm->memory, at - 2, 2);
		at -= 2 + rows * tables[i].row_bytes;
	}
	*start = at;
	return flags & HAS_VARIABLE_TABLE && at > body ? rows : 0;
}

static void add_table(struct jvm *jvm, uint64_t body, int32_t bci,
		      GArray *variables)
{
	uint64_t pool = jvm_field(jvm, body, jvm->layout.const_pool), start;
	size_t count = find_table(jvm, body, &start);
	g_autofree struct table_row *rows =
		memory_copy(jvm->memory, start, count * sizeof(*rows));

	for (size_t i = 0, named = 0;
	     rows && i < count && named < MAX_NAMED_SLOTS; i++) {
		const struct table_row *row = &rows[i];
		struct variable variable;

		if (bci < row->start_bci || bci >= row->start_bci + row->length)
			continue;
		variable.name =
			vm_symbol_text(jvm, pool_symbol(jvm, pool, row->name));
		variable.descriptor = vm_symbol_text(
			jvm, pool_symbol(jvm, pool, row->descriptor));
		set_variable(variables, row->slot, variable);
		named++;
	}
}

GArray *variables_at(struct jvm *jvm, uint64_t method,
		     const struct symbol *symbol, int32_t bci)
{
	const struct jstack_hotspot *layout = &jvm->layout;
	uint32_t access = jvm_field(jvm, method, layout->method_access_flags);
	uint64_t body = jvm_field(jvm, method, layout->method_const);
	GArray *variables = g_array_new(false, true, sizeof(struct variable));

	g_array_set_clear_func(variables, clear_variable);
	g_array_set_size(variables,
			 (uint16_t)jvm_field(jvm, body,
					     access & ACC_NATIVE ?
						     layout->const_parameters :
						     layout->const_max_locals));
	add_parameters(jvm, body, symbol, access & ACC_STATIC, variables);
	add_table(jvm, body, bci, variables);
	return variables;
}
