// SPDX-License-Identifier: GPL-2.0
/* Ranks methods by the samples in which they are innermost. */
#include "inspect/hot_methods.h"

#include "hotspot/java.h"
#include "hotspot/java_method.h"
#include "target/sampling.h"

#define SAMPLE_PERIOD_NS 5000000
#define MAX_METHODS 65536

struct tally {
	struct hot_method method;
	uint64_t last_sample; /* recursive inlining counts once */
};

struct ranking {
	struct java_names *names;
	GArray *symbols;
	GHashTable *tallies; /* by address */
	uint64_t samples;
};

static void count(struct ranking *ranking, const struct java_method *method)
{
	struct tally *tally =
		g_hash_table_lookup(ranking->tallies, &method->addr);

	if (!tally || tally->method.id != method->id) {
		if (g_hash_table_size(ranking->tallies) >= MAX_METHODS)
			return;
		tally = g_new(struct tally, 1);
		*tally = (struct tally){ .method = { method->addr, method->id,
						     0 } };
		g_hash_table_add(ranking->tallies, tally);
	}
	tally->method.samples += tally->last_sample != ranking->samples;
	tally->last_sample = ranking->samples;
}

static bool take_sample(void *data, const struct jstack_sample *sample)
{
	const struct jstack_frame *frame = sample_frames(sample);
	const struct jstack_frame *end = frame + sample->nr_frames;
	struct ranking *ranking = data;

	while (frame < end && frame->kind != JSTACK_FRAME_COMPILED &&
	       frame->kind != JSTACK_FRAME_INTERPRETED)
		frame++;
	g_array_set_size(ranking->symbols, 0);
	if (frame == end ||
	    !java_name_frame(ranking->names, frame, ranking->symbols))
		return true;
	ranking->samples++;
	for (size_t i = 0; i < ranking->symbols->len; i++)
		count(ranking, java_named_scope(ranking->names, i).method);
	return true;
}

static int hotter_first(const void *a, const void *b)
{
	const struct hot_method *left = a, *right = b;

	return (left->samples < right->samples) -
	       (left->samples > right->samples);
}

static GArray *rank(GHashTable *tallies)
{
	GArray *methods = g_array_new(false, false, sizeof(struct hot_method));
	GHashTableIter iter;
	void *tally;

	g_hash_table_iter_init(&iter, tallies);
	while (g_hash_table_iter_next(&iter, &tally, NULL))
		g_array_append_val(methods, ((struct tally *)tally)->method);
	g_array_sort(methods, hotter_first);
	return methods;
}

GArray *hot_methods_sample(struct target *target, int64_t duration_us,
			   uint64_t *samples, GError **error)
{
	g_autoptr(GArray) symbols =
		g_array_new(false, false, sizeof(struct symbol));
	g_autoptr(GHashTable) tallies = g_hash_table_new_full(
		g_int64_hash, g_int64_equal, g_free, NULL);
	struct ranking ranking = { java_names_new(target->description->jvm),
				   symbols, tallies, 0 };
	bool ran = sampling_run(target, SAMPLE_PERIOD_NS, duration_us,
				take_sample, &ranking, error);

	java_names_free(ranking.names);
	*samples = ranking.samples;
	return ran ? rank(tallies) : NULL;
}
