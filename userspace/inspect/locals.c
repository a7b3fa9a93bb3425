// SPDX-License-Identifier: GPL-2.0
#include "inspect/locals.h"

#include <inttypes.h>
#include <string.h>

#include "hotspot/heap.h"
#include "inspect/bytecodes.h"
#include "inspect/lines.h"
#include "inspect/type_names.h"
#include "inspect/variables.h"

/* Past max_stack: a method handle's appendix, a result or an exception. */
#define EXTRA_OPERANDS 4

#define RAW "0x%016" PRIx64 " (raw)"

/* With the fewest digits that tell it from its neighbours; plain below 10^7. */
static char *format_real(double value, bool is_float)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE], format[8];

	for (int digits = 7; digits <= 17; digits++) {
		double back;

		g_snprintf(format, sizeof(format), "%%.%dg", digits);
		back = g_ascii_strtod(g_ascii_formatd(text, sizeof(text),
						      format, value),
				      NULL);
		if (is_float ? (float)back == (float)value : back == value)
			break;
	}
	return g_strconcat(text, text[strspn(text, "-0123456789")] ? "" : ".0",
			   NULL);
}

static char *format_reference(struct jvm *jvm, uint64_t reference)
{
	g_autofree char *name = NULL;

	if (!reference)
		return g_strdup("null");
	name = object_class_name(jvm, heap_resolve_local(jvm, reference));
	return name ? g_strdup_printf("(a %s)", name) :
		      g_strdup("(an object that is being moved)");
}

static char *format_value(struct jvm *jvm, const char *descriptor,
			  uint64_t word)
{
	union {
		uint64_t word;
		int32_t integer;
		float single;
		double real;
	} value = { word };

	switch (slot_kind_of(descriptor)) {
	case SLOT_LONG:
		return g_strdup_printf("%" PRId64, (int64_t)word);
	case SLOT_FLOAT:
		return format_real(value.single, true);
	case SLOT_DOUBLE:
		return format_real(value.real, false);
	case SLOT_REFERENCE:
		return format_reference(jvm, word);
	default:
		if (descriptor[0] == 'Z' && (uint32_t)value.integer <= 1)
			return g_strdup(value.integer ? "true" : "false");
		return g_strdup_printf("%" PRId32, value.integer);
	}
}

/* Gives the number of slots that it takes. */
static unsigned int report_local(GString *report, struct jvm *jvm,
				 const struct place *place, size_t slot,
				 const struct variable *variable)
{
	const char *descriptor = variable->descriptor, *name = variable->name;
	unsigned int width = descriptor ? slot_width(slot_kind_of(descriptor)) :
					  1;
	g_autofree char *type = NULL, *value = NULL;
	/* A long or a double is wholly in the second of its slots. */
	uint64_t word = jvm_word(jvm, place->locals - 8 * (slot + width - 1));

	if (!descriptor) {
		add_line(report, "\t    local %zu: " RAW, slot, word);
		return width;
	}
	value = format_value(jvm, descriptor, word);
	if (g_strcmp0(name, "this"))
		type = descriptor_type_name(descriptor);
	add_line(report, "\t    local %zu: %s%s%s = %s", slot, type ? type : "",
		 type && name ? " " : "", name ? name : "", value);
	return width;
}

static void report_operands(GString *report, struct jvm *jvm, uint64_t method,
			    const struct place *place)
{
	uint64_t body = jvm_field(jvm, method, jvm->layout.method_const);
	uint16_t max_stack = jvm_field(jvm, body, jvm->layout.const_max_stack);
	uint64_t count = (place->monitors - place->operands_end) / 8;

	if (!jvm_field(jvm, body, jvm->layout.const_code_size)) /* native */
		return;
	if (count > (uint64_t)max_stack + EXTRA_OPERANDS) {
		add_line(report, "\t    operands: not known");
		return;
	}
	for (size_t i = 0; i < count; i++)
		add_line(report, "\t    operand %zu: " RAW, i,
			 jvm_word(jvm, place->monitors - 8 * (i + 1)));
}

void locals_report(GString *report, struct jvm *jvm, uint64_t method,
		   const struct symbol *symbol, const struct place *place)
{
	g_autoptr(GArray) variables =
		variables_at(jvm, method, symbol,
			     place->has_bci ? symbol->bci : SYMBOL_NO_BCI);

	for (size_t slot = 0; slot < variables->len && !report_is_full(report);)
		slot += report_local(report, jvm, place, slot,
				     &g_array_index(variables, struct variable,
						    slot));
	report_operands(report, jvm, method, place);
}
