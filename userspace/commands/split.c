// SPDX-License-Identifier: GPL-2.0
/*
 * kjstack split: a stored profile as pprof files that a profile server takes.
 * Such a server limits a file's size, and keeps a series for each set of labels.
 */
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "formats/file.h"
#include "formats/input.h"
#include "formats/label.h"
#include "formats/writers.h"
#include "profile/order.h"
#include "util/parse.h"

#define MAX_POOLS 50
#define OTHER_POOLS "other"

struct splitter {
	const char *prefix;
	uint64_t max_samples, max_bytes;
	unsigned int n_parts;
	const uint32_t *first; /* the stack whose file tells of the losses */
};

static char *pool_of(const struct origin *origin)
{
	g_autofree char *label =
		label_origin(origin, PART_THREAD,
			     &(struct output_options){ .group_threads = TRUE });

	return label ? g_strndup(label + 1, strlen(label) - 2) : NULL;
}

static int busier_first(gconstpointer a, gconstpointer b, gpointer samples)
{
	const double *x = g_hash_table_lookup(samples, a),
		     *y = g_hash_table_lookup(samples, b);

	return *x != *y ? (*x < *y) - (*x > *y) : strcmp(a, b);
}

/* The set of the names of the pools that have the most samples. */
static GHashTable *busiest_pools(const struct profile *profile)
{
	GHashTable *samples =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GList) pools = NULL;

	for (uint32_t id = 0; id < profile_n_stacks(profile); id++) {
		g_autofree char *pool = pool_of(profile_origin_at(
			profile, profile_origin_of(profile, id)));

		if (!pool)
			continue;
		if (!g_hash_table_contains(samples, pool))
			g_hash_table_insert(samples, g_strdup(pool),
					    g_new0(double, 1));
		*(double *)g_hash_table_lookup(samples, pool) +=
			profile_samples_of(profile, id);
	}
	pools = g_list_sort_with_data(g_hash_table_get_keys(samples),
				      busier_first, samples);
	for (GList *pool = g_list_nth(pools, MAX_POOLS); pool;
	     pool = pool->next)
		g_hash_table_remove(samples, pool->data);
	return samples;
}

static struct profile *empty_copy(struct profile *profile)
{
	struct profile *copy = profile_new();
	struct profile_info *info = profile_info(copy);

	*info = *profile_info(profile);
	/* Pyroscope refuses a sample type with a hyphen. */
	info->event =
		info->event ?
			g_strcanon(g_strdup(info->event),
				   G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS,
				   '_') :
			NULL;
	info->host = g_strdup(info->host);
	info->command = g_strdup(info->command);
	return copy;
}

/* pprof has no place for a bci, so stacks that differ only there become one. */
static void copy_stack(struct profile *to, struct profile *from, uint32_t stack,
		       const struct origin *origin)
{
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	uint32_t *ids = profile_symbols_of(from, stack, frames);

	for (guint i = 0; i < frames->len; i++) {
		struct symbol symbol = *profile_symbol_at(from, ids[i]);

		symbol.bci = SYMBOL_NO_BCI;
		ids[i] = profile_symbol(to, &symbol);
	}
	profile_add(
		to,
		&(struct sample){
			.stack = profile_stack(to, profile_origin(to, origin),
					       ids, frames->len),
			.count = profile_samples_of(from, stack),
			.weight = (uint64_t)MIN(profile_total_of(from, stack),
						0x1p63),
		});
}

static struct profile *merge_threads(struct profile *profile)
{
	g_autoptr(GHashTable) busiest = busiest_pools(profile);
	struct profile *merged = empty_copy(profile);

	for (uint32_t id = 0; id < profile_n_stacks(profile); id++) {
		struct origin origin = *profile_origin_at(
			profile, profile_origin_of(profile, id));
		g_autofree char *pool = pool_of(&origin);

		origin.pid = origin.tid = 0;
		origin.thread = !pool || g_hash_table_contains(busiest, pool) ?
					pool :
					OTHER_POOLS;
		if (profile_samples_of(profile, id))
			copy_stack(merged, profile, id, &origin);
	}
	return merged;
}

static GBytes *render(const struct splitter *splitter, struct profile *whole,
		      const uint32_t *stacks, size_t n)
{
	g_autoptr(profile_t) part = empty_copy(whole);
	struct profile_info *info = profile_info(part);
	char *data;
	size_t size;
	FILE *stream = open_memstream(&data, &size);

	/* Pyroscope takes profiles with the same labels and millisecond for copies. */
	if (info->start_us)
		info->start_us = MIN(info->start_us + splitter->n_parts * 1000L,
				     INT64_MAX / 1000);
	if (stacks != splitter->first)
		info->absent =
			(struct quality){ .losses_unknown =
						  info->absent.losses_unknown };
	for (size_t i = 0; i < n; i++)
		copy_stack(part, whole, stacks[i],
			   profile_origin_at(
				   whole, profile_origin_of(whole, stacks[i])));
	pprof_write(stream, part, &(struct output_options){ 0 });
	fclose(stream);
	return g_bytes_new_with_free_func(data, size, free, data);
}

/* Gzip data ends with it. */
static uint32_t inflated_size(GBytes *gzip)
{
	uint32_t size;

	memcpy(&size,
	       (char *)g_bytes_get_data(gzip, NULL) + g_bytes_get_size(gzip) -
		       sizeof(size),
	       sizeof(size));
	return GUINT32_FROM_LE(size);
}

static bool save(struct splitter *splitter, GBytes *content, GError **error)
{
	g_autofree char *path = g_strdup_printf("%s-%u.pb.gz", splitter->prefix,
						splitter->n_parts++);
	struct file file;

	if (!file_begin(&file, path, error))
		return false;
	fwrite(g_bytes_get_data(content, NULL), 1, g_bytes_get_size(content),
	       file.stream);
	return file_commit(&file, error);
}

static bool write_parts(struct splitter *splitter, struct profile *whole,
			const uint32_t *stacks, size_t n, GError **error)
{
	size_t pieces = (n + splitter->max_samples - 1) / splitter->max_samples;

	if (pieces <= 1) {
		g_autoptr(GBytes) content = render(splitter, whole, stacks, n);

		if (inflated_size(content) <= splitter->max_bytes)
			return save(splitter, content, error);
		if (n <= 1)
			return fail(
				error,
				"one stack alone takes %u bytes; raise --bytes",
				inflated_size(content));
		pieces = MIN(inflated_size(content) / splitter->max_bytes + 1,
			     n);
	}
	for (size_t i = 0; i < pieces; i++) {
		size_t from = n * i / pieces, to = n * (i + 1) / pieces;

		if (!write_parts(splitter, whole, stacks + from, to - from,
				 error))
			return false;
	}
	return true;
}

/* Stacks that share their callers share a file, which then needs fewer names. */
static bool split(struct splitter *splitter, struct profile *profile,
		  GError **error)
{
	g_autoptr(profile_t) whole = merge_threads(profile);
	g_autofree uint32_t *stacks = profile_sorted_stacks(whole);

	splitter->first = stacks;
	return write_parts(splitter, whole, stacks, profile_n_stacks(whole),
			   error);
}

static bool run(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("FILE PREFIX");
	g_autofree char *samples = NULL, *bytes = NULL;
	g_autoptr(profile_t) first = NULL;
	g_auto(GStrv) paths = NULL;
	const GOptionEntry entries[] = {
		{ "samples", 0, 0, G_OPTION_ARG_STRING, &samples,
		  "Distinct stacks in a file (16000)", "N" },
		{ "bytes", 0, 0, G_OPTION_ARG_STRING, &bytes,
		  "A file's size, uncompressed (2m)", "N" },
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &paths,
		  NULL, NULL },
		G_OPTION_ENTRY_NULL,
	};
	struct splitter splitter = { 0 };

	g_set_prgname("kjstack split");
	g_option_context_set_summary(
		context,
		"Writes a stored profile as PREFIX-0.pb.gz, PREFIX-1.pb.gz and so on, within\n"
		"Pyroscope's limits. Threads are merged into their pools.");
	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, error) ||
	    !parse_count("--samples", samples ?: "16000", &splitter.max_samples,
			 error) ||
	    !parse_count("--bytes", bytes ?: "2m", &splitter.max_bytes, error))
		return false;
	if (!paths || g_strv_length(paths) != 2)
		return fail(
			error,
			"name a profile and its parts: kjstack split FILE PREFIX");
	splitter.prefix = paths[1];
	first = input_read(paths[0], error);
	for (struct profile *profile = first; profile;
	     profile = profile_next(profile))
		if (!split(&splitter, profile, error))
			return false;
	return first;
}

int command_split(int argc, char **argv, GError **error)
{
	return run(argc, argv, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}
