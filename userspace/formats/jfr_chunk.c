// SPDX-License-Identifier: GPL-2.0
/*
 * A chunk is a header and then events, each of which starts with its size and
 * type. Two types are special: metadata declares the other types, and a
 * checkpoint holds constants, such as stacks, that events refer to by key.
 * Values stay where they are, and are decoded when asked for.
 *
 * A reference costs a byte and may lead to a value of any size. So all work is
 * paid for from a budget that is proportional to the chunk's size.
 */
#include "formats/jfr_chunk.h"

#include <string.h>

#include "formats/source.h"
#include "util/hash.h"

#define TYPE_METADATA 0
#define TYPE_CHECKPOINT 1

#define MAX_METADATA_BYTES (4 << 20) /* JDK 25 writes 110 kB */
#define MAX_NESTING 16
#define MAX_TEXT_BYTES 65535  /* as in a class file; the rest is cut off */
#define BYTES_PER_CONSTANT 64 /* in their indexes, while those grow */
#define BYTES_PER_EVENT 8
#define STEPS_PER_BYTE 256
#define MAX_NS 4e18

enum encoding {
	STRUCT,
	BYTE,
	INT,
	LONG,
	FLOAT,
	DOUBLE,
	STRING
};

enum string_tag {
	STRING_NULL,
	STRING_EMPTY,
	STRING_CONSTANT,
	STRING_UTF8,
	STRING_CHARS,
	STRING_LATIN1,
};

struct field {
	const char *name;
	uint64_t type_id;
	const struct jfr_type *type; /* NULL: not declared */
	bool is_reference;
	bool is_array;
};

struct jfr_type {
	const char *name;
	enum encoding encoding;
	GArray *fields;
	GHashTable *constants; /* key to position */
	GArray *events;	       /* uint32_t offsets */
};

struct jfr_chunk {
	const uint8_t *data, *end;
	struct jfr_header header;
	GPtrArray *strings; /* the metadata's */
	GHashTable *types;  /* by id */
	size_t memory_left; /* for the indexes of constants and events */
	uint64_t steps_left;
	const uint8_t *damaged; /* else @end */
	const char *damage;
};

/* Once it is bad, it reads zeros. */
struct cursor {
	struct jfr_chunk *chunk;
	const uint8_t *at, *end;
	bool bad;
};

static void mark_damage(struct jfr_chunk *chunk, const uint8_t *at,
			const char *damage)
{
	if (chunk->damage && chunk->damaged <= at)
		return;
	chunk->damaged = at;
	chunk->damage = damage;
}

static bool spend(struct cursor *cursor, uint64_t steps)
{
	struct jfr_chunk *chunk = cursor->chunk;

	chunk->steps_left -= MIN(steps, chunk->steps_left);
	cursor->bad |= !chunk->steps_left;
	return !cursor->bad;
}

static bool reserve(struct cursor *cursor, size_t bytes)
{
	struct jfr_chunk *chunk = cursor->chunk;

	chunk->memory_left -= MIN(bytes, chunk->memory_left);
	cursor->bad |= !chunk->memory_left;
	return !cursor->bad;
}

static const uint8_t *take_bytes(struct cursor *cursor, uint64_t size)
{
	cursor->bad |= size > (size_t)(cursor->end - cursor->at);
	if (cursor->bad)
		return NULL;
	cursor->at += size;
	return cursor->at - size;
}

static uint8_t take_byte(struct cursor *cursor)
{
	const uint8_t *byte = take_bytes(cursor, 1);

	return byte ? *byte : 0;
}

/* LEB128, except that a ninth byte gives all its eight bits. */
static uint64_t take_number(struct cursor *cursor)
{
	uint64_t number = 0;

	for (unsigned int shift = 0; shift < 56; shift += 7) {
		uint8_t byte = take_byte(cursor);

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return number;
	}
	return number | (uint64_t)take_byte(cursor) << 56;
}

/* Of things that take a byte or more each. */
static size_t take_count(struct cursor *cursor)
{
	uint64_t count = take_number(cursor);

	cursor->bad |= count > (size_t)(cursor->end - cursor->at);
	return cursor->bad ? 0 : count;
}

static void skip_string(struct cursor *cursor)
{
	uint8_t tag = take_byte(cursor);

	if (tag == STRING_CONSTANT)
		take_number(cursor);
	else if (tag == STRING_UTF8 || tag == STRING_LATIN1)
		take_bytes(cursor, take_number(cursor));
	else if (tag == STRING_CHARS)
		for (size_t n = take_count(cursor); n && spend(cursor, 1); n--)
			take_number(cursor);
	else
		cursor->bad |= tag > STRING_LATIN1;
}

/* Adds a UTF-16 unit. A high surrogate waits in @text for its low one. */
static void append_unit(GString *text, gunichar unit)
{
	const uint8_t *last = (uint8_t *)text->str + text->len;

	if ((unit & 0xfc00) == 0xdc00 && text->len >= 3 && last[-3] == 0xed &&
	    (last[-2] & 0xf0) == 0xa0) {
		unit = 0x10000 + ((last[-2] & 0xf) << 16 |
				  (last[-1] & 0x3f) << 10 | (unit & 0x3ff));
		g_string_truncate(text, text->len - 3);
	}
	g_string_append_unichar(text, unit);
}

/* HotSpot's UTF-8 spells each surrogate on its own, in three bytes. */
static void append_utf8(GString *text, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] != 0xed || i + 2 >= size) {
			g_string_append_c(text, bytes[i]);
			continue;
		}
		append_unit(text, 0xd000 | (bytes[i + 1] & 0x3f) << 6 |
					  (bytes[i + 2] & 0x3f));
		i += 2;
	}
}

/* NULL for any string that is not spelt out here. */
static char *take_string(struct cursor *cursor)
{
	struct cursor string = *cursor;
	uint8_t tag = take_byte(&string);
	g_autoptr(GString) text = NULL;
	size_t length;

	skip_string(cursor);
	if (cursor->bad || tag < STRING_UTF8)
		return NULL;
	length = take_number(&string);
	length = MIN(length, MAX_TEXT_BYTES);
	if (!length || !spend(cursor, length))
		return NULL;
	text = g_string_sized_new(length);
	if (tag == STRING_UTF8)
		append_utf8(text, string.at, length);
	while (tag != STRING_UTF8 && length--)
		append_unit(text, tag == STRING_CHARS ?
					  (uint16_t)take_number(&string) :
					  take_byte(&string));
	return g_utf8_make_valid(text->str, (gssize)text->len);
}

static const struct field *field_at(const struct jfr_type *type, size_t index)
{
	return &g_array_index(type->fields, struct field, index);
}

static void skip_value(struct cursor *cursor, const struct jfr_type *type,
		       unsigned int depth);

static void skip_field(struct cursor *cursor, const struct field *field,
		       unsigned int depth)
{
	size_t count = field->is_array ? take_count(cursor) : 1;

	while (spend(cursor, 1) && count--) {
		if (field->is_reference)
			take_number(cursor);
		else
			skip_value(cursor, field->type, depth);
	}
}

static void skip_value(struct cursor *cursor, const struct jfr_type *type,
		       unsigned int depth)
{
	cursor->bad |= !type || depth == MAX_NESTING;
	if (cursor->bad)
		return;
	switch (type->encoding) {
	case STRUCT:
		cursor->bad |= !type->fields->len;
		for (guint i = 0; i < type->fields->len && !cursor->bad; i++)
			skip_field(cursor, field_at(type, i), depth + 1);
		break;
	case BYTE:
		take_byte(cursor);
		break;
	case INT:
	case LONG:
		take_number(cursor);
		break;
	case FLOAT:
	case DOUBLE:
		take_bytes(cursor, type->encoding == FLOAT ? 4 : 8);
		break;
	case STRING:
		skip_string(cursor);
		break;
	}
}

/* Keys are numbers, held in pointers. Their high halves differ as well. */
static guint hash_key(gconstpointer key)
{
	return (uintptr_t)key * HASH_FACTOR >> 32;
}

static void type_free(gpointer data)
{
	struct jfr_type *type = data;

	g_array_unref(type->fields);
	g_array_unref(type->events);
	g_hash_table_unref(type->constants);
	g_free(type);
}

static struct jfr_type *find_type(const struct jfr_chunk *chunk, uint64_t id)
{
	return g_hash_table_lookup(chunk->types, GSIZE_TO_POINTER(id));
}

static enum encoding encoding_of(const char *name)
{
	static const struct {
		const char *name;
		enum encoding encoding;
	} primitives[] = {
		{ "boolean", BYTE },
		{ "byte", BYTE },
		{ "char", INT },
		{ "short", INT },
		{ "int", INT },
		{ "long", LONG },
		{ "float", FLOAT },
		{ "double", DOUBLE },
		{ "java.lang.String", STRING },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(primitives); i++)
		if (!strcmp(name, primitives[i].name))
			return primitives[i].encoding;
	return STRUCT;
}

/* NULL if @id is taken. */
static struct jfr_type *declare_type(struct jfr_chunk *chunk, const char *name,
				     uint64_t id)
{
	struct jfr_type *type;

	if (find_type(chunk, id))
		return NULL;
	type = g_new(struct jfr_type, 1);
	*type = (struct jfr_type){
		.name = name,
		.encoding = encoding_of(name),
		.fields = g_array_new(FALSE, FALSE, sizeof(struct field)),
		.events = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.constants = g_hash_table_new(hash_key, NULL),
	};
	g_hash_table_insert(chunk->types, GSIZE_TO_POINTER(id), type);
	return type;
}

static const char *take_word(struct cursor *cursor)
{
	const GPtrArray *strings = cursor->chunk->strings;
	uint64_t index = take_number(cursor);

	cursor->bad |= index >= strings->len;
	return cursor->bad ? "" : strings->pdata[index] ?: "";
}

/* Metadata is a tree like XML's: <class name id> holds <field name class ...>. */
static void take_element(struct cursor *cursor, struct jfr_type *parent,
			 unsigned int depth)
{
	const char *element = take_word(cursor);
	struct field field = { .name = "" };
	struct jfr_type *type = NULL;

	for (size_t n = take_count(cursor); n && !cursor->bad; n--) {
		const char *key = take_word(cursor), *value = take_word(cursor);

		if (!strcmp(key, "name"))
			field.name = value;
		else if (!strcmp(key, "id") || !strcmp(key, "class"))
			field.type_id = g_ascii_strtoull(value, NULL, 10);
		else if (!strcmp(key, "constantPool"))
			field.is_reference = !strcmp(value, "true");
		else if (!strcmp(key, "dimension"))
			field.is_array = strcmp(value, "0") != 0;
	}
	if (!strcmp(element, "class"))
		type = declare_type(cursor->chunk, field.name, field.type_id);
	else if (!strcmp(element, "field") && parent)
		g_array_append_val(parent->fields, field);
	cursor->bad |= depth == MAX_NESTING;
	for (size_t n = take_count(cursor); n && !cursor->bad; n--)
		take_element(cursor, type, depth + 1);
}

static void link_fields(gpointer id, gpointer data, gpointer chunk)
{
	const struct jfr_type *type = data;
	struct field *fields = (struct field *)type->fields->data;

	for (guint i = 0; i < type->fields->len; i++)
		fields[i].type = find_type(chunk, fields[i].type_id);
}

/* A cursor over the fields of the event at @offset. */
static struct cursor open_event(struct jfr_chunk *chunk, uint64_t offset,
				uint64_t *type)
{
	struct cursor cursor = { chunk, chunk->data, chunk->end,
				 .bad = offset < JFR_HEADER_BYTES };
	struct cursor whole;

	take_bytes(&cursor, offset);
	whole = cursor;
	take_bytes(&whole, take_number(&cursor));
	*type = take_number(&cursor);
	cursor.bad |= whole.bad || cursor.at > whole.at;
	if (!cursor.bad)
		cursor.end = whole.at;
	return cursor;
}

static bool read_metadata(struct jfr_chunk *chunk, uint64_t offset)
{
	uint64_t type;
	struct cursor cursor = open_event(chunk, offset, &type);

	if (cursor.bad || type != TYPE_METADATA)
		return false;
	cursor.bad = cursor.end - cursor.at > MAX_METADATA_BYTES;
	take_number(&cursor); /* time */
	take_number(&cursor); /* duration */
	take_number(&cursor); /* version */
	for (size_t n = take_count(&cursor); n && !cursor.bad; n--)
		g_ptr_array_add(chunk->strings, take_string(&cursor));
	take_element(&cursor, NULL, 0);
	g_hash_table_foreach(chunk->types, link_fields, chunk);
	if (!cursor.bad)
		return true;
	mark_damage(chunk, chunk->data + offset, "its metadata is not valid");
	g_hash_table_remove_all(chunk->types);
	g_ptr_array_set_size(chunk->strings, 0);
	return false;
}

/* Of two constants with one key, the first holds, as in the JDK's parser. */
static void take_pool(struct cursor *cursor)
{
	struct jfr_chunk *chunk = cursor->chunk;
	struct jfr_type *type = find_type(chunk, take_number(cursor));

	for (size_t n = take_count(cursor); n; n--) {
		gpointer key = GSIZE_TO_POINTER(take_number(cursor));
		const uint8_t *value = cursor->at;

		skip_value(cursor, type, 0);
		if (!reserve(cursor, BYTES_PER_CONSTANT))
			return;
		if (!g_hash_table_contains(type->constants, key))
			g_hash_table_insert(type->constants, key,
					    (gpointer)value);
	}
}

/* Returns the distance to the checkpoint before it, which is negative, or 0. */
static int64_t read_checkpoint(struct jfr_chunk *chunk, uint64_t offset)
{
	uint64_t type;
	struct cursor cursor = open_event(chunk, offset, &type);
	int64_t distance;

	if (cursor.bad || type != TYPE_CHECKPOINT)
		return 0;
	take_number(&cursor); /* time */
	take_number(&cursor); /* duration */
	distance = (int64_t)take_number(&cursor);
	take_byte(&cursor); /* why it was written */
	for (size_t n = take_count(&cursor); n && !cursor.bad; n--)
		take_pool(&cursor);
	if (cursor.bad || cursor.at != cursor.end)
		mark_damage(chunk, chunk->data + offset,
			    "a constant pool is not valid");
	return distance;
}

/* The header's is the last, but a chunk that is cut short may hold an earlier one. */
static uint64_t find_metadata(struct jfr_chunk *chunk)
{
	uint64_t type, found = 0;

	for (uint64_t offset = JFR_HEADER_BYTES;;) {
		struct cursor cursor = open_event(chunk, offset, &type);

		if (cursor.bad)
			return found;
		if (type == TYPE_METADATA && offset != chunk->header.metadata)
			found = offset;
		offset = cursor.end - chunk->data;
	}
}

static bool index_event(struct jfr_chunk *chunk, uint32_t offset, uint64_t id,
			struct cursor cursor)
{
	struct jfr_type *type = find_type(chunk, id);

	if (!reserve(&cursor, BYTES_PER_EVENT))
		return false;
	if (id == TYPE_CHECKPOINT)
		read_checkpoint(chunk, offset);
	else if (type && id != TYPE_METADATA)
		g_array_append_val(type->events, offset);
	/* Metadata that is not the last may lack a type; else this is no event. */
	return type || id <= TYPE_CHECKPOINT ||
	       chunk->header.metadata >= (size_t)(chunk->end - chunk->data);
}

static void index_events(struct jfr_chunk *chunk)
{
	uint64_t offset = JFR_HEADER_BYTES, id;
	int64_t distance = -1;

	while (chunk->data + offset < chunk->end) {
		struct cursor cursor = open_event(chunk, offset, &id);

		if (!index_event(chunk, offset, id, cursor)) {
			mark_damage(chunk, chunk->data + offset,
				    "no whole event starts there");
			break;
		}
		offset = cursor.end - chunk->data;
	}
	/* The events before the damage need the constants that come after it. */
	for (uint64_t at = chunk->header.last_checkpoint;
	     at > offset && distance < 0; at += distance)
		distance = read_checkpoint(chunk, at);
}

bool jfr_has_magic(const uint8_t *data, size_t size)
{
	return size >= 4 && !memcmp(data, "FLR", 4);
}

static uint64_t big_endian(const uint8_t *data, size_t size)
{
	uint64_t number = 0;

	while (size--)
		number = number << 8 | *data++;
	return number;
}

struct jfr_header jfr_header_parse(const uint8_t *data)
{
	return (struct jfr_header){
		.major = big_endian(data + 4, 2),
		.minor = big_endian(data + 6, 2),
		.size = big_endian(data + 8, 8),
		.last_checkpoint = big_endian(data + 16, 8),
		.metadata = big_endian(data + 24, 8),
		.start_ns = MIN(big_endian(data + 32, 8), (uint64_t)MAX_NS),
		.duration_ns = MIN(big_endian(data + 40, 8), (uint64_t)MAX_NS),
		.start_ticks = big_endian(data + 48, 8),
		.ticks_per_second = big_endian(data + 56, 8),
	};
}

struct jfr_chunk *jfr_chunk_new(const uint8_t *data, size_t size)
{
	struct jfr_chunk *chunk = g_new(struct jfr_chunk, 1);

	*chunk = (struct jfr_chunk){
		.data = data,
		.end = data + size,
		.damaged = data + size,
		.header = jfr_header_parse(data),
		.strings = g_ptr_array_new_with_free_func(g_free),
		.types = g_hash_table_new_full(hash_key, NULL, NULL, type_free),
		.memory_left = source_memory_limit(),
		.steps_left = size * STEPS_PER_BYTE,
	};
	if (read_metadata(chunk, chunk->header.metadata) ||
	    read_metadata(chunk, find_metadata(chunk)))
		index_events(chunk);
	else if (!chunk->damage)
		mark_damage(chunk, data, "the chunk has no metadata");
	return chunk;
}

void jfr_chunk_free(struct jfr_chunk *chunk)
{
	g_hash_table_unref(chunk->types);
	g_ptr_array_unref(chunk->strings);
	g_free(chunk);
}

const char *jfr_chunk_damage(const struct jfr_chunk *chunk, size_t *offset)
{
	*offset = chunk->damaged - chunk->data;
	return chunk->damage;
}

bool jfr_chunk_check(const struct jfr_chunk *chunk, GError **error)
{
	if (!chunk->memory_left)
		return source_out_of_memory(error);
	return chunk->steps_left ||
	       fail(error,
		    "a chunk refers to more than %d times its own size, which is the limit",
		    STEPS_PER_BYTE);
}

static gboolean is_named(gpointer id, gpointer type, gpointer name)
{
	return !strcmp(((struct jfr_type *)type)->name, name);
}

const struct jfr_type *jfr_type_named(const struct jfr_chunk *chunk,
				      const char *name)
{
	return g_hash_table_find(chunk->types, is_named, (gpointer)name);
}

const struct jfr_type *jfr_type_of_id(const struct jfr_chunk *chunk,
				      uint64_t id)
{
	return find_type(chunk, id);
}

bool jfr_has_events(const struct jfr_type *type)
{
	return type && type->events->len;
}

bool jfr_next_event(struct jfr_value *event)
{
	struct jfr_chunk *chunk = event->chunk;
	struct cursor cursor;
	uint64_t id;
	uint32_t offset;

	if (!event->type || event->index == event->type->events->len)
		return false;
	offset = g_array_index(event->type->events, uint32_t, event->index++);
	cursor = open_event(chunk, offset, &id);
	event->at = cursor.at;
	skip_value(&cursor, event->type, 0);
	if (cursor.bad)
		mark_damage(chunk, chunk->data + offset,
			    "an event does not fit its type");
	return !cursor.bad;
}

/* Moves to a field of @value, which is in bounds: it has been skipped before. */
static const struct field *find_field(struct jfr_value value, const char *name,
				      struct cursor *cursor)
{
	*cursor = (struct cursor){ value.chunk, value.at, value.chunk->end };
	if (!value.at || value.type->encoding != STRUCT)
		return NULL;
	for (guint i = 0; i < value.type->fields->len && !cursor->bad; i++) {
		const struct field *field = field_at(value.type, i);

		if (!name || !strcmp(field->name, name))
			return field->type ? field : NULL;
		skip_field(cursor, field, 0);
	}
	return NULL;
}

static struct jfr_value follow(struct cursor *cursor,
			       const struct jfr_type *type)
{
	uint64_t key = take_number(cursor);
	const uint8_t *at =
		g_hash_table_lookup(type->constants, GSIZE_TO_POINTER(key));

	return (struct jfr_value){ cursor->chunk, type, at,
				   .dangling = key && !at };
}

struct jfr_value jfr_get(struct jfr_value value, const char *name)
{
	struct cursor cursor;
	const struct field *field = find_field(value, name, &cursor);

	if (!field || field->is_array)
		return (struct jfr_value){ value.chunk };
	if (field->is_reference)
		return follow(&cursor, field->type);
	return (struct jfr_value){ value.chunk, field->type, cursor.at };
}

size_t jfr_get_array(struct jfr_value value, const char *name,
		     struct jfr_value *element)
{
	struct cursor cursor;
	const struct field *field = find_field(value, name, &cursor);
	size_t length;

	if (!field || !field->is_array || field->is_reference)
		return 0;
	length = take_count(&cursor);
	*element = (struct jfr_value){ value.chunk, field->type, cursor.at };
	return length;
}

void jfr_next_element(struct jfr_value *element)
{
	struct cursor cursor = { element->chunk, element->at,
				 element->chunk->end };

	skip_value(&cursor, element->type, 0);
	element->at = cursor.at;
}

int64_t jfr_number(struct jfr_value value, const char *name)
{
	struct jfr_value field = jfr_get(value, name);
	struct cursor cursor = { field.chunk, field.at, field.chunk->end };

	if (!field.at)
		return 0;
	if (field.type->encoding == BYTE)
		return take_byte(&cursor);
	if (field.type->encoding == INT)
		return (int32_t)take_number(&cursor);
	return field.type->encoding == LONG ? (int64_t)take_number(&cursor) : 0;
}

char *jfr_text(struct jfr_value value, const char *name)
{
	struct jfr_value field = jfr_get(value, name);
	struct cursor cursor = { field.chunk, .end = field.chunk->end };

	if (field.at && field.type->fields->len == 1)
		field = jfr_get(field, NULL);
	if (!field.at || field.type->encoding != STRING)
		return NULL;
	cursor.at = field.at;
	if (take_byte(&cursor) == STRING_CONSTANT)
		field = follow(&cursor, field.type);
	cursor.at = field.at;
	return field.at ? take_string(&cursor) : NULL;
}

static int64_t ticks_to_ns(const struct jfr_header *header, int64_t ticks)
{
	double ns =
		(double)ticks * (1e9 / (double)(header->ticks_per_second ?: 1));

	return (int64_t)CLAMP(ns, -MAX_NS, MAX_NS);
}

int64_t jfr_time_ns(struct jfr_value value, const char *name)
{
	const struct jfr_header *header = &value.chunk->header;
	uint64_t ticks = jfr_number(value, name) - header->start_ticks;
	int64_t ns = header->start_ns + ticks_to_ns(header, (int64_t)ticks);

	return MAX(ns, 0);
}

int64_t jfr_duration_ns(struct jfr_value value, const char *name)
{
	int64_t ns = ticks_to_ns(&value.chunk->header, jfr_number(value, name));

	return MAX(ns, 0);
}
