// SPDX-License-Identifier: GPL-2.0
/* Prints the values of an interpreted frame's locals and operands. */
#include "inspect/locals_report.h"

#include <inttypes.h>
#include <string.h>

#include "hotspot/descriptor.h"
#include "hotspot/heap.h"
#include "inspect/lines.h"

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

static char *format_reference(struct jvm *jvm, const struct variable *variable)
{
	g_autofree char *name = NULL;

	if (variable->value <= UINT16_MAX) /* ZGC colours even a null */
		return g_strdup("null");
	name = heap_class_name(jvm, variable->object);
	return name ? g_strdup_printf("(a %s)", name) :
		      g_strdup("(an object that is being moved)");
}

static char *format_value(struct jvm *jvm, const struct variable *variable)
{
	const char *descriptor = variable->descriptor;
	uint64_t word = variable->value;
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
		return format_reference(jvm, variable);
	default:
		if (descriptor[0] == 'Z' && (uint32_t)value.integer <= 1)
			return g_strdup(value.integer ? "true" : "false");
		return g_strdup_printf("%" PRId32, value.integer);
	}
}

/* Gives the number of slots that it takes. */
static unsigned int report_local(GString *report, struct jvm *jvm, size_t slot,
				 const struct variable *variable)
{
	const char *descriptor = variable->descriptor, *name = variable->name;
	g_autofree char *type = NULL, *value = NULL;

	if (!descriptor) {
		add_line(report, "\t    local %zu: " RAW, slot,
			 variable->value);
		return 1;
	}
	value = format_value(jvm, variable);
	if (g_strcmp0(name, "this"))
		type = descriptor_type_name(descriptor);
	add_line(report, "\t    local %zu: %s%s%s = %s", slot, type ? type : "",
		 type && name ? " " : "", name ? name : "", value);
	return slot_width(slot_kind_of(descriptor));
}

void locals_report(GString *report, struct jvm *jvm,
		   const struct java_frame *frame, const struct symbol *symbol,
		   bool is_native)
{
	g_autoptr(GArray) locals = frame_locals(jvm, frame, symbol);
	g_autoptr(GArray) operands = is_native ? NULL :
						 frame_operands(jvm, frame);

	for (size_t slot = 0; slot < locals->len && !report_is_full(report);)
		slot += report_local(report, jvm, slot,
				     &g_array_index(locals, struct variable,
						    slot));
	if (!operands && !is_native)
		add_line(report, "\t    operands: not known");
	for (size_t i = 0; operands && i < operands->len; i++)
		add_line(report, "\t    operand %zu: " RAW, i,
			 g_array_index(operands, uint64_t, i));
}
