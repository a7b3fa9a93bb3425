// SPDX-License-Identifier: GPL-2.0
/*
 * Once a class is unloaded, a like one may take the very same addresses, down
 * to its Symbols. So an address says nothing about a method whose class can be
 * unloaded, and we read all of it every time. Most classes cannot be: there,
 * only redefinition frees a Method, and its ConstMethod's header shows that.
 */
#include "hotspot/java_method.h"

#include <string.h>

#include "hotspot/java_class.h"
#include "hotspot/metadata.h"

#define HAS_LINE_TABLE 1 /* in ConstMethod::_flags */
#define LONG_LINE_ENTRY 0xff
/* A line for each bytecode, each in the longest form. */
#define MAX_LINE_TABLE_BYTES (7 * 65536)
/* Owners start afresh long before this, but only between frames. */
#define MAX_BYTES (32 << 20)

struct shape {
	uint64_t body; /* the ConstMethod */
	uint64_t pool;
	uint32_t words;
	uint16_t idnum;
	uint16_t name_index;
};

struct entry {
	struct java_method method; /* starts with the key */
	struct shape shape;
	bool is_permanent;
};

struct java_methods {
	struct jvm *jvm;
	struct java_classes *classes;
	GHashTable *newest; /* struct entry, by address */
	GPtrArray *all;
	size_t bytes;
};

static void free_entry(void *data)
{
	struct entry *entry = data;

	g_free(entry->method.name);
	g_free(entry->method.descriptor);
	g_free(entry->method.file);
	g_free(entry->method.lines);
	g_free(entry);
}

struct java_methods *java_methods_new(struct jvm *jvm)
{
	struct java_methods *methods = g_new0(struct java_methods, 1);

	methods->jvm = jvm;
	methods->classes = java_classes_new(jvm);
	methods->newest = g_hash_table_new(g_int64_hash, g_int64_equal);
	methods->all = g_ptr_array_new_with_free_func(free_entry);
	return methods;
}

void java_methods_free(struct java_methods *methods)
{
	g_hash_table_unref(methods->newest);
	g_ptr_array_unref(methods->all);
	java_classes_free(methods->classes);
	g_free(methods);
}

struct java_classes *java_methods_classes(struct java_methods *methods)
{
	return methods->classes;
}

size_t java_methods_bytes(const struct java_methods *methods)
{
	return methods->bytes + java_classes_bytes(methods->classes);
}

static struct shape read_shape(struct jvm *jvm, uint64_t addr)
{
	uint64_t body = jvm_field(jvm, addr, jvm->layout.method_const);

	return (struct shape){
		.body = body,
		.pool = jvm_field(jvm, body, jvm->layout.const_pool),
		.words = jvm_field(jvm, body, jvm->fields.const_words),
		.idnum = jvm_field(jvm, body, jvm->layout.const_idnum),
		.name_index = jvm_field(jvm, body, jvm->fields.const_name),
	};
}

/* Each entry holds a step in bci and one in line, in one byte if they fit. */
static void decode_lines(struct java_method *method,
			 struct number_stream *stream)
{
	struct java_line at = { 0 };
	uint8_t byte;

	method->lines = g_new(struct java_line, stream->end - stream->at);
	while ((byte = stream_byte(stream))) {
		at.bci += byte == LONG_LINE_ENTRY ? stream_signed(stream) :
						    byte >> 3;
		at.line += byte == LONG_LINE_ENTRY ? stream_signed(stream) :
						     byte & 7;
		method->lines[method->nr_lines++] = at;
	}
	if (stream->failed)
		method->nr_lines = 0;
	method->lines =
		g_renew(struct java_line, method->lines, method->nr_lines);
}

static void read_lines(struct jvm *jvm, const struct shape *shape,
		       struct java_method *method)
{
	size_t start = jvm->layout.const_header_size + method->code_size;
	size_t size = 8 * (size_t)shape->words;
	g_autofree uint8_t *table = NULL;

	if (!(jvm_field(jvm, shape->body, jvm->fields.const_flags) &
	      HAS_LINE_TABLE) ||
	    size <= start)
		return;
	size = MIN(size - start, MAX_LINE_TABLE_BYTES);
	table = memory_copy(jvm->memory, shape->body + start, size);
	if (table)
		decode_lines(method,
			     &(struct number_stream){
				     table, table + size,
				     jvm->fields.unsigned5_excess, false });
}

static bool read_entry(struct java_methods *methods, struct entry *entry)
{
	struct jvm *jvm = methods->jvm;
	const struct shape *shape = &entry->shape;
	const struct java_class *class =
		java_class_of(methods->classes, shape->pool);
	uint64_t signature =
		jvm_field(jvm, shape->body, jvm->fields.const_signature);
	struct java_method *method = &entry->method;
	g_autofree char *name = NULL;

	if (!class)
		return false;
	name = vm_symbol_text(jvm,
			      pool_symbol(jvm, shape->pool, shape->name_index));
	method->descriptor =
		vm_symbol_text(jvm, pool_symbol(jvm, shape->pool, signature));
	if (!name || !method->descriptor || method->descriptor[0] != '(')
		return false;

	entry->is_permanent = class->is_permanent;
	method->name = g_strconcat(class->name, ".", name, NULL);
	method->file = g_strdup(class->file);
	method->id = JSTACK_METHOD_ID(class->hash, shape->idnum);
	method->code_size =
		jvm_field(jvm, shape->body, jvm->layout.const_code_size);
	method->is_native =
		jvm_field(jvm, method->addr, jvm->layout.method_access_flags) &
		ACC_NATIVE;
	read_lines(jvm, shape, method);
	return true;
}

static bool has_same_name(const struct java_method *a,
			  const struct java_method *b)
{
	return a->id == b->id && !strcmp(a->name, b->name) &&
	       !strcmp(a->descriptor, b->descriptor);
}

static bool is_same(const struct java_method *a, const struct java_method *b)
{
	return has_same_name(a, b) && !g_strcmp0(a->file, b->file) &&
	       a->code_size == b->code_size && a->nr_lines == b->nr_lines &&
	       (!a->nr_lines ||
		!memcmp(a->lines, b->lines, a->nr_lines * sizeof(*a->lines)));
}

static void keep(struct java_methods *methods, struct entry *entry)
{
	const struct java_method *method = &entry->method;

	g_hash_table_add(methods->newest, entry);
	g_ptr_array_add(methods->all, entry);
	methods->bytes += 2 * sizeof(*entry) + strlen(method->name) +
			  strlen(method->descriptor) +
			  (method->file ? strlen(method->file) : 0) +
			  method->nr_lines * sizeof(*method->lines);
}

const struct java_method *java_method_now(struct java_methods *methods,
					  uint64_t addr)
{
	struct entry *known = g_hash_table_lookup(methods->newest, &addr),
		     *entry;
	struct shape shape = read_shape(methods->jvm, addr);

	if (known && known->is_permanent &&
	    !memcmp(&shape, &known->shape, sizeof(shape)))
		return &known->method;
	if (java_methods_bytes(methods) > MAX_BYTES)
		return NULL;

	entry = g_new(struct entry, 1);
	*entry = (struct entry){ .method.addr = addr, .shape = shape };
	if (!read_entry(methods, entry)) {
		free_entry(entry);
		return NULL;
	}
	if (known && is_same(&known->method, &entry->method)) {
		free_entry(entry);
		return &known->method;
	}
	keep(methods, entry);
	return &entry->method;
}

/* With no hash to go by, only a class that cannot be unloaded is certain. */
static const struct java_method *if_permanent(struct java_methods *methods,
					      uint64_t addr, uint16_t idnum)
{
	const struct entry *entry = g_hash_table_lookup(methods->newest, &addr);

	return entry && entry->is_permanent && entry->shape.idnum == idnum ?
		       &entry->method :
		       NULL;
}

const struct java_method *java_method_sampled(struct java_methods *methods,
					      uint64_t addr, uint32_t id)
{
	struct entry *known = g_hash_table_lookup(methods->newest, &addr);
	const struct java_method *before, *now;

	before = known && known->method.id == id ? &known->method : NULL;
	if (before && known->is_permanent)
		return before;
	memory_forget(methods->jvm->memory);
	now = java_method_now(methods, addr);
	if (id == JSTACK_METHOD_ID(0, id) && if_permanent(methods, addr, id))
		return if_permanent(methods, addr, id);
	if (!now)
		return process_is_current(methods->jvm->process) ? NULL :
								   before;
	/* If two methods have had this address and id, either may be meant. */
	if (now->id != id || (before && !has_same_name(before, now)))
		return NULL;
	return now;
}

/* As HotSpot does it: the table need not be sorted. */
uint32_t java_method_line(const struct java_method *method, uint32_t bci)
{
	struct java_line best = { 0 };

	for (size_t i = 0; i < method->nr_lines; i++) {
		struct java_line entry = method->lines[i];

		if (entry.bci == bci)
			return entry.line;
		if (entry.bci < bci && entry.bci >= best.bci)
			best = entry;
	}
	return best.line;
}
