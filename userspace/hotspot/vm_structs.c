// SPDX-License-Identifier: GPL-2.0
/* Reads the gHotSpotVM* tables, and looks their entries up by name. */
#include "hotspot/vm_structs.h"

#include <string.h>

#include "hotspot/memory.h"

#define MAX_ENTRIES 8192 /* a table; JDK 21 has under 1,000 */
#define MAX_STRIDE 128
#define MAX_NAME 160
#define NR_ANSWERS 251

enum table_id {
	FIELDS,
	TYPES,
	INTS,
	LONGS,
	NR_TABLES
};

enum column {
	NAME,
	MEMBER,
	TYPE,
	IS_STATIC,
	VALUE,
	ADDRESS,
	NR_COLUMNS
};

/* gHotSpotVM<name>Entry<column>Offset says where an entry has each column. */
static const struct {
	const char *name;
	size_t value_width;
	const char *columns[NR_COLUMNS];
} schemas[NR_TABLES] = {
	[FIELDS] = { "Struct",
		     8,
		     { "TypeName", "FieldName", "TypeString", "IsStatic",
		       "Offset", "Address" } },
	[TYPES] = { "Type", 8, { [NAME] = "TypeName", [VALUE] = "Size" } },
	[INTS] = { "IntConstant", 4, { [NAME] = "Name", [VALUE] = "Value" } },
	[LONGS] = { "LongConstant", 8, { [NAME] = "Name", [VALUE] = "Value" } },
};

struct table {
	uint64_t addr;
	uint64_t stride;
	uint64_t columns[NR_COLUMNS];
	GByteArray *bytes; /* with the empty entry that ends it */
};

struct entry {
	uint64_t value;
	const char *type; /* of a field, unless HotSpot does not say */
};

struct answer {
	const char *names;
	const struct entry *entry; /* or NULL */
};

struct vm_structs {
	struct table tables[NR_TABLES];
	GHashTable *entries; /* by name */
	GStringChunk *strings;
	struct answer *answers; /* recent ones, by the address of the question */
};

struct reader {
	struct vm_structs *structs;
	struct memory *memory;
	struct image *libjvm;
	uint64_t bias;
};

static bool read_export(struct reader *reader, const char *table,
			const char *middle, const char *suffix, uint64_t *value)
{
	g_autofree char *name =
		g_strconcat("gHotSpotVM", table, middle, suffix, NULL);
	uint64_t addr;

	return image_find_symbol(reader->libjvm, name, &addr) &&
	       memory_read(reader->memory, reader->bias + addr, value,
			   sizeof(*value));
}

static bool read_schema(struct reader *reader, enum table_id id)
{
	struct table *table = &reader->structs->tables[id];
	const char *name = schemas[id].name;

	if (!read_export(reader, name, "s", "", &table->addr) ||
	    !read_export(reader, name, "EntryArray", "Stride",
			 &table->stride) ||
	    table->stride < 16 || table->stride > MAX_STRIDE)
		return false;

	for (size_t i = 0; i < NR_COLUMNS; i++) {
		g_autofree char *column = NULL;

		if (!schemas[id].columns[i])
			continue;
		column = g_strconcat("Entry", schemas[id].columns[i], NULL);
		if (!read_export(reader, name, column, "Offset",
				 &table->columns[i]) ||
		    table->columns[i] > table->stride - sizeof(uint64_t))
			return false;
	}
	return true;
}

static uint64_t cell(const struct table *table, const uint8_t *row,
		     enum column column, size_t width)
{
	uint64_t value = 0;

	memcpy(&value, row + table->columns[column], width);
	return value;
}

static void add_entry(struct reader *reader, enum table_id id,
		      const uint8_t *row)
{
	struct vm_structs *structs = reader->structs;
	const struct table *table = &structs->tables[id];
	struct entry *entry = g_new0(struct entry, 1);
	char name[2 * MAX_NAME + 2], type[MAX_NAME];

	memory_text(reader->memory, cell(table, row, NAME, 8), name, MAX_NAME);
	entry->value = cell(table, row, VALUE, schemas[id].value_width);
	if (id == FIELDS) {
		char *member = g_stpcpy(name + strlen(name), "::");

		memory_text(reader->memory, cell(table, row, MEMBER, 8), member,
			    MAX_NAME);
		if (cell(table, row, IS_STATIC, 4))
			entry->value = cell(table, row, ADDRESS, 8);
		else if (cell(table, row, TYPE, 8) &&
			 memory_text(reader->memory, cell(table, row, TYPE, 8),
				     type, sizeof(type)))
			entry->type =
				g_string_chunk_insert(structs->strings, type);
	}
	g_hash_table_insert(structs->entries,
			    g_string_chunk_insert(structs->strings, name),
			    entry);
}

static bool read_table(struct reader *reader, enum table_id id)
{
	struct table *table = &reader->structs->tables[id];
	uint8_t row[MAX_STRIDE];

	if (!read_schema(reader, id))
		return false;
	for (size_t i = 0; i < MAX_ENTRIES; i++) {
		if (!memory_read(reader->memory,
				 table->addr + i * table->stride, row,
				 table->stride))
			return false;
		g_byte_array_append(table->bytes, row, table->stride);
		if (!cell(table, row, NAME, 8))
			return i > 0;
		add_entry(reader, id, row);
		if (memory_failed(reader->memory))
			return false;
	}
	return false;
}

struct vm_structs *vm_structs_read(struct process *process,
				   struct image *libjvm, uint64_t bias)
{
	struct vm_structs *structs = g_new0(struct vm_structs, 1);
	struct reader reader = { structs, memory_new(process, MEMORY_DENSE),
				 libjvm, bias };
	bool whole = true;

	structs->entries =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	structs->answers = g_new0(struct answer, NR_ANSWERS);
	structs->strings = g_string_chunk_new(16384);
	for (enum table_id id = 0; id < NR_TABLES; id++) {
		structs->tables[id].bytes = g_byte_array_new();
		whole = whole && read_table(&reader, id);
	}
	memory_free(reader.memory);
	if (!whole)
		g_clear_pointer(&structs, vm_structs_free);
	return structs;
}

void vm_structs_free(struct vm_structs *structs)
{
	for (enum table_id id = 0; id < NR_TABLES; id++)
		g_byte_array_unref(structs->tables[id].bytes);
	g_hash_table_unref(structs->entries);
	g_string_chunk_free(structs->strings);
	g_free(structs->answers);
	g_free(structs);
}

bool vm_structs_are_current(struct vm_structs *structs, struct process *process)
{
	for (enum table_id id = 0; id < NR_TABLES; id++) {
		const struct table *table = &structs->tables[id];
		g_autofree void *now = g_malloc(table->bytes->len);

		if (!process_read(process, table->addr, now,
				  table->bytes->len) ||
		    memcmp(now, table->bytes->data, table->bytes->len) != 0)
			return false;
	}
	return true;
}

static const struct entry *search(const struct vm_structs *structs,
				  const char *names)
{
	const struct entry *entry = NULL;
	char name[MAX_NAME];

	while (*names && !entry) {
		size_t length = strcspn(names, "|");

		g_strlcpy(name, names, MIN(length + 1, sizeof(name)));
		entry = g_hash_table_lookup(structs->entries, name);
		names += length + (names[length] == '|');
	}
	return entry;
}

/* A dump asks the same few questions about each thread. */
static const struct entry *find(const struct vm_structs *structs,
				const char *names)
{
	struct answer *last = &structs->answers[(uintptr_t)names % NR_ANSWERS];

	if (!last->names || strcmp(last->names, names) != 0)
		*last = (struct answer){ g_string_chunk_insert_const(
						 structs->strings, names),
					 search(structs, names) };
	return last->entry;
}

bool vm_has(const struct vm_structs *structs, const char *name)
{
	return find(structs, name);
}

uint64_t vm_value(const struct vm_structs *structs, const char *name)
{
	const struct entry *entry = find(structs, name);

	return entry ? entry->value : 0;
}

const char *vm_type(const struct vm_structs *structs, const char *name)
{
	const struct entry *entry = find(structs, name);

	return entry ? entry->type : NULL;
}

static uint64_t width_of(const struct vm_structs *structs, const char *type)
{
	/* What HotSpot leaves untyped, and we read, is a pointer. */
	if (!type || strchr(type, '*'))
		return sizeof(uint64_t);
	if (g_str_has_prefix(type, "const ") ||
	    g_str_has_prefix(type, "volatile "))
		type = strchr(type, ' ') + 1;
	return vm_value(structs, type);
}

static bool bind_field(const struct vm_structs *structs,
		       const struct entry *entry, enum vm_kind kind,
		       struct jstack_field *field)
{
	uint64_t width = width_of(structs, entry->type);

	if (!width || width > 8 || width & (width - 1) || entry->value % width)
		return false;
	*field = (struct jstack_field){ entry->value, width, 0 };
	if (kind == VM_SIGNED)
		field->flags = JSTACK_FIELD_SIGNED;
	if (kind == VM_PLACE && width < 8)
		field->flags = JSTACK_FIELD_RELATIVE |
			       (width == 4 ? JSTACK_FIELD_SIGNED : 0);
	return true;
}

static bool bind_one(const struct vm_structs *structs,
		     const struct vm_binding *binding, void *member)
{
	const struct entry *entry = find(structs, binding->name);

	if (!entry)
		return binding->optional;
	if (binding->kind == VM_VALUE) {
		*(uint64_t *)member = entry->value;
		return true;
	}
	if (entry->value > UINT16_MAX)
		return false;
	if (binding->kind == VM_OFFSET) {
		*(uint16_t *)member = entry->value;
		return true;
	}
	return bind_field(structs, entry, binding->kind, member);
}

bool vm_bind(const struct vm_structs *structs,
	     const struct vm_binding *bindings, size_t count, void *to,
	     GError **error)
{
	for (size_t i = 0; i < count; i++)
		if (!bind_one(structs, &bindings[i],
			      (char *)to + bindings[i].offset))
			return vm_fail_missing(error, bindings[i].name);
	return true;
}

bool vm_fail_missing(GError **error, const char *name)
{
	g_auto(GStrv) names = g_strsplit(name, "|", -1);
	g_autofree char *list = g_strjoinv(" or ", names);

	return fail(
		error,
		"this JVM's layout is unknown: it exports no usable %s; use a JDK from 8 to 27, or a newer kjstack",
		list);
}
