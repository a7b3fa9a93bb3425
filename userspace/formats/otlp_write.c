// SPDX-License-Identifier: GPL-2.0
/*
 * Writes an OpenTelemetry export request: a resource for each process, with a
 * profile for each event. Its dictionary may hold no entry twice, so entries are
 * packed as they are met, and numbered by their bytes.
 */
#include <math.h>
#include <string.h>

#include "formats/filter.h"
#include "formats/label.h"
#include "formats/otlp.pb-c.h"
#include "formats/quality_text.h"
#include "formats/writers.h"
#include "util/text.h"

#define SAMPLE_ATTRIBUTES 3
#define RESOURCE_ATTRIBUTES 5
/* Past this, times alone would fill the 64 MiB that a collector should take. */
#define MAX_TIMES (8 << 20)

/* Distinct byte strings, numbered in their order of arrival. */
struct table {
	GHashTable *numbers;
	GArray *entries; /* ProtobufCBinaryData, which @numbers owns */
};

enum {
	MAPPINGS,
	LOCATIONS,
	FUNCTIONS,
	LINKS,
	STRINGS,
	ATTRIBUTES,
	STACKS,
	RESOURCES,
	TABLES
};

struct writer {
	const struct output_options *options;
	struct table tables[TABLES];
	GPtrArray *profiles; /* for each resource, an array of packed ones */
};

/* What makes a sample one of its own. */
struct identity {
	int32_t resource;
	int32_t stack;
	int32_t attributes[SAMPLE_ATTRIBUTES]; /* 0: none */
};

/* All that was seen of one identity. */
struct series {
	double total;
	GArray *times, *values;
};

/* One profile, while it is converted. */
struct event {
	struct profile *profile;
	int32_t *functions; /* for each symbol; 0: none yet */
	int32_t *locations; /* for each symbol, where it is alone */
	struct table identities;
	int32_t *identity_of; /* for each stack; 0: it is left out */
	int64_t start_ns, end_ns;
};

static int32_t intern_bytes(struct table *table, GBytes *bytes)
{
	ProtobufCBinaryData entry;
	gpointer number;

	if (g_hash_table_lookup_extended(table->numbers, bytes, NULL,
					 &number)) {
		g_bytes_unref(bytes);
		return GPOINTER_TO_INT(number);
	}
	g_hash_table_insert(table->numbers, bytes,
			    GINT_TO_POINTER(table->entries->len));
	entry.data = (uint8_t *)g_bytes_get_data(bytes, &entry.len);
	return (int32_t)g_array_append_val(table->entries, entry)->len - 1;
}

static void table_init(struct table *table)
{
	table->numbers = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
					       (GDestroyNotify)g_bytes_unref,
					       NULL);
	table->entries = g_array_new(FALSE, FALSE, sizeof(ProtobufCBinaryData));
	intern_bytes(table, g_bytes_new_static("", 0));
}

static void table_clear(struct table *table)
{
	g_hash_table_unref(table->numbers);
	g_array_unref(table->entries);
}

static ProtobufCBinaryData *entries_of(const GArray *array, size_t *count)
{
	*count = array->len;
	return (ProtobufCBinaryData *)array->data;
}

static ProtobufCBinaryData pack(const ProtobufCMessage *message)
{
	uint8_t *data =
		g_malloc(protobuf_c_message_get_packed_size(message) + 1);

	return (ProtobufCBinaryData){ protobuf_c_message_pack(message, data),
				      data };
}

static void free_packed(gpointer packed)
{
	g_free(((ProtobufCBinaryData *)packed)->data);
}

static GArray *packed_array_new(void)
{
	GArray *array = g_array_new(FALSE, FALSE, sizeof(ProtobufCBinaryData));

	g_array_set_clear_func(array, free_packed);
	return array;
}

static void append_packed(GArray *array, const ProtobufCMessage *message)
{
	ProtobufCBinaryData packed = pack(message);

	g_array_append_val(array, packed);
}

static int32_t intern(struct writer *writer, unsigned int table,
		      const ProtobufCMessage *message)
{
	ProtobufCBinaryData packed = pack(message);

	return intern_bytes(&writer->tables[table],
			    g_bytes_new_take(packed.data, packed.len));
}

/* A collector's debug exporter prints names as they are, so they are escaped here. */
static int32_t text(struct writer *writer, const char *raw)
{
	char *printable = text_for_terminal(raw ?: "");

	return intern_bytes(&writer->tables[STRINGS],
			    g_bytes_new_take(printable, strlen(printable)));
}

/* Of @string, or else of @number. 0 if there is neither. */
static int32_t attribute(struct writer *writer, const char *key,
			 const char *string, int64_t number)
{
	g_autofree char *printable = text_for_terminal(string ?: "");
	Otlp__Attribute entry = OTLP__ATTRIBUTE__INIT;
	Otlp__Value value = OTLP__VALUE__INIT;

	if (!*printable && !number)
		return 0;
	value.text = printable;
	value.number = number;
	entry.key = text(writer, key);
	entry.value = &value;
	return intern(writer, ATTRIBUTES, &entry.base);
}

static int32_t resource_of(struct writer *writer, const struct origin *origin,
			   const char *host)
{
	const struct {
		char *key;
		const char *string;
		int64_t number;
	} facts[RESOURCE_ATTRIBUTES] = {
		{ "service.name", origin->main		  ?:
					  origin->process ?:
							    "unknown_service" },
		{ "host.name", host },
		{ "container.name", origin->container },
		{ "process.executable.name", origin->process },
		{ "process.pid", NULL, origin->pid },
	};
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
	Otlp__KeyValue pairs[RESOURCE_ATTRIBUTES],
		*present[RESOURCE_ATTRIBUTES];
	Otlp__Value values[RESOURCE_ATTRIBUTES];
	Otlp__Resource resource = OTLP__RESOURCE__INIT;

	resource.attributes = present;
	for (size_t i = 0; i < RESOURCE_ATTRIBUTES; i++) {
		otlp__value__init(&values[i]);
		values[i].text = text_for_terminal(facts[i].string ?: "");
		values[i].number = facts[i].number;
		g_ptr_array_add(texts, values[i].text);
		otlp__key_value__init(&pairs[i]);
		pairs[i].key = facts[i].key;
		pairs[i].value = &values[i];
		if (*values[i].text || values[i].number)
			present[resource.n_attributes++] = &pairs[i];
	}
	return intern(writer, RESOURCES, &resource.base);
}

static int32_t function_of(struct writer *writer, const struct symbol *symbol)
{
	struct output_options style = { .simple = writer->options->simple,
					.signatures =
						writer->options->signatures };
	g_autofree char *name = label_symbol(symbol, &style);
	g_autofree char *system_name =
		g_strconcat(symbol->name, symbol->descriptor, NULL);
	Otlp__Function function = OTLP__FUNCTION__INIT;

	function.name = text(writer, name);
	function.system_name = text(writer, system_name);
	if (symbol_is_java(symbol))
		function.file = text(writer, symbol->file);
	return intern(writer, FUNCTIONS, &function.base);
}

static const char *frame_type(const struct symbol *symbol)
{
	if (symbol_is_java(symbol) || symbol->kind == SYMBOL_STUB)
		return "jvm";
	if (symbol->kind == SYMBOL_KERNEL)
		return "kernel";
	return symbol->kind == SYMBOL_NATIVE ? "native" : NULL;
}

static int32_t location_of(struct writer *writer, struct event *event,
			   const uint32_t *ids, size_t n_lines)
{
	const struct symbol *host =
		profile_symbol_at(event->profile, ids[n_lines - 1]);
	g_autofree Otlp__Line **pointers = g_new(Otlp__Line *, n_lines);
	g_autofree Otlp__Line *lines = g_new(Otlp__Line, n_lines);
	int32_t type =
		attribute(writer, "profile.frame.type", frame_type(host), 0);
	Otlp__Location location = OTLP__LOCATION__INIT;
	Otlp__Mapping mapping = OTLP__MAPPING__INIT;

	for (size_t i = 0; i < n_lines; i++) {
		const struct symbol *symbol =
			profile_symbol_at(event->profile, ids[i]);
		int32_t *function = &event->functions[ids[i]];

		*function = *function ?: function_of(writer, symbol);
		otlp__line__init(&lines[i]);
		lines[i].function = *function;
		lines[i].line = symbol->line;
		pointers[i] = &lines[i];
	}
	if (!symbol_is_java(host))
		mapping.file = text(writer, host->file);
	location.mapping = intern(writer, MAPPINGS, &mapping.base);
	location.n_lines = n_lines;
	location.lines = pointers;
	location.n_attributes = !!type;
	location.attributes = &type;
	return intern(writer, LOCATIONS, &location.base);
}

static int32_t stack_of(struct writer *writer, struct event *event,
			const uint32_t *ids, size_t depth)
{
	g_autofree int32_t *locations = g_new(int32_t, depth);
	Otlp__Stack stack = OTLP__STACK__INIT;

	for (size_t first = 0, i = 0; i < depth; i++) {
		int32_t fresh = 0, *known = first == i ?
						    &event->locations[ids[i]] :
						    &fresh;

		if (profile_symbol_at(event->profile, ids[i])->kind ==
			    SYMBOL_INLINED &&
		    i + 1 < depth)
			continue;
		*known = *known ?:
				  location_of(writer, event, ids + first,
					      i + 1 - first);
		locations[stack.n_locations++] = *known;
		first = i + 1;
	}
	stack.locations = locations;
	return intern(writer, STACKS, &stack.base);
}

static struct identity identity_of(struct writer *writer,
				   const struct origin *origin,
				   const char *host)
{
	return (struct identity){
		.resource = resource_of(writer, origin, host),
		.attributes = { attribute(writer, "thread.name", origin->thread,
					  0),
				attribute(writer, "thread.id", NULL,
					  origin->tid),
				attribute(writer, "thread.state", origin->state,
					  0) },
	};
}

static void find_identities(struct writer *writer, struct event *event)
{
	struct profile *profile = event->profile;
	g_autofree bool *filtered_out =
		filter_rejects(profile, writer->options);
	g_autofree struct identity *of_origin =
		g_new0(struct identity, profile_n_origins(profile));
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (uint32_t stack = 0; stack < profile_n_stacks(profile); stack++) {
		uint32_t origin = profile_origin_of(profile, stack);
		struct identity *identity = &of_origin[origin];
		const uint32_t *ids;

		if (filtered_out[stack] || !profile_samples_of(profile, stack))
			continue;
		if (!identity->resource)
			*identity = identity_of(
				writer, profile_origin_at(profile, origin),
				profile_info(profile)->host);
		ids = profile_symbols_of(profile, stack, frames);
		identity->stack = stack_of(writer, event, ids, frames->len);
		event->identity_of[stack] =
			intern_bytes(&event->identities,
				     g_bytes_new(identity, sizeof(*identity)));
	}
}

/* Each time stands for one sample, so counts that a merge has scaled get none. */
static bool can_give_times(const struct profile *profile)
{
	double total = 0;

	for (size_t i = 0; i < profile_n_samples(profile); i++) {
		double count = profile_sample_at(profile, i).count;

		if (count != floor(count))
			return false;
		total += count;
	}
	return profile_has_times(profile) && total <= MAX_TIMES;
}

static void add_time(struct event *event, struct series *series,
		     int64_t time_ns, double later_ns)
{
	time_ns += (int64_t)MIN(later_ns, (double)(INT64_MAX - time_ns) / 2);
	if (!series->times) {
		series->times = g_array_new(FALSE, FALSE, sizeof(int64_t));
		series->values = g_array_new(FALSE, FALSE, sizeof(int64_t));
	}
	g_array_append_val(series->times, time_ns);
	event->start_ns = MIN(event->start_ns, time_ns);
	event->end_ns = MAX(event->end_ns, time_ns + 1);
}

static void collect(struct event *event, bool weights, struct series *all)
{
	struct profile *profile = event->profile;
	const struct profile_info *info = profile_info(profile);
	double step_ns = info->period_is_time && !info->weight_unit ?
				 (double)info->period :
				 0;
	size_t n_timed = can_give_times(profile) ? profile_n_samples(profile) :
						   0;

	for (uint32_t stack = 0; stack < profile_n_stacks(profile); stack++)
		all[event->identity_of[stack]].total +=
			weights ? profile_total_of(profile, stack) :
				  profile_samples_of(profile, stack);
	for (size_t i = 0; i < n_timed; i++) {
		struct sample sample = profile_sample_at(profile, i);
		struct series *series = &all[event->identity_of[sample.stack]];
		size_t ticks = weights ? 1 : (size_t)sample.count;

		if (series == all)
			continue;
		for (size_t tick = 0; tick < ticks; tick++)
			add_time(event, series, sample.time_ns,
				 (double)tick * step_ns);
		if (weights)
			g_array_append_val(series->values, sample.weight);
	}
}

static void append_sample(GArray *samples, const struct identity *identity,
			  struct series *series)
{
	int64_t total = series->total < 0x1p63 ? llrint(series->total) :
						 INT64_MAX;
	g_autoptr(GArray) times = series->times;
	g_autoptr(GArray) values = series->values;
	Otlp__Sample sample = OTLP__SAMPLE__INIT;
	int32_t attributes[SAMPLE_ATTRIBUTES];

	sample.stack = identity->stack;
	sample.attributes = attributes;
	for (size_t i = 0; i < SAMPLE_ATTRIBUTES; i++)
		if (identity->attributes[i])
			attributes[sample.n_attributes++] =
				identity->attributes[i];
	sample.n_values = times ? values->len : 1;
	sample.values = times ? (int64_t *)values->data : &total;
	sample.n_times_ns = times ? times->len : 0;
	sample.times_ns = times ? (uint64_t *)times->data : NULL;
	append_packed(samples, &sample.base);
}

static int32_t quality_attribute(struct writer *writer, struct profile *profile)
{
	struct quality quality = quality_of(profile);
	g_auto(GStrv) warnings = quality_warnings(&quality);
	g_autofree char *line = quality_line(&quality);
	g_autofree char *advice = g_strjoinv("; ", warnings);
	g_autofree char *both =
		g_strconcat(line, *advice ? "; " : "", advice, NULL);

	return attribute(writer, "kjstack.quality", both, 0);
}

static void append_profile(struct writer *writer, const struct event *event,
			   bool weights, const GArray *samples,
			   GArray *profiles)
{
	const struct profile_info *info = profile_info(event->profile);
	const char *unit = info->weight_unit == WEIGHT_BYTES ? "bytes" :
			   info->weight_unit || info->period_is_time ?
							       "nanoseconds" :
							       "count";
	Otlp__Unit count = OTLP__UNIT__INIT, weight = OTLP__UNIT__INIT;
	int32_t quality = quality_attribute(writer, event->profile);
	Otlp__Profile profile = OTLP__PROFILE__INIT;

	count.type = text(writer, "samples");
	count.unit = text(writer, "count");
	weight.type = text(writer, info->event ?: "cpu");
	weight.unit = text(writer, unit);
	profile.sample_type = weights ? &weight : &count;
	profile.period_type = &weight;
	profile.period = (int64_t)info->period;
	profile.samples = entries_of(samples, &profile.n_samples);
	profile.start_ns = event->start_ns;
	profile.duration_ns = event->end_ns - event->start_ns;
	profile.n_attributes = 1;
	profile.attributes = &quality;
	append_packed(profiles, &profile.base);
}

/* Of counts, or of @weights: a profile has only one kind of value. */
static void add_profiles(struct writer *writer, struct event *event,
			 bool weights)
{
	size_t n_identities,
		n_resources = writer->tables[RESOURCES].entries->len;
	const ProtobufCBinaryData *identities =
		entries_of(event->identities.entries, &n_identities);
	g_autofree struct series *series = g_new0(struct series, n_identities);
	g_autofree GArray **samples = g_new0(GArray *, n_resources);

	collect(event, weights, series);
	for (size_t i = 1; i < n_identities; i++) {
		const struct identity *identity = (void *)identities[i].data;
		GArray **own = &samples[identity->resource];

		*own = *own ?: packed_array_new();
		append_sample(*own, identity, &series[i]);
	}
	while (writer->profiles->len < n_resources)
		g_ptr_array_add(writer->profiles, packed_array_new());
	for (size_t i = 0; i < n_resources; i++) {
		g_autoptr(GArray) own = samples[i];

		if (own)
			append_profile(writer, event, weights, own,
				       writer->profiles->pdata[i]);
	}
}

static void add_event(struct writer *writer, struct profile *profile)
{
	const struct profile_info *info = profile_info(profile);
	g_autofree int32_t *functions =
		g_new0(int32_t, profile_n_symbols(profile));
	g_autofree int32_t *locations =
		g_new0(int32_t, profile_n_symbols(profile));
	g_autofree int32_t *identity_of =
		g_new0(int32_t, profile_n_stacks(profile));
	struct event event = {
		.profile = profile,
		.functions = functions,
		.locations = locations,
		.identity_of = identity_of,
		.start_ns = info->start_us * 1000,
		.end_ns = MIN(info->start_us +
				      MIN(info->duration_us, INT64_MAX / 1000),
			      INT64_MAX / 1000) *
			  1000,
	};

	table_init(&event.identities);
	find_identities(writer, &event);
	add_profiles(writer, &event, false);
	if (info->weight_unit)
		add_profiles(writer, &event, true);
	table_clear(&event.identities);
}

static void write_request(const struct writer *writer, FILE *stream)
{
	g_autoptr(GArray) processes = packed_array_new();
	Otlp__Dictionary dictionary = OTLP__DICTIONARY__INIT;
	Otlp__Request request = OTLP__REQUEST__INIT;
	Otlp__Scope scope = OTLP__SCOPE__INIT;
	ProtobufCBinaryData packed;

	scope.name = "kjstack";
	for (guint i = 1; i < writer->profiles->len; i++) {
		Otlp__ScopeProfiles scoped = OTLP__SCOPE_PROFILES__INIT;
		Otlp__Process process = OTLP__PROCESS__INIT;

		scoped.scope = &scope;
		scoped.profiles = entries_of(writer->profiles->pdata[i],
					     &scoped.n_profiles);
		process.resource =
			g_array_index(writer->tables[RESOURCES].entries,
				      ProtobufCBinaryData, i);
		process.scope_profiles = &scoped;
		append_packed(processes, &process.base);
	}
#define FILL(field, table)                                           \
	dictionary.field = entries_of(writer->tables[table].entries, \
				      &dictionary.n_##field)
	FILL(mappings, MAPPINGS);
	FILL(locations, LOCATIONS);
	FILL(functions, FUNCTIONS);
	FILL(links, LINKS);
	FILL(strings, STRINGS);
	FILL(attributes, ATTRIBUTES);
	FILL(stacks, STACKS);
	request.processes = entries_of(processes, &request.n_processes);
	request.dictionary = &dictionary;
	packed = pack(&request.base);
	fwrite(packed.data, 1, packed.len, stream);
	g_free(packed.data);
}

void otlp_write(FILE *stream, struct profile *profile,
		const struct output_options *options)
{
	g_autoptr(GPtrArray) profiles =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	struct writer writer = { .options = options, .profiles = profiles };

	for (size_t i = 0; i < TABLES; i++)
		table_init(&writer.tables[i]);
	for (; profile; profile = profile_next(profile))
		add_event(&writer, profile);
	write_request(&writer, stream);
	for (size_t i = 0; i < TABLES; i++)
		table_clear(&writer.tables[i]);
}
