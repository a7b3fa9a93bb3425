// SPDX-License-Identifier: GPL-2.0
/*
 * Writes gzipped pprof. Protobuf messages that follow each other read as one. So
 * each sample, location and string goes out, when first met, as a Profile that
 * holds nothing else, and the file is never in memory.
 */
#include "formats/pprof.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#include "formats/caption.h"
#include "formats/filter.h"
#include "formats/label.h"
#include "formats/pprof_quality.h"
#include "formats/writers.h"
#include "util/text.h"

#define CHUNK 65536
#define GZIP_WINDOW (MAX_WBITS + 16)
#define MAX_LABELS 7

struct writer {
	ProtobufCBuffer buffer; /* first, to find the writer from it */
	GByteArray *plain;
	z_stream deflater;
	FILE *stream;

	struct profile *profile;
	struct output_options style;
	/* Profiles serve as sets that number their members. */
	struct profile *functions; /* its symbols */
	struct profile *locations; /* its stacks, whose symbols are lines */
	GHashTable *strings;
	GHashTable *mappings;

	/* For each of @profile's symbols. */
	bool *inlined;
	uint32_t *line_of;     /* its id in @locations */
	uint32_t *location_of; /* where it is alone; 0: none yet */
};

static void compress_plain(struct writer *writer, int flush)
{
	uint8_t packed[CHUNK];

	writer->deflater.next_in = writer->plain->data;
	writer->deflater.avail_in = writer->plain->len;
	do {
		writer->deflater.next_out = packed;
		writer->deflater.avail_out = sizeof(packed);
		deflate(&writer->deflater, flush);
		fwrite(packed, 1, sizeof(packed) - writer->deflater.avail_out,
		       writer->stream);
	} while (!writer->deflater.avail_out);
	g_byte_array_set_size(writer->plain, 0);
}

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
	struct writer *writer = (struct writer *)buffer;

	g_byte_array_append(writer->plain, bytes, size);
	if (writer->plain->len >= CHUNK)
		compress_plain(writer, Z_NO_FLUSH);
}

/* Writes @item as one more element of the Profile's repeated @field. */
#define EMIT(writer, field, item)                                         \
	do {                                                              \
		Pprof__Profile part = PPROF__PROFILE__INIT;               \
		typeof(*part.field) element = (item);                     \
                                                                          \
		part.n_##field = 1;                                       \
		part.field = &element;                                    \
		pprof__profile__pack_to_buffer(&part, &(writer)->buffer); \
	} while (0)

/* Sets *@number to @key's place in @set, and says whether it is new there. */
static bool enumerate(GHashTable *set, const char *key, guint *number)
{
	gpointer found;

	if (g_hash_table_lookup_extended(set, key, NULL, &found)) {
		*number = GPOINTER_TO_UINT(found);
		return false;
	}
	*number = g_hash_table_size(set);
	return g_hash_table_insert(set, g_strdup(key),
				   GUINT_TO_POINTER(*number));
}

/* pprof prints names to terminals as they are, so they are escaped here. */
static int64_t text(struct writer *writer, const char *raw)
{
	guint index;

	if (enumerate(writer->strings, raw ?: "", &index)) {
		g_autofree char *printable = text_for_terminal(raw ?: "");

		EMIT(writer, strings, printable);
	}
	return index;
}

static uint64_t mapping_id(struct writer *writer, const char *name)
{
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	guint index;

	if (enumerate(writer->mappings, name, &index)) {
		mapping.id = index + 1;
		mapping.file_text = text(writer, name);
		mapping.has_functions = mapping.has_files = true;
		mapping.has_lines = mapping.has_inlining = true;
		EMIT(writer, mappings, &mapping);
	}
	return index + 1;
}

static uint64_t function_id(struct writer *writer, struct symbol symbol)
{
	uint32_t known = profile_n_symbols(writer->functions), id;
	g_autofree char *label = NULL, *name = NULL, *system_name = NULL;
	Pprof__Function function = PPROF__FUNCTION__INIT;

	symbol.line = 0;
	if (symbol_is_java(&symbol))
		symbol.kind = SYMBOL_JAVA;
	id = profile_symbol(writer->functions, &symbol);
	if (id < known)
		return id + 1;

	label = label_symbol(&symbol, &writer->style);
	name = g_strconcat(label, label_suffix(symbol.kind, false), NULL);
	system_name = g_strconcat(symbol.name, symbol.descriptor, NULL);
	function.id = id + 1;
	function.name_text = text(writer, name);
	function.system_name_text = text(writer, system_name);
	function.file_text = text(writer, symbol.file);
	EMIT(writer, functions, &function);
	return id + 1;
}

static void emit_location(struct writer *writer, uint64_t id,
			  const uint32_t *ids, size_t n_lines)
{
	const struct symbol *host =
		profile_symbol_at(writer->locations, ids[n_lines - 1]);
	const char *mapping = pprof_mapping_names[host->kind] ?: host->file;
	g_autofree Pprof__Line **pointers = g_new(Pprof__Line *, n_lines);
	g_autofree Pprof__Line *lines = g_new(Pprof__Line, n_lines);
	Pprof__Location location = PPROF__LOCATION__INIT;

	for (size_t i = 0; i < n_lines; i++) {
		const struct symbol *symbol =
			profile_symbol_at(writer->locations, ids[i]);

		pprof__line__init(&lines[i]);
		lines[i].function_id = function_id(writer, *symbol);
		lines[i].line = symbol->line;
		pointers[i] = &lines[i];
	}
	location.id = id;
	location.mapping_id = mapping_id(writer, mapping ?: "");
	location.n_lines = n_lines;
	location.lines = pointers;
	EMIT(writer, locations, &location);
}

static uint64_t location_id(struct writer *writer, uint32_t *ids,
			    size_t n_lines)
{
	uint32_t *known = n_lines == 1 ? &writer->location_of[*ids] : NULL;
	uint32_t n_before, id;

	if (known && *known)
		return *known;
	for (size_t i = 0; i < n_lines; i++)
		ids[i] = writer->line_of[ids[i]];
	n_before = profile_n_stacks(writer->locations);
	id = profile_stack(writer->locations, 0, ids, n_lines) + 1;
	if (id > n_before)
		emit_location(writer, id, ids, n_lines);
	if (known)
		*known = id;
	return id;
}

/* A location is a physical frame, together with what was inlined into it. */
static void find_locations(struct writer *writer, uint32_t *ids, size_t depth,
			   GArray *locations)
{
	uint64_t *found = (uint64_t *)g_array_set_size(locations, depth)->data;
	guint n_found = 0;

	for (size_t first = 0, i = 0; i < depth; i++) {
		if (writer->inlined[ids[i]] && i + 1 < depth)
			continue;
		found[n_found++] =
			location_id(writer, ids + first, i + 1 - first);
		first = i + 1;
	}
	g_array_set_size(locations, n_found);
}

static void add_label(struct writer *writer, Pprof__Sample *sample,
		      const char *key, const char *value, uint32_t number)
{
	Pprof__Label *label = sample->labels[sample->n_labels];

	if (!number && (!value || !*value))
		return;
	pprof__label__init(label);
	label->key_text = text(writer, key);
	label->value_text = text(writer, value);
	label->number = number;
	sample->n_labels++;
}

static int64_t to_value(double value)
{
	return value < 0x1p63 ? llrint(value) : INT64_MAX;
}

/* NULL if only counts are known. */
static const char *total_unit(const struct profile_info *info)
{
	if (info->weight_unit == WEIGHT_BYTES)
		return "bytes";
	if (info->weight_unit == WEIGHT_NS ||
	    (info->period && info->period_is_time))
		return "nanoseconds";
	return info->period ? "count" : NULL;
}

static void emit_sample(struct writer *writer, uint32_t stack,
			GArray *locations)
{
	const struct origin *origin = profile_origin_at(
		writer->profile, profile_origin_of(writer->profile, stack));
	int64_t values[] = {
		to_value(profile_samples_of(writer->profile, stack)),
		to_value(profile_total_of(writer->profile, stack))
	};
	Pprof__Label labels[MAX_LABELS], *pointers[MAX_LABELS];
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	for (size_t i = 0; i < MAX_LABELS; i++)
		pointers[i] = &labels[i];
	sample.labels = pointers;
	add_label(writer, &sample, "pid", NULL, origin->pid);
	add_label(writer, &sample, "tid", NULL, origin->tid);
	add_label(writer, &sample, "process", origin->process, 0);
	add_label(writer, &sample, "main", origin->main, 0);
	add_label(writer, &sample, "thread", origin->thread, 0);
	add_label(writer, &sample, "container", origin->container, 0);
	add_label(writer, &sample, "state", origin->state, 0);
	sample.n_location_ids = locations->len;
	sample.location_ids = (uint64_t *)locations->data;
	sample.n_values = total_unit(profile_info(writer->profile)) ? 2 : 1;
	sample.values = values;
	EMIT(writer, samples, &sample);
}

static void emit_samples(struct writer *writer, const bool *filtered_out)
{
	const struct profile *profile = writer->profile;
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GArray) locations =
		g_array_new(FALSE, FALSE, sizeof(uint64_t));

	for (uint32_t id = 0; id < profile_n_symbols(profile); id++) {
		struct symbol line = *profile_symbol_at(profile, id);

		line.bci = SYMBOL_NO_BCI;
		writer->inlined[id] = line.kind == SYMBOL_INLINED;
		writer->line_of[id] = profile_symbol(writer->locations, &line);
	}
	for (uint32_t stack = 0; stack < profile_n_stacks(profile); stack++) {
		uint32_t *ids;

		if (!profile_samples_of(profile, stack) || filtered_out[stack])
			continue;
		ids = profile_symbols_of(profile, stack, frames);
		find_locations(writer, ids, frames->len, locations);
		emit_sample(writer, stack, locations);
	}
}

static void emit_comment(struct writer *writer, const char *prefix,
			 const char *value)
{
	g_autofree char *comment = g_strconcat(prefix, value, NULL);

	if (value)
		EMIT(writer, comment_texts, text(writer, comment));
}

static void emit_comments(struct writer *writer,
			  const struct profile_info *info)
{
	if (!info->foreign)
		emit_comment(writer, PPROF_MAKER, "");
	emit_comment(writer, PPROF_HOST, info->host);
	emit_comment(writer, PPROF_COMMAND, info->command);
	if (info->inlining_is_approximate)
		emit_comment(writer, PPROF_APPROXIMATE,
			     ": the JVM ran without " CAPTION_EXACT_FLAGS);
}

static void emit_quality(struct writer *writer, const bool *filtered_out)
{
	struct quality all = quality_of(writer->profile);
	struct quality absent = profile_info(writer->profile)->absent;
	g_autoptr(GPtrArray) comments = NULL;

	quality_add_stacks(&absent, writer->profile, filtered_out);
	comments = pprof_quality_comments(&all, &absent);
	for (guint i = 0; i < comments->len; i++)
		emit_comment(writer, "", comments->pdata[i]);
}

static void emit_header(struct writer *writer, const struct profile_info *info)
{
	Pprof__Unit count = PPROF__UNIT__INIT, weight = PPROF__UNIT__INIT;
	Pprof__Profile header = PPROF__PROFILE__INIT;
	Pprof__Unit *types[] = { &count, &weight };

	text(writer, "");
	/* pprof takes the first mapping for the program's binary; there is none. */
	mapping_id(writer, "");
	count.type_text = text(writer, "samples");
	count.unit_text = text(writer, "count");
	header.sample_types = types;
	header.n_sample_types = 1;
	if (total_unit(info)) {
		weight.type_text = text(writer, info->event ?: "cpu");
		weight.unit_text = text(writer, total_unit(info));
		header.n_sample_types = 2;
		header.period_type = &weight;
		header.period = (int64_t)info->period;
	}
	header.start_ns = info->start_us * 1000;
	header.duration_ns = MIN(info->duration_us, INT64_MAX / 1000) * 1000;
	pprof__profile__pack_to_buffer(&header, &writer->buffer);
}

void pprof_write(FILE *stream, struct profile *profile,
		 const struct output_options *options)
{
	g_autofree bool *filtered_out = filter_rejects(profile, options);
	struct writer writer = {
		.buffer.append = append,
		.plain = g_byte_array_new(),
		.stream = stream,
		.profile = profile,
		.style = { .simple = options->simple,
			   .signatures = options->signatures },
		.functions = profile_new(),
		.locations = profile_new(),
		.inlined = g_new(bool, profile_n_symbols(profile)),
		.location_of = g_new0(uint32_t, profile_n_symbols(profile)),
		.line_of = g_new(uint32_t, profile_n_symbols(profile)),
		.strings = g_hash_table_new_full(g_str_hash, g_str_equal,
						 g_free, NULL),
		.mappings = g_hash_table_new_full(g_str_hash, g_str_equal,
						  g_free, NULL),
	};

	if (deflateInit2(&writer.deflater, Z_BEST_SPEED, Z_DEFLATED,
			 GZIP_WINDOW, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		g_error("out of memory");
	emit_header(&writer, profile_info(profile));
	emit_comments(&writer, profile_info(profile));
	emit_quality(&writer, filtered_out);
	emit_samples(&writer, filtered_out);
	compress_plain(&writer, Z_FINISH);

	deflateEnd(&writer.deflater);
	g_byte_array_unref(writer.plain);
	profile_free(writer.functions);
	profile_free(writer.locations);
	g_free(writer.inlined);
	g_free(writer.line_of);
	g_free(writer.location_of);
	g_hash_table_unref(writer.strings);
	g_hash_table_unref(writer.mappings);
}
