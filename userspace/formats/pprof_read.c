// SPDX-License-Identifier: GPL-2.0
/* Reads pprof: kjstack's own with nothing lost, and any other that has names. */
#include "formats/pprof.h"

#include <string.h>

#include "formats/frame.h"
#include "formats/pprof_quality.h"
#include "formats/readers.h"

struct reader {
	const Pprof__Profile *file;
	struct profile *profile;
	/* By id. A location is a GArray of symbol ids. */
	GHashTable *mappings;
	GHashTable *functions;
	GHashTable *locations;
	size_t column;	   /* of a sample's values, the one that is counted */
	double per_sample; /* how much of that one sample is */
	bool damaged;
};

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
	profile_count(reader->profile, stack,
		      (double)sample->values[reader->column] /
			      reader->per_sample);
	return true;
}

static bool read_file(struct reader *reader, GError **error)
{
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	read_info(reader);
	read_tables(reader);
	for (size_t i = 0; !reader->damaged && i < reader->file->n_samples;
	     i++) {
		if (!read_sample(reader, reader->file->samples[i], frames,
				 error)) {
			g_prefix_error(error, "sample %zu: ", i + 1);
			return false;
		}
	}
	return !reader->damaged ||
	       fail(error,
		    "this pprof file is damaged: it refers to entries that are not there");
}

/* Text has no NUL; in pprof, that is the length of the first string. */
bool pprof_recognises(const char *data, size_t size)
{
	return memchr(data, '\0', size);
}

static bool refuse(const char *data, GError **error)
{
	size_t line = 1;

	if (!strcmp(data, "FLR"))
		return fail(
			error,
			"JFR is not read; convert it with 'jfrconv -o collapsed'");
	for (; *data; data++)
		line += *data == '\n';
	return fail(
		error,
		"line %zu has a NUL byte, so this is neither collapsed text nor a whole pprof file",
		line);
}

bool pprof_read(struct profile *profile, const char *data, size_t size,
		GError **error)
{
	Pprof__Profile *file =
		pprof__profile__unpack(NULL, size, (const uint8_t *)data);
	struct reader reader = {
		.file = file,
		.profile = profile,
		.mappings = g_hash_table_new(g_int64_hash, g_int64_equal),
		.functions = g_hash_table_new(g_int64_hash, g_int64_equal),
		.locations =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
					      (GDestroyNotify)g_array_unref),
	};
	bool ok = file && file->n_sample_types ? read_file(&reader, error) :
						 refuse(data, error);

	pprof__profile__free_unpacked(file, NULL);
	g_hash_table_unref(reader.mappings);
	g_hash_table_unref(reader.functions);
	g_hash_table_unref(reader.locations);
	return ok;
}
