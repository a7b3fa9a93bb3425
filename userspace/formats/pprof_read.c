// SPDX-License-Identifier: GPL-2.0
/*
 * Reads pprof: kjstack's own with nothing lost, and any other that has names.
 * Samples are the bulk of it, and may come before the tables that they refer to.
 * So a file is read twice, first for its tables; a pipe's samples are held.
 */
#include "formats/pprof.h"

#include <string.h>

#include "formats/frame.h"
#include "formats/pprof_quality.h"
#include "formats/readers.h"

/* Of a Profile's fields. */
enum {
	FIELD_SAMPLE = 2,
	FIELD_START = 9,
	FIELD_DURATION = 10,
	FIELD_LAST = 31, /* pprof uses 15 so far */
};

#define FIELD_HEAD_BYTES 12 /* a tag, and a number or a length */

struct field {
	unsigned int number;
	uint64_t value; /* or the length of its content */
	size_t content; /* where that starts */
	size_t end;
};

/* What protobuf-c may still allocate. Its bookkeeping is 20 times an empty message. */
struct allowance {
	ProtobufCAllocator allocator;
	size_t left;
	bool spent;
};

struct reader {
	GByteArray *held; /* the samples, if they cannot be read again */
	struct allowance allowance;
	const Pprof__Profile *file; /* without its samples */
	struct profile *profile;
	/* By id. A location is a GArray of symbol ids. */
	GHashTable *mappings;
	GHashTable *functions;
	GHashTable *locations;
	size_t column;	   /* of a sample's values, the one that is counted */
	double per_sample; /* how much of that one sample is */
	bool is_weighted;  /* the next value is then its weight */
	bool damaged;
};

static bool take_varint(const uint8_t *data, size_t size, size_t *at,
			uint64_t *value)
{
	*value = 0;
	for (unsigned int shift = 0; *at < size && shift < 64; shift += 7) {
		*value |= (uint64_t)(data[*at] & 0x7f) << shift;
		if (!(data[(*at)++] & 0x80))
			return true;
	}
	return false;
}

/* The field of a Profile that starts at @at. Its content may end past @size. */
static bool field_at(const uint8_t *data, size_t size, size_t at,
		     struct field *field)
{
	uint64_t tag;

	if (!take_varint(data, size, &at, &tag) || tag >> 3 == 0 ||
	    tag >> 3 > FIELD_LAST ||
	    !take_varint(data, size, &at, &field->value))
		return false;
	field->number = tag >> 3;
	field->content = field->end = at;
	if ((tag & 7) == PROTOBUF_C_WIRE_TYPE_VARINT)
		return true;
	field->end += MIN(field->value, SOURCE_MAX_BYTES);
	return (tag & 7) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
}

/* Points *@data at all of the next field. False at the end, or at damage. */
static bool peek_field(struct source *source, struct field *field,
		       const uint8_t **data)
{
	size_t size = source_peek(source, FIELD_HEAD_BYTES, data);

	return field_at(*data, size, 0, field) &&
	       source_peek(source, field->end, data) == field->end;
}

static void *allocate(void *data, size_t size)
{
	struct allowance *allowance = data;
	size_t cost = size + 2 * sizeof(size_t);

	allowance->spent |= cost > allowance->left;
	if (allowance->spent)
		return NULL;
	allowance->left -= cost;
	return g_malloc(size);
}

static void release(void *data, void *block)
{
	g_free(block);
}

/* To be freed with the same allocator. NULL if it is damaged or too large. */
static void *unpack(struct reader *reader,
		    const ProtobufCMessageDescriptor *type, const uint8_t *data,
		    size_t size)
{
	struct allowance *allowance = &reader->allowance;

	allowance->allocator =
		(ProtobufCAllocator){ allocate, release, allowance };
	allowance->left = source_memory_limit();
	return protobuf_c_message_unpack(type, &allowance->allocator, size,
					 data);
}

static bool refuse(const struct reader *reader, GError **error)
{
	if (reader->allowance.spent)
		return source_out_of_memory(error);
	return fail(error, "this is not a whole pprof file; copy it again");
}

static const char *text(struct reader *reader, int64_t index)
{
	if ((uint64_t)index < reader->file->n_strings)
		return reader->file->strings[index];
	reader->damaged = true;
	return "";
}

/* A valid copy, to be freed, or NULL for "". */
static char *copy_text(const char *raw)
{
	return *raw ? g_utf8_make_valid(raw, -1) : NULL;
}

static void read_comment(struct profile_info *info, const char *comment)
{
	if (!strcmp(comment, PPROF_MAKER))
		info->foreign = false;
	else if (g_str_has_prefix(comment, PPROF_APPROXIMATE))
		info->inlining_is_approximate = true;
	else if (g_str_has_prefix(comment, PPROF_HOST) && !info->host)
		info->host = copy_text(comment + strlen(PPROF_HOST));
	else if (g_str_has_prefix(comment, PPROF_COMMAND) && !info->command)
		info->command = copy_text(comment + strlen(PPROF_COMMAND));
}

static uint64_t nanoseconds_in(const char *unit)
{
	static const char *const units[] = { "nanoseconds", "microseconds",
					     "milliseconds", "seconds" };
	uint64_t ns = 1;

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++, ns *= 1000)
		if (!strcmp(unit, units[i]))
			return ns;
	return 0;
}

/* kjstack's allocations and locks have a count of samples, and then their weight. */
static bool choose_weights(struct reader *reader, struct profile_info *info)
{
	const Pprof__Profile *file = reader->file;
	const char *event =
		file->n_sample_types == 2 ?
			text(reader, file->sample_types[1]->type_text) :
			"";
	bool is_lock = g_str_has_prefix(event, "lock");

	if ((!is_lock && strcmp(event, "alloc") != 0) ||
	    strcmp(text(reader, file->sample_types[0]->type_text), "samples") !=
		    0)
		return false;
	reader->is_weighted = true;
	reader->per_sample = 1;
	info->event = g_strdup(event);
	info->weight_unit = is_lock ? WEIGHT_NS : WEIGHT_BYTES;
	info->period = MAX(file->period, 0);
	info->period_is_time = is_lock;
	return true;
}

/* Converters write "cpu/count" and the like for samples, mostly with no interval. */
static const char *sampled_event(const char *type, const char *unit)
{
	static const char *const events[][2] = {
		{ "cpu", "cpu" },
		{ "wall", "wall" },
		{ "allocations", "alloc" },
		{ "locks", "lock" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
		if (!strcmp(unit, "count") && !strcmp(type, events[i][0]))
			return events[i][1];
	return NULL;
}

/* Counts what pprof would show: the default sample type, or else the last. */
static void choose_column(struct reader *reader, struct profile_info *info)
{
	const Pprof__Profile *file = reader->file;
	const char *type, *unit;
	uint64_t ns;

	reader->column = file->n_sample_types - 1;
	for (size_t i = 0; file->default_type_text && i < file->n_sample_types;
	     i++)
		if (file->sample_types[i]->type_text == file->default_type_text)
			reader->column = i;
	type = text(reader, file->sample_types[reader->column]->type_text);
	unit = text(reader, file->sample_types[reader->column]->unit_text);
	reader->per_sample = 1;

	if (!strcmp(type, "samples")) {
		if (!file->period_type || file->period <= 0)
			return;
		type = text(reader, file->period_type->type_text);
		unit = text(reader, file->period_type->unit_text);
		info->period = file->period;
	} else if (sampled_event(type, unit)) {
		type = sampled_event(type, unit);
		unit = file->period_type ?
			       text(reader, file->period_type->unit_text) :
			       "";
		info->period = nanoseconds_in(unit) ? MAX(file->period, 0) : 0;
	} else if (file->period_type && file->period > 0 &&
		   !strcmp(unit, text(reader, file->period_type->unit_text)) &&
		   strcmp(unit, "bytes") != 0) {
		info->period = file->period;
		reader->per_sample = (double)file->period;
	} else {
		info->period = 1;
	}
	ns = nanoseconds_in(unit);
	info->event = copy_text(type);
	info->period_is_time = ns;
	reader->damaged |=
		__builtin_mul_overflow(info->period, ns ?: 1, &info->period);
}

static void read_info(struct reader *reader)
{
	struct profile_info *info = profile_info(reader->profile);
	g_autoptr(GPtrArray) comments = g_ptr_array_new();

	info->foreign = true;
	for (size_t i = 0; i < reader->file->n_comment_texts; i++) {
		const char *comment =
			text(reader, reader->file->comment_texts[i]);

		read_comment(info, comment);
		g_ptr_array_add(comments, (char *)comment);
	}
	info->absent = pprof_quality_read(comments);
	info->start_us = MAX(reader->file->start_ns, 0) / 1000;
	info->duration_us = MAX(reader->file->duration_ns, 0) / 1000;
	if (!choose_weights(reader, info))
		choose_column(reader, info);
}

static enum symbol_kind kind_of_mapping(const char *name)
{
	for (size_t kind = 0; kind < G_N_ELEMENTS(pprof_mapping_names); kind++)
		if (!g_strcmp0(name, pprof_mapping_names[kind]))
			return kind;
	return SYMBOL_NATIVE;
}

/* Cuts "(I)V" off @name, and returns it to be freed. */
static char *take_descriptor(char *name)
{
	char *start = strrchr(name, '('), *descriptor = g_strdup(start);

	if (start)
		*start = '\0';
	return descriptor;
}

static uint32_t read_line(struct reader *reader, const Pprof__Line *line,
			  enum symbol_kind kind)
{
	const Pprof__Function *function =
		g_hash_table_lookup(reader->functions, &line->function_id);
	struct symbol symbol = {
		.line = CLAMP(line->line, 0, UINT32_MAX),
		.bci = SYMBOL_NO_BCI,
		.kind = kind,
	};
	g_autofree char *name = NULL, *file = NULL, *descriptor = NULL;

	if (!function) {
		reader->damaged = true;
		return 0;
	}
	if (profile_info(reader->profile)->foreign) {
		int64_t index = function->name_text ?:
						      function->system_name_text;

		name = frame_parse(text(reader, index), &kind);
		if (symbol.kind == SYMBOL_NATIVE || kind == SYMBOL_KERNEL)
			symbol.kind = kind;
	} else {
		name = g_utf8_make_valid(
			text(reader, function->system_name_text), -1);
		descriptor = symbol_is_java(&symbol) ? take_descriptor(name) :
						       NULL;
	}
	file = copy_text(text(reader, function->file_text));
	symbol.name = name;
	symbol.file = file;
	symbol.descriptor = descriptor;
	return profile_symbol(reader->profile, &symbol);
}

static uint32_t library_symbol(struct reader *reader, const char *path)
{
	struct symbol symbol = { .bci = SYMBOL_NO_BCI };
	g_autofree char *name = frame_parse(basename(path), &symbol.kind);

	symbol.name = name;
	return profile_symbol(reader->profile, &symbol);
}

static GArray *read_location(struct reader *reader,
			     const Pprof__Location *location)
{
	const Pprof__Mapping *mapping =
		g_hash_table_lookup(reader->mappings, &location->mapping_id);
	const char *library = mapping ? text(reader, mapping->file_text) : "";
	GArray *symbols = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	uint32_t id;

	for (size_t i = 0; i < location->n_lines; i++) {
		bool inlined = i + 1 < location->n_lines;

		id = read_line(reader, location->lines[i],
			       inlined ? SYMBOL_INLINED :
					 kind_of_mapping(library));
		g_array_append_val(symbols, id);
	}
	if (!location->n_lines) {
		id = library_symbol(reader, library);
		g_array_append_val(symbols, id);
	}
	return symbols;
}

static void read_tables(struct reader *reader)
{
	const Pprof__Profile *file = reader->file;

	for (size_t i = 0; i < file->n_mappings; i++)
		g_hash_table_insert(reader->mappings, &file->mappings[i]->id,
				    file->mappings[i]);
	for (size_t i = 0; i < file->n_functions; i++)
		g_hash_table_insert(reader->functions, &file->functions[i]->id,
				    file->functions[i]);
	for (size_t i = 0; i < file->n_locations; i++)
		g_hash_table_insert(reader->locations, &file->locations[i]->id,
				    read_location(reader, file->locations[i]));
}

static const Pprof__Label *
find_label(struct reader *reader, const Pprof__Sample *sample, const char *key)
{
	static const Pprof__Label none = PPROF__LABEL__INIT;

	for (size_t i = 0; i < sample->n_labels; i++)
		if (!strcmp(text(reader, sample->labels[i]->key_text), key))
			return sample->labels[i];
	return &none;
}

static char *text_label(struct reader *reader, const Pprof__Sample *sample,
			const char *key)
{
	return copy_text(
		text(reader, find_label(reader, sample, key)->value_text));
}

static uint32_t read_origin(struct reader *reader, const Pprof__Sample *sample)
{
	g_autofree char *process = text_label(reader, sample, "process");
	g_autofree char *thread = text_label(reader, sample, "thread");
	g_autofree char *container = text_label(reader, sample, "container");
	g_autofree char *state = text_label(reader, sample, "state");
	g_autofree char *main = text_label(reader, sample, "main");
	struct origin origin = {
		.pid = find_label(reader, sample, "pid")->number,
		.tid = find_label(reader, sample, "tid")->number,
		.process = process,
		.thread = thread,
		.container = container,
		.state = state,
		.main = main,
	};

	return profile_origin(reader->profile, &origin);
}

static bool read_sample(struct reader *reader, const Pprof__Sample *sample,
			GArray *frames, GError **error)
{
	uint32_t stack;

	if (sample->n_values != reader->file->n_sample_types)
		return fail(error,
			    "it does not have one value for each sample type");
	if (sample->values[reader->column] < 0)
		return fail(error,
			    "it is negative, as in a difference; "
			    "give the two profiles to kjstack diff instead");
	g_array_set_size(frames, 0);
	for (size_t i = 0; i < sample->n_location_ids; i++) {
		const GArray *symbols = g_hash_table_lookup(
			reader->locations, &sample->location_ids[i]);

		if (!symbols)
			return fail(
				error,
				"it refers to a location that is not there");
		if (frames->len + symbols->len > INPUT_MAX_DEPTH)
			return fail(error,
				    "it is deeper than the limit of %d frames",
				    INPUT_MAX_DEPTH);
		g_array_append_vals(frames, symbols->data, symbols->len);
	}
	stack = profile_stack(reader->profile, read_origin(reader, sample),
			      (uint32_t *)frames->data, frames->len);
	profile_add(reader->profile,
		    &(struct sample){
			    .stack = stack,
			    .count = (double)sample->values[reader->column] /
				     reader->per_sample,
			    .weight = reader->is_weighted ?
					      MAX(sample->values[1], 0) :
					      0,
		    });
	return true;
}

static bool read_samples(struct reader *reader, struct source *source,
			 GError **error)
{
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	const uint8_t *data;
	struct field field;
	size_t number = 0;
	bool ok = true;

	for (; ok && !reader->damaged && !profile_is_full(reader->profile) &&
	       peek_field(source, &field, &data);
	     source_skip(source, field.end)) {
		Pprof__Sample *sample;

		if (field.number != FIELD_SAMPLE)
			continue;
		number++;
		sample = unpack(reader, &pprof__sample__descriptor,
				data + field.content,
				field.end - field.content);
		ok = sample ? read_sample(reader, sample, frames, error) :
			      refuse(reader, error);
		pprof__sample__free_unpacked(sample,
					     &reader->allowance.allocator);
	}
	if (!ok)
		g_prefix_error(error, "sample %zu: ", number);
	return ok && source_check(source, error);
}

static bool read_file(struct reader *reader, struct source *source,
		      GError **error)
{
	g_autoptr(source_t) held = NULL;

	if (reader->held)
		held = source_of_memory(reader->held->data, reader->held->len);
	else
		source_rewind(source);
	read_info(reader);
	read_tables(reader);
	if (!read_samples(reader, held ?: source, error))
		return false;
	return !reader->damaged ||
	       fail(error,
		    "this pprof file is damaged: it refers to entries that are not there");
}

/* Reads field by field, so that what is not pprof is refused where that shows. */
static Pprof__Profile *unpack_tables(struct reader *reader,
				     struct source *source)
{
	g_autoptr(GByteArray) tables = g_byte_array_new();
	size_t room = source_memory_limit();
	const uint8_t *data;
	struct field field;

	for (; peek_field(source, &field, &data);
	     source_skip(source, field.end)) {
		bool is_sample = field.number == FIELD_SAMPLE;

		if (is_sample && !reader->held)
			continue;
		reader->allowance.spent = field.end > room;
		if (reader->allowance.spent)
			return NULL;
		room -= field.end;
		g_byte_array_append(is_sample ? reader->held : tables, data,
				    field.end);
	}
	if (source_peek(source, 1, &data))
		return NULL;
	return unpack(reader, &pprof__profile__descriptor, tables->data,
		      tables->len);
}

/* Text can pass for a few fields, but has no bytes as low as their small numbers. */
bool pprof_recognises(const uint8_t *head, size_t size)
{
	struct field field = { 0 };
	bool is_binary = false;

	for (size_t i = 0; i < size; i++)
		is_binary |= head[i] < '\t';
	while (field.end + FIELD_HEAD_BYTES <= size || !field.end)
		if (!field_at(head, size, field.end, &field))
			return false;
	return is_binary;
}

bool pprof_read(struct profile *profile, struct source *source, GError **error)
{
	g_autoptr(GByteArray) held =
		source_can_rewind(source) ? NULL : g_byte_array_new();
	struct reader reader = {
		.held = held,
		.profile = profile,
		.mappings = g_hash_table_new(g_int64_hash, g_int64_equal),
		.functions = g_hash_table_new(g_int64_hash, g_int64_equal),
		.locations =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
					      (GDestroyNotify)g_array_unref),
	};
	Pprof__Profile *file = unpack_tables(&reader, source);
	bool ok = source_check(source, error);

	reader.file = file;
	ok = ok &&
	     (file && file->n_sample_types ? read_file(&reader, source, error) :
					     refuse(&reader, error));
	pprof__profile__free_unpacked(file, &reader.allowance.allocator);
	g_hash_table_unref(reader.mappings);
	g_hash_table_unref(reader.functions);
	g_hash_table_unref(reader.locations);
	return ok;
}

/* kjstack writes both fields at the start; other programs, anywhere. */
bool pprof_span(struct source *source, int64_t *start_us, int64_t *end_us)
{
	int64_t duration_us = 0;
	const uint8_t *data;
	struct field field;

	for (*start_us = 0; !*start_us || !duration_us;
	     source_skip(source, field.end)) {
		size_t size = source_peek(source, FIELD_HEAD_BYTES, &data);

		if (!field_at(data, size, 0, &field))
			break;
		if (field.number == FIELD_START)
			*start_us = MAX((int64_t)field.value, 0) / 1000;
		if (field.number == FIELD_DURATION)
			duration_us = MAX((int64_t)field.value, 0) / 1000;
	}
	*end_us = *start_us + duration_us;
	return *start_us;
}
