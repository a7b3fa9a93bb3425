// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the samples in a JFR file, one chunk at a time: kjstack's with nothing
 * lost, the JDK's and async-profiler's. Damage costs only what depends on it.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/jfr_chunk.h"
#include "formats/jfr_frames.h"
#include "formats/pprof_quality.h"
#include "formats/readers.h"
#include "util/parse.h"

#define ASPROF_CPU_NS 10000000
#define ASPROF_WALL_NS 50000000
#define MAX_KNOWN_STACKS (1 << 18)
/* A file names its events, and each costs a profile. */
#define MAX_EVENTS 32

/* A type of JFR event that is a sample, and the names of its fields. */
struct sample_type {
	const char *name;
	const char *event;
	const char *thread;
	const char *class;
	const char *weight;
	enum weight_unit unit;
	const char *state; /* that all of them have */
};

#define SAMPLED(name, event)                 \
	{                                    \
		name, event, "sampledThread" \
	}
#define ALLOCATED(name, event, bytes)                                          \
	{                                                                      \
		name, event, "eventThread", "objectClass", bytes, WEIGHT_BYTES \
	}
#define WAITED(name, event, class, state)                                 \
	{                                                                 \
		name, event, "eventThread", class, "duration", WEIGHT_NS, \
			state                                             \
	}

static const struct sample_type sample_types[] = {
	SAMPLED("jdk.ExecutionSample", "cpu"),
	SAMPLED("profiler.WallClockSample", "wall"),
	{ "jdk.CPUTimeSample", "cpu-time", "eventThread" },
	SAMPLED("jdk.NativeMethodSample", "native"),
	ALLOCATED("jdk.ObjectAllocationSample", "alloc", "weight"),
	ALLOCATED("jdk.ObjectAllocationInNewTLAB", "tlab", "tlabSize"),
	ALLOCATED("jdk.ObjectAllocationOutsideTLAB", "tlab", "allocationSize"),
	WAITED("jdk.JavaMonitorEnter", "lock", "monitorClass", "BLOCKED"),
	WAITED("jdk.ThreadPark", "park", "parkedClass", "WAITING"),
	WAITED("kjstack.LockHolder", "lock-holder", "lockClass", NULL),
};

enum writer {
	BY_JDK,
	BY_ASPROF,
	BY_KJSTACK
};

struct reader {
	struct profile *first;
	GHashTable *unsteady; /* the profiles whose period has changed */
	int64_t start_ns, end_ns;
	uint64_t samples, left_out;
	char *damage; /* the first */

	/* From jdk.JVMInformation, which not every chunk repeats. */
	uint32_t pid;
	char *main;

	/* Of the chunk. */
	struct jfr_chunk *chunk;
	bool is_damaged;
	bool has_no_times; /* it was converted from a file that had none */
	enum writer writer;
	GHashTable *settings; /* by setting_key() */
	char *counted; /* the event that jdk.ExecutionSample stands for */
	bool samples_allocations;
	GHashTable *frames; /* by profile */
	GHashTable *stacks; /* a set of struct known_stack */
};

/* Samples that refer to the same constants share a stack. */
struct known_stack {
	const void *thread, *trace, *state, *class;
	struct profile *profile; /* NULL: they are left out */
	uint32_t id;
};

#define STACK_KEY_BYTES offsetof(struct known_stack, profile)

static guint hash_stack(gconstpointer key)
{
	const struct known_stack *stack = key;

	return ((uintptr_t)stack->trace * 31 + (uintptr_t)stack->thread) *
		       8191 +
	       (uintptr_t)stack->class;
}

static gboolean same_stack(gconstpointer a, gconstpointer b)
{
	return !memcmp(a, b, STACK_KEY_BYTES);
}

#define for_each_event(event, reader, name)        \
	jfr_for_each_event(event, (reader)->chunk, \
			   jfr_type_named((reader)->chunk, name))

static char *setting_key(const struct jfr_type *type, const char *name)
{
	return g_strdup_printf("%p %s", type, name);
}

static const char *setting(const struct reader *reader, const char *type,
			   const char *name)
{
	g_autofree char *key =
		setting_key(jfr_type_named(reader->chunk, type), name);

	return g_hash_table_lookup(reader->settings, key);
}

/* async-profiler's "10000000", or the JDK's "20 ms". 0 for any other. */
static uint64_t setting_ns(const struct reader *reader, const char *type,
			   const char *name)
{
	g_auto(GStrv) words =
		g_strsplit(setting(reader, type, name) ?: "", " ", 2);
	g_autofree char *text = g_strjoinv("", words);
	uint64_t ns;

	return parse_time(name, text, 1, &ns, NULL) ? ns : 0;
}

static void read_settings(struct reader *reader)
{
	static const char *const wanted[] = { "period", "throttle",
					      "event",	"interval",
					      "wall",	"chunksize",
					      NULL };
	static const char *const timers[] = { "cpu-clock", "itimer", "ctimer",
					      NULL };
	const char *event;

	for_each_event(entry, reader, "jdk.ActiveSetting") {
		const struct jfr_type *type =
			jfr_type_of_id(reader->chunk, jfr_number(entry, "id"));
		g_autofree char *name = jfr_text(entry, "name");

		if (name && g_strv_contains(wanted, name))
			g_hash_table_insert(reader->settings,
					    setting_key(type, name),
					    jfr_text(entry, "value"));
	}
	event = setting(reader, "jdk.ActiveRecording", "event");
	if (event || setting(reader, "jdk.ActiveRecording", "chunksize"))
		reader->writer = BY_ASPROF;
	reader->counted = g_strdup(
		event && !g_strv_contains(timers, event) ? event : "cpu");
}

static void read_jvm(struct reader *reader)
{
	for_each_event(jvm, reader, "jdk.JVMInformation") {
		g_autofree char *command = jfr_text(jvm, "javaArguments");

		reader->pid = jfr_number(jvm, "pid");
		g_clear_pointer(&reader->main, g_free);
		if (!command)
			continue;
		command[strcspn(command, " ")] = '\0';
		reader->main = g_path_get_basename(command);
	}
}

/* Counts stay as the file has them, so a period that changes cannot be told. */
static void set_period(struct reader *reader, struct profile *profile,
		       uint64_t period, bool is_time)
{
	struct profile_info *info = profile_info(profile);

	if (!period)
		return;
	if (info->period && info->period != period)
		g_hash_table_add(reader->unsteady, profile);
	info->period = period;
	info->period_is_time = is_time;
}

static struct profile *profile_for(struct reader *reader, const char *event)
{
	unsigned int n_events = 0;

	for (struct profile *p = reader->first; p; p = profile_next(p))
		n_events++;
	return profile_of_event(reader->first,
				n_events < MAX_EVENTS ? event : "other");
}

static void replace_text(char **text, struct jfr_value value, const char *field)
{
	g_free(*text);
	*text = jfr_text(value, field);
}

static void read_recording(gpointer profile, gpointer value, gpointer data)
{
	const struct jfr_value recording = *(struct jfr_value *)value;
	struct reader *reader = data;
	struct profile_info *info = profile_info(profile);
	g_autofree char *account = jfr_text(recording, "quality");
	g_auto(GStrv) lines = g_strsplit(account ?: "", "\n", -1);
	g_autoptr(GPtrArray) comments = g_ptr_array_new();
	struct quality absent;

	set_period(reader, profile, jfr_number(recording, "period") & INT64_MAX,
		   jfr_number(recording, "periodIsTime"));
	replace_text(&info->host, recording, "host");
	replace_text(&info->command, recording, "command");
	info->inlining_is_approximate |= jfr_number(recording, "approximate");
	info->foreign |= jfr_number(recording, "foreign");
	for (char **line = lines; *line; line++)
		g_ptr_array_add(comments, *line);
	absent = pprof_quality_read(comments);
	absent.losses_unknown = info->foreign;
	quality_add(&info->absent, &absent, 1);
}

/* Each flush describes each event's profile so far in the chunk. */
static void read_recordings(struct reader *reader)
{
	static const char *const own_types[] = { "wall", "alloc", "lock",
						 "lock-holder", NULL };
	g_autoptr(GHashTable) last =
		g_hash_table_new_full(NULL, NULL, NULL, g_free);

	for_each_event(recording, reader, "kjstack.Recording") {
		g_autofree char *event = jfr_text(recording, "event");

		reader->writer = BY_KJSTACK;
		reader->has_no_times = !jfr_number(recording, "timed");
		g_hash_table_insert(last, profile_for(reader, event ?: "cpu"),
				    g_memdup2(&recording, sizeof(recording)));
		if (event && !g_strv_contains(own_types, event))
			replace_text(&reader->counted, recording, "event");
	}
	g_hash_table_foreach(last, read_recording, reader);
}

static void read_pauses(struct reader *reader)
{
	for_each_event(event, reader, "kjstack.Pause") {
		g_autofree char *cause = jfr_text(event, "cause");

		if (profile_is_full(reader->first))
			return;
		profile_add_pause(
			reader->first,
			&(struct pause){
				.start_ns = jfr_time_ns(event, "startTime"),
				.length_ns = jfr_duration_ns(event, "duration"),
				.to_safepoint_ns =
					jfr_duration_ns(event, "toSafepoint"),
				.cause = cause,
				.pid = jfr_number(event, "pid"),
				.count = jfr_number(event, "count"),
			});
	}
}

static const char *state_of(struct jfr_value sample)
{
	g_autofree char *name = jfr_text(sample, "state");

	if (!name || !strcmp(name, "STATE_DEFAULT"))
		return NULL;
	if (!strcmp(name, "STATE_RUNNABLE"))
		return "RUNNABLE";
	if (strstr(name, "BLOCKED"))
		return "BLOCKED";
	return strstr(name, "TIMED") ? "TIMED_WAITING" : "WAITING";
}

/* The JDK records every park, and most are idle workers. These are contention. */
static bool is_lock(struct jfr_value class)
{
	g_autofree char *name = jfr_text(class, "name");

	return name &&
	       (g_str_has_prefix(name,
				 "java/util/concurrent/locks/Reentrant") ||
		g_str_has_prefix(name,
				 "java/util/concurrent/locks/StampedLock") ||
		g_str_has_prefix(name, "java/util/concurrent/Semaphore"));
}

/* With "nobatch", and before 4.0, async-profiler's wall clock has no type of its own. */
static bool is_asprof_wall(const struct reader *reader, const char *state)
{
	return reader->writer == BY_ASPROF && state &&
	       (strcmp(state, "RUNNABLE") != 0 ||
		setting(reader, "jdk.ExecutionSample", "wall"));
}

static const char *event_of(const struct reader *reader,
			    const struct sample_type *type,
			    struct jfr_value sample)
{
	if (!strcmp(type->event, "cpu"))
		return is_asprof_wall(reader, state_of(sample)) ?
			       "wall" :
			       reader->counted;
	/* Both kinds of event tell of the same bytes. */
	if (!strcmp(type->event, "tlab") && !reader->samples_allocations)
		return "alloc";
	if (!strcmp(type->event, "park") &&
	    (reader->writer != BY_JDK || is_lock(jfr_get(sample, type->class))))
		return "lock";
	return type->event;
}

static void describe_foreign(struct reader *reader, struct profile *profile,
			     const struct sample_type *type)
{
	struct profile_info *info = profile_info(profile);
	uint64_t interval =
		setting_ns(reader, "jdk.ExecutionSample", "interval");
	uint64_t wall =
		setting(reader, "jdk.ExecutionSample", "wall") ?
			setting_ns(reader, "jdk.ExecutionSample", "wall") :
			interval;

	info->foreign = info->absent.losses_unknown = true;
	if (type->unit != WEIGHT_NONE)
		return;
	if (reader->writer == BY_JDK)
		set_period(reader, profile,
			   setting_ns(reader, type->name, "period") ?:
				   setting_ns(reader, type->name, "throttle"),
			   true);
	else if (!strcmp(info->event, "cpu"))
		set_period(reader, profile, interval ?: ASPROF_CPU_NS, true);
	else if (!strcmp(info->event, "wall"))
		set_period(reader, profile, wall ?: ASPROF_WALL_NS, true);
	else
		set_period(reader, profile, interval, false);
}

static struct jfr_frames *frames_for(struct reader *reader,
				     struct profile *profile,
				     const struct sample_type *type)
{
	struct jfr_frames *frames =
		g_hash_table_lookup(reader->frames, profile);

	if (frames)
		return frames;
	profile_info(profile)->weight_unit = type->unit;
	if (reader->writer != BY_KJSTACK)
		describe_foreign(reader, profile, type);
	frames = jfr_frames_new(profile, reader->writer == BY_KJSTACK);
	g_hash_table_insert(reader->frames, profile, frames);
	return frames;
}

static uint32_t origin_of(const struct reader *reader, struct profile *profile,
			  struct jfr_value thread, const char *state)
{
	g_autofree char *name = jfr_text(thread, "javaName") ?:
					jfr_text(thread, "osName");
	g_autofree char *process = jfr_text(thread, "process");
	g_autofree char *main = jfr_text(thread, "main");
	g_autofree char *container = jfr_text(thread, "container");
	struct origin origin = {
		.pid = jfr_number(thread, "pid") ?: reader->pid,
		.tid = jfr_number(thread, "osThreadId"),
		.process = process,
		.thread = name,
		.container = container,
		.state = state,
		.main = main ?: reader->main,
	};

	return profile_origin(profile, &origin);
}

static void name_stack(struct reader *reader, const struct sample_type *type,
		       struct jfr_value sample, struct known_stack *stack)
{
	const char *event = event_of(reader, type, sample);
	struct profile *profile = profile_for(reader, event);
	struct jfr_value thread = jfr_get(sample, type->thread);
	const char *state = strcmp(event, "wall") ? type->state :
						    state_of(sample);
	const GArray *ids = jfr_frames_of(frames_for(reader, profile, type),
					  jfr_get(sample, type->class ?: ""),
					  jfr_get(sample, "stackTrace"),
					  reader->is_damaged);

	if (!ids || (thread.dangling && reader->is_damaged))
		return;
	stack->profile = profile;
	stack->id = profile_stack(profile,
				  origin_of(reader, profile, thread, state),
				  (const uint32_t *)ids->data, ids->len);
}

/* Tells a missing constant from a null reference. */
static const void *identity(struct jfr_value sample, const char *field)
{
	struct jfr_value value = jfr_get(sample, field ?: "");

	return value.dangling ? (const void *)sample.chunk : value.at;
}

static const struct known_stack *stack_of(struct reader *reader,
					  const struct sample_type *type,
					  struct jfr_value sample)
{
	struct known_stack key = {
		.thread = identity(sample, type->thread),
		.trace = identity(sample, "stackTrace"),
		.state = identity(sample, "state"),
		.class = identity(sample, type->class),
	};
	struct known_stack *stack = g_hash_table_lookup(reader->stacks, &key);

	if (stack)
		return stack;
	if (g_hash_table_size(reader->stacks) == MAX_KNOWN_STACKS)
		g_hash_table_remove_all(reader->stacks);
	name_stack(reader, type, sample, &key);
	stack = g_memdup2(&key, sizeof(key));
	g_hash_table_add(reader->stacks, stack);
	return stack;
}

static uint64_t weight_of(const struct sample_type *type,
			  struct jfr_value sample)
{
	int64_t bytes;

	if (type->unit != WEIGHT_BYTES)
		return type->weight ? jfr_duration_ns(sample, type->weight) : 0;
	bytes = jfr_number(sample, type->weight) ?:
			jfr_number(sample, "allocationSize");
	return MAX(bytes, 0);
}

static void add_sample(const struct reader *reader,
		       const struct sample_type *type, struct jfr_value event,
		       const struct known_stack *stack)
{
	uint64_t period = profile_info(stack->profile)->period;
	struct sample sample = {
		.time_ns = reader->has_no_times ?
				   0 :
				   jfr_time_ns(event, "startTime"),
		.stack = stack->id,
		.count = (uint32_t)jfr_number(event, "samples") ?: 1,
		.weight = weight_of(type, event),
	};

	/* kjstack samples the waits for a lock, and writes a run of samples as one. */
	if (reader->writer == BY_KJSTACK && type->unit == WEIGHT_NS && period)
		sample.count =
			MAX(round((double)sample.weight / (double)period), 1);
	profile_add(stack->profile, &sample);
}

static bool is_full(struct profile *first)
{
	size_t bytes = 0;

	for (struct profile *profile = first; profile;
	     profile = profile_next(profile))
		bytes += profile_bytes(profile);
	return bytes >= source_memory_limit();
}

static bool read_samples(struct reader *reader, const struct sample_type *type,
			 GError **error)
{
	g_hash_table_remove_all(reader->stacks);
	for_each_event(event, reader, type->name) {
		const struct known_stack *stack = stack_of(reader, type, event);

		if (!stack->profile) {
			reader->left_out++;
			continue;
		}
		add_sample(reader, type, event, stack);
		if (++reader->samples % 1024 == 0 && is_full(reader->first))
			break;
	}
	return !is_full(reader->first) || source_out_of_memory(error);
}

static void note_damage(struct reader *reader, uint64_t offset,
			const char *damage)
{
	if (!reader->damage)
		reader->damage = g_strdup_printf(
			"damaged at offset %" PRIu64 ": %s", offset, damage);
}

static bool read_events(struct reader *reader, GError **error)
{
	bool ok = true;

	reader->writer = BY_JDK;
	reader->has_no_times = false;
	reader->samples_allocations = jfr_has_events(
		jfr_type_named(reader->chunk, "jdk.ObjectAllocationSample"));
	read_settings(reader);
	read_recordings(reader);
	if (reader->writer != BY_KJSTACK)
		read_jvm(reader);
	for (size_t i = 0; ok && i < G_N_ELEMENTS(sample_types); i++)
		ok = read_samples(reader, &sample_types[i], error);
	read_pauses(reader);
	g_clear_pointer(&reader->counted, g_free);
	g_hash_table_remove_all(reader->settings);
	g_hash_table_remove_all(reader->frames);
	return ok && jfr_chunk_check(reader->chunk, error);
}

static bool read_chunk(struct reader *reader, struct source *source,
		       const struct jfr_header *header, GError **error)
{
	/* A writer that was killed may have left no size. */
	size_t wanted = header->size >= JFR_HEADER_BYTES ? header->size :
							   SIZE_MAX;
	const uint8_t *data;
	size_t size = source_peek(source, wanted, &data), offset;
	const char *damage;
	bool ok;

	if (source_is_past_limit(source))
		return source_check(source, error);
	reader->chunk = jfr_chunk_new(data, size);
	reader->is_damaged = jfr_chunk_damage(reader->chunk, &offset) ||
			     size < wanted;
	ok = read_events(reader, error);
	damage = jfr_chunk_damage(reader->chunk, &offset);
	jfr_chunk_free(reader->chunk);
	if (size < wanted)
		note_damage(reader, source_offset(source) + size,
			    "the file ends in the middle of a chunk");
	else if (damage)
		note_damage(reader, source_offset(source) + offset, damage);
	source_skip(source, size);
	return ok;
}

static bool peek_header(struct source *source, struct jfr_header *header)
{
	const uint8_t *data;

	if (source_peek(source, JFR_HEADER_BYTES, &data) < JFR_HEADER_BYTES ||
	    !jfr_has_magic(data, JFR_HEADER_BYTES))
		return false;
	*header = jfr_header_parse(data);
	return true;
}

static void widen(int64_t *start_ns, int64_t *end_ns,
		  const struct jfr_header *header)
{
	*start_ns = MIN(*start_ns, header->start_ns);
	*end_ns = MAX(*end_ns, header->start_ns + header->duration_ns);
}

static bool read_chunks(struct reader *reader, struct source *source,
			GError **error)
{
	g_autoptr(GError) failure = NULL;
	struct jfr_header header;
	const uint8_t *data;

	while (peek_header(source, &header)) {
		bool is_known = header.major == 1 || header.major == 2;

		if (!is_known && !source_offset(source))
			return fail(
				error,
				"this is JFR %u.%u; only 1 and 2 are read, which OpenJDK 8u262 and later write",
				header.major, header.minor);
		if (!is_known || header.size > SOURCE_MAX_BYTES) {
			note_damage(
				reader, source_offset(source),
				is_known ?
					"a chunk's size is past the limit of " G_STRINGIFY(
						SOURCE_MAX_GIB) " GiB" :
					"a chunk's version is not known");
			return true;
		}
		widen(&reader->start_ns, &reader->end_ns, &header);
		if (!read_chunk(reader, source, &header, error))
			return false;
	}
	if (source_is_past_limit(source))
		return source_check(source, error);
	if (!source_check(source, &failure))
		note_damage(reader, source_offset(source), failure->message);
	if (source_peek(source, 1, &data))
		note_damage(
			reader, source_offset(source),
			"no chunk starts there. If the recorder was killed, 'kjstack report -f NEW.jfr' makes a copy that the JDK reads");
	return true;
}

static bool finish(struct reader *reader, const char *name, GError **error)
{
	if (reader->damage && !reader->samples)
		return fail(error, "%s", reader->damage);
	if (reader->damage)
		notice("%s: %s; the samples that could be read are kept", name,
		       reader->damage);
	if (reader->left_out)
		notice("%s: %" PRIu64
		       " samples are left out, as their stacks were in the damaged part",
		       name, reader->left_out);
	for (struct profile *profile = reader->first; profile;
	     profile = profile_next(profile)) {
		struct profile_info *info = profile_info(profile);

		info->start_us = reader->start_ns / 1000;
		info->duration_us = reader->end_ns / 1000 - info->start_us;
		info->absent.damaged |= reader->damage != NULL;
		if (!g_hash_table_contains(reader->unsteady, profile))
			continue;
		info->period = 0;
		notice("%s: the interval of %s changes, so its samples are counted, not timed",
		       name, info->event);
	}
	return true;
}

bool jfr_read(struct profile *profile, struct source *source, GError **error)
{
	g_autoptr(GHashTable) unsteady = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) settings =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) frames = g_hash_table_new_full(
		NULL, NULL, NULL, (GDestroyNotify)jfr_frames_free);
	g_autoptr(GHashTable) stacks =
		g_hash_table_new_full(hash_stack, same_stack, g_free, NULL);
	struct reader reader = {
		.first = profile,
		.unsteady = unsteady,
		.start_ns = INT64_MAX,
		.settings = settings,
		.frames = frames,
		.stacks = stacks,
	};
	bool ok;

	profile_keep_times(profile);
	ok = read_chunks(&reader, source, error) &&
	     finish(&reader, source_name(source), error);
	g_free(reader.damage);
	g_free(reader.main);
	return ok;
}

bool jfr_span(struct source *source, int64_t *start_us, int64_t *end_us)
{
	int64_t start_ns = INT64_MAX, end_ns = 0;
	struct jfr_header header;

	for (; peek_header(source, &header); source_skip(source, header.size)) {
		if (header.size < JFR_HEADER_BYTES ||
		    header.size > SOURCE_MAX_BYTES || !header.duration_ns)
			return false;
		widen(&start_ns, &end_ns, &header);
	}
	*start_us = start_ns / 1000;
	*end_us = end_ns / 1000;
	return end_ns;
}
