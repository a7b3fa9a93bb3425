// SPDX-License-Identifier: GPL-2.0
/* An interpreted frame's locals, with their names and types, and its operands. */
#include "hotspot/frame.h"

#include "hotspot/bytecodes.h"
#include "hotspot/code_cache.h"
#include "hotspot/metadata.h"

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

/*
 * The sp that the frame left in a JavaFrameAnchor as it called the VM; or 0. If
 * the VM has called Java since, the entry frame's JavaCallWrapper has the anchor.
 */
static uint64_t anchored_sp(struct jvm *jvm, const struct java_frame *frame)
{
	const struct jstack_hotspot *layout = &jvm->layout;
	uint64_t anchor = frame->java_thread + layout->thread_anchor;

	for (size_t i = frame->nr_callees; i; i--)
		if ((frame->frame - i)->addr == layout->call_stub_return)
			anchor = jvm_slot(jvm, (frame->at - i)->fp,
					  layout->slot_call_wrapper) +
				 layout->wrapper_anchor;
	return jvm_field(jvm, anchor, layout->anchor_fp) == frame->at->fp ?
		       jvm_field(jvm, anchor, layout->anchor_sp) :
		       0;
}

static void read_values(struct jvm *jvm, const struct java_frame *frame,
			GArray *variables)
{
	uint64_t first = jvm_slot(jvm, frame->at->fp, jvm->layout.slot_locals);

	for (size_t slot = 0; slot < variables->len; slot++) {
		struct variable *variable =
			&g_array_index(variables, struct variable, slot);
		enum slot_kind kind = slot_kind_of(variable->descriptor ?: "I");
		/* A long or a double is wholly in the second of its slots. */
		uint64_t addr = first - 8 * (slot + slot_width(kind) - 1);

		variable->value = jvm_word(jvm, addr);
		if (kind == SLOT_REFERENCE)
			variable->object = frame_object(jvm, frame, addr);
	}
}

GArray *frame_locals(struct jvm *jvm, const struct java_frame *frame,
		     const struct symbol *symbol)
{
	const struct jstack_hotspot *layout = &jvm->layout;
	uint64_t method = frame->frame->addr, fp = frame->at->fp;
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
	/* The frame's bci is up to date only while it is in a call. */
	if (jvm_slot(jvm, fp, SLOT_LAST_SP) || anchored_sp(jvm, frame))
		add_table(jvm, body, symbol->bci, variables);
	read_values(jvm, frame, variables);
	return variables;
}

/* The address of the newest operand that is not a callee's argument; or 0. */
static uint64_t last_operand(struct jvm *jvm, const struct java_frame *frame)
{
	const struct jstack_hotspot *layout = &jvm->layout;
	uint64_t last_sp = jvm_slot(jvm, frame->at->fp, SLOT_LAST_SP), body;
	const struct jstack_frame *callee = frame->frame - 1;
	struct code_blob blob;

	if (!last_sp || !frame->nr_callees) /* it has called no method */
		return anchored_sp(jvm, frame);
	if (callee->kind == JSTACK_FRAME_INTERPRETED && frame->at[-1].fp)
		return jvm_slot(jvm, frame->at[-1].fp, layout->slot_locals) + 8;
	if (callee->kind != JSTACK_FRAME_COMPILED ||
	    !code_cache_find(jvm, callee->addr - 1, &blob))
		return 0;
	body = jvm_field(jvm,
			 jvm_field(jvm, blob.addr, jvm->fields.nmethod_method),
			 layout->method_const);
	return body ? last_sp + 8 * jvm_field(jvm, body,
					      layout->const_parameters) :
		      0;
}

GArray *frame_operands(struct jvm *jvm, const struct java_frame *frame)
{
	const struct jstack_hotspot *layout = &jvm->layout;
	uint64_t body =
		jvm_field(jvm, frame->frame->addr, layout->method_const);
	uint16_t max_stack = jvm_field(jvm, body, layout->const_max_stack);
	/* Operands lie below the monitors. */
	uint64_t top = jvm_slot(jvm, frame->at->fp, layout->slot_monitor_top);
	uint64_t count = (top - last_operand(jvm, frame)) / 8;
	GArray *operands;

	if (count > (uint64_t)max_stack + EXTRA_OPERANDS)
		return NULL;
	operands = g_array_new(false, false, sizeof(uint64_t));
	for (size_t i = 1; i <= count; i++)
		g_array_append_val(operands,
				   (uint64_t){ jvm_word(jvm, top - 8 * i) });
	return operands;
}
