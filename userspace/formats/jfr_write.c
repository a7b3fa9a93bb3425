// SPDX-License-Identifier: GPL-2.0
/*
 * Writes JFR, as OpenJDK's jdk.jfr.internal.consumer reads it. A chunk is a header,
 * the metadata, and then by turns events and a checkpoint with the constants that
 * they are the first to use. A tick is a nanosecond of the run.
 */
#include <math.h>
#include <string.h>

#include "formats/chunk.h"
#include "formats/filter.h"
#include "formats/jfr_pools.h"
#include "formats/pprof_quality.h"
#include "formats/writers.h"

#define MAGIC_AND_VERSION 0x464c520000020000 /* "FLR\0", 2.0 */
#define HEADER_BYTES 68
/* Its last four. The chunk is always marked as finished, in case it is killed. */
#define FINISHED_AND_COMPRESSED "\0\0\0\1"
#define MAX_EVENTS 50000000

/* The VM operations that collect garbage, in every collector of JDK 8 to 25. */
#define GC_OPERATION "Collect|GC|^(G1|CMS|Shenandoah|[ZX](Mark|Relocate))"

struct encoder {
	struct chunk *chunk;
	struct jfr_pools *pools;
	GByteArray *event;
	size_t checkpoint; /* where the last one is in the chunk, or 0 */
	int64_t start_ns;
	int64_t end_ns;
	GHashTable *described; /* by profile, its last kjstack.Recording */
};

static uint64_t ticks(const struct encoder *encoder, int64_t time_ns)
{
	return (uint64_t)time_ns - (uint64_t)encoder->chunk->run_start_ns;
}

static void end_event(struct encoder *encoder)
{
	struct chunk *chunk = encoder->chunk;
	size_t before = chunk->body->len;

	jfr_put_event(chunk->body, encoder->event);
	chunk->size += chunk->body->len - before;
}

static void put_event(struct encoder *encoder, const uint64_t *numbers,
		      size_t count)
{
	struct chunk *chunk = encoder->chunk;
	size_t before = chunk->body->len;

	jfr_put_plain_event(chunk->body, numbers, count);
	chunk->size += chunk->body->len - before;
}

#define EVENT(encoder, ...) put_event(encoder, JFR_NUMBERS(__VA_ARGS__))

static enum jfr_type_id type_of(struct profile *profile)
{
	const struct profile_info *info = profile_info(profile);

	if (info->weight_unit == WEIGHT_BYTES)
		return JFR_ALLOCATION_SAMPLE;
	if (info->weight_unit == WEIGHT_NS)
		return g_strcmp0(info->event, "lock-holder") ?
			       JFR_MONITOR_ENTER :
			       JFR_LOCK_HOLDER;
	return g_strcmp0(info->event, "wall") ? JFR_EXECUTION_SAMPLE :
						JFR_WALL_CLOCK_SAMPLE;
}

static bool is_usual(struct profile *profile)
{
	static const char *const usual[] = { "cpu", "alloc", "lock", NULL };

	return g_strv_contains(usual, profile_info(profile)->event ?: "");
}

/* Of events that would be of one type, the usual one is written, or else the first. */
static struct profile *owner_of_type(struct profile *first,
				     enum jfr_type_id type)
{
	struct profile *owner = NULL;

	for (struct profile *each = first; each; each = profile_next(each))
		if (type_of(each) == type && (!owner || is_usual(each)))
			owner = each;
	return owner;
}

static bool is_blocked(const struct profile *profile, uint32_t stack)
{
	uint32_t origin = profile_origin_of(profile, stack);

	return !g_strcmp0(profile_origin_at(profile, origin)->state, "BLOCKED");
}

static void put_sample(struct encoder *encoder, struct profile *profile,
		       enum jfr_type_id type, const struct sample *sample,
		       uint64_t count)
{
	struct jfr_keys keys = jfr_pools_stack(encoder->pools, sample->stack);
	uint64_t time = ticks(encoder, sample->time_ns),
		 weight = sample->weight;

	encoder->end_ns = MAX(encoder->end_ns, sample->time_ns);
	if (type == JFR_WALL_CLOCK_SAMPLE) {
		EVENT(encoder, type, time, keys.thread, keys.trace, keys.state,
		      count);
	} else if (type == JFR_EXECUTION_SAMPLE) {
		for (; count; count--)
			EVENT(encoder, type, time, keys.thread, keys.trace,
			      keys.state);
	} else if (type == JFR_ALLOCATION_SAMPLE) {
		for (; count; weight -= weight / count, count--)
			EVENT(encoder, type, time, keys.thread, keys.trace,
			      keys.class, weight / count);
	} else if (type == JFR_LOCK_HOLDER) {
		EVENT(encoder, type, time, weight, keys.thread, keys.trace,
		      keys.class);
	} else if (is_blocked(profile, sample->stack)) {
		EVENT(encoder, type, time, weight, keys.thread, keys.trace,
		      keys.class, 0, 0);
	} else {
		EVENT(encoder, JFR_THREAD_PARK, time, weight, keys.thread,
		      keys.trace, keys.class, JFR_NO_LONG, JFR_NO_LONG, 0);
	}
}

/* Samples that have no times are put at the start, and the file says so. */
static void put_samples(struct encoder *encoder, struct profile *profile,
			const bool *rejected)
{
	enum jfr_type_id type = type_of(profile);
	bool timed = profile_has_times(profile);
	size_t n = timed ? profile_n_samples(profile) :
			   profile_n_stacks(profile);
	double owed =
		0; /* counts that were scaled are rounded so as to keep their sum */

	jfr_pools_use(encoder->pools, profile);
	for (size_t i = 0; i < n; i++) {
		struct sample sample = timed ? profile_sample_at(profile, i) :
					       profile_sum_of(profile, i);
		double count = rint(sample.count + owed);

		if (rejected[sample.stack])
			continue;
		owed += sample.count - count;
		sample.time_ns = sample.time_ns ?: encoder->start_ns;
		if (count > 0)
			put_sample(encoder, profile, type, &sample,
				   (uint64_t)count);
	}
}

/* For stock tools. Pauses that are only summed are left out: each would pass for one. */
static void put_jdk_pause(struct encoder *encoder, const struct pause *pause)
{
	uint64_t start = ticks(encoder, pause->start_ns), id = start;
	uint64_t wait = MIN(pause->to_safepoint_ns, pause->length_ns),
		 work = pause->length_ns - wait;

	EVENT(encoder, JFR_SAFEPOINT_BEGIN, start, wait, id, JFR_NO_INT,
	      JFR_NO_INT);
	if (wait)
		EVENT(encoder, JFR_SAFEPOINT_SYNC, start, wait, id);
	EVENT(encoder, JFR_SAFEPOINT_END, start + pause->length_ns, 0, id);
	if (!pause->cause)
		return;
	EVENT(encoder, JFR_VM_OPERATION, start + wait, work,
	      jfr_pools_text(encoder->pools, JFR_OPERATION_TYPE, pause->cause),
	      true, id);
	if (!g_regex_match_simple(GC_OPERATION, pause->cause, 0, 0))
		return;
	JFR_PUT(encoder->event, JFR_GC_PAUSE, start + wait, work, JFR_NO_INT);
	jfr_put_text(encoder->event, pause->cause);
	end_event(encoder);
}

static void put_pauses(struct encoder *encoder, const struct profile *profile)
{
	for (size_t i = 0; i < profile_n_pauses(profile); i++) {
		const struct pause *pause = profile_pause_at(profile, i);

		JFR_PUT(encoder->event, JFR_PAUSE,
			ticks(encoder, pause->start_ns), pause->length_ns,
			pause->pid, pause->to_safepoint_ns, pause->count);
		jfr_put_text(encoder->event, pause->cause);
		end_event(encoder);
		if (pause->count <= 1)
			put_jdk_pause(encoder, pause);
	}
}

/* Judging every stack takes a while, so the account gets its words only at the @end. */
static char *quality_of_chunk(struct profile *profile, const bool *rejected,
			      bool end)
{
	struct quality absent = profile_info(profile)->absent;
	struct quality all = end ? quality_of(profile) : absent;
	g_autoptr(GPtrArray) comments = NULL;

	if (profile_n_stacks(profile) &&
	    memchr(rejected, true, profile_n_stacks(profile)))
		quality_add_stacks(&absent, profile, rejected);
	comments = pprof_quality_comments(end ? &all : NULL, &absent);
	g_ptr_array_add(comments, NULL);
	return g_strjoinv("\n", (char **)comments->pdata);
}

/* A chunk's last one holds. It is written whenever it has changed. */
static void put_recording(struct encoder *encoder, struct profile *profile,
			  const char *quality)
{
	const struct profile_info *info = profile_info(profile);
	GBytes *last = g_hash_table_lookup(encoder->described, profile), *now;

	JFR_PUT(encoder->event, JFR_RECORDING,
		ticks(encoder, encoder->start_ns), info->period,
		info->period_is_time, info->inlining_is_approximate,
		info->foreign, profile_has_times(profile));
	jfr_put_text(encoder->event, info->event);
	jfr_put_text(encoder->event, info->host);
	jfr_put_text(encoder->event, info->command);
	jfr_put_string(encoder->event, quality);
	now = g_bytes_new(encoder->event->data, encoder->event->len);
	if (last && g_bytes_equal(last, now))
		g_byte_array_set_size(encoder->event, 0);
	else
		end_event(encoder);
	g_hash_table_insert(encoder->described, profile, now);
}

static void put_profile(struct encoder *encoder, struct profile *profile,
			const struct output_options *options, bool end)
{
	g_autofree bool *rejected = filter_rejects(profile, options);
	g_autofree char *quality = quality_of_chunk(profile, rejected, end);

	put_recording(encoder, profile, quality);
	put_samples(encoder, profile, rejected);
}

static void put_checkpoint(struct encoder *encoder)
{
	size_t here = encoder->chunk->size;

	/* Its duration, the way back to the last one, and no flags. */
	JFR_PUT(encoder->event, JFR_CHECKPOINT, ticks(encoder, encoder->end_ns),
		0, (uint64_t)(encoder->checkpoint ?: here) - here, 0);
	jfr_pools_take(encoder->pools, encoder->event);
	end_event(encoder);
	encoder->checkpoint = here;
}

static void make_header(const struct encoder *encoder)
{
	const uint64_t words[] = {
		MAGIC_AND_VERSION,
		encoder->chunk->size,
		encoder->checkpoint,
		HEADER_BYTES, /* where the metadata is */
		encoder->start_ns,
		encoder->end_ns - encoder->start_ns,
		ticks(encoder, encoder->start_ns),
		1000000000, /* ticks in a second */
	};
	GByteArray *header = g_byte_array_set_size(encoder->chunk->header, 0);

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		g_byte_array_append(
			header,
			(uint8_t *)&(uint64_t){ GUINT64_TO_BE(words[i]) },
			sizeof(*words));
	g_byte_array_append(header, (const uint8_t *)FINISHED_AND_COMPRESSED,
			    4);
}

static void encoder_free(void *data)
{
	struct encoder *encoder = data;

	jfr_pools_free(encoder->pools);
	g_byte_array_unref(encoder->event);
	g_hash_table_unref(encoder->described);
	g_free(encoder);
}

static int64_t to_ns(double us)
{
	return (int64_t)MIN(us, (double)(INT64_MAX / 1024)) * 1000;
}

static void begin_chunk(struct chunk *chunk, const struct profile_info *info)
{
	struct encoder *encoder = g_new(struct encoder, 1);

	*encoder = (struct encoder){
		.chunk = chunk,
		.pools = jfr_pools_new(chunk->number),
		.event = g_byte_array_new(),
		.start_ns = to_ns((double)info->start_us),
		.described = g_hash_table_new_full(
			NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref),
	};
	chunk->encoder = encoder;
	chunk->free_encoder = encoder_free;
	chunk->run_start_ns = chunk->run_start_ns ?: encoder->start_ns;
	jfr_put_metadata(chunk->body);
	chunk->size = HEADER_BYTES + chunk->body->len;
}

/* The count in a file that has no times can be anything. */
static bool check_size(struct profile *profile, GError **error)
{
	double events = 0, most = 0;

	for (; profile; profile = profile_next(profile)) {
		enum jfr_type_id type = type_of(profile);

		for (uint32_t id = 0; id < profile_n_stacks(profile); id++) {
			most = MAX(most, profile_samples_of(profile, id));
			if (type == JFR_EXECUTION_SAMPLE ||
			    type == JFR_ALLOCATION_SAMPLE)
				events += profile_samples_of(profile, id);
		}
	}
	return (events <= MAX_EVENTS && most <= INT32_MAX) ||
	       fail(error,
		    "this is past the limit of %d samples for JFR; give fewer files, or write pprof",
		    MAX_EVENTS);
}

bool jfr_extend(struct chunk *chunk, struct profile *first,
		const struct output_options *options, bool end, GError **error)
{
	const struct profile_info *info = profile_info(first);
	struct encoder *encoder;

	if (!chunk->encoder && !check_size(first, error))
		return false;
	if (!chunk->encoder)
		begin_chunk(chunk, info);
	encoder = chunk->encoder;
	encoder->end_ns =
		MAX(encoder->end_ns,
		    to_ns((double)info->start_us + (double)info->duration_us));
	put_pauses(encoder, first);
	for (struct profile *profile = first; profile;
	     profile = profile_next(profile)) {
		struct profile *owner = owner_of_type(first, type_of(profile));

		if (owner == profile)
			put_profile(encoder, profile, options, end);
		else if (end)
			notice("%s is left out, since JFR's tools would count it as %s; write it apart, with -e",
			       profile_info(profile)->event,
			       profile_info(owner)->event);
		profile_clear_times(profile);
	}
	put_checkpoint(encoder);
	make_header(encoder);
	return true;
}
