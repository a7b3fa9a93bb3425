// SPDX-License-Identifier: GPL-2.0
#include "formats/merge.h"

#include <string.h>

#include "formats/catalog.h"
#include "profile/sum.h"

struct merger {
	struct query query;
	struct profile
		*sum; /* NULL until some file has an event that is asked for */
	GPtrArray *passed_over; /* the names of the other events */

	/* What the notices say. */
	bool intervals_differ;
	bool lacks_interval;
	bool cuts_losses;
	unsigned int whole_files;
};

bool merge_check(const struct profile_info *a, const struct profile_info *b,
		 GError **error)
{
	if (a->event && b->event && strcmp(a->event, b->event) != 0)
		return fail(
			error,
			"a profile of %s does not go with one of %s; give one kind only",
			b->event, a->event);
	if (a->period && b->period && a->period_is_time != b->period_is_time)
		return fail(error,
			    "a profile of time does not go with one of counts");
	return true;
}

static void add_text(char **sum, const char *part)
{
	if (!part || !g_strcmp0(*sum, part))
		return;
	part = *sum ? "(several)" : part;
	g_free(*sum);
	*sum = g_strdup(part);
}

static void add_info(struct profile_info *sum, const struct profile_info *part)
{
	add_text(&sum->event, part->event);
	add_text(&sum->host, part->host);
	add_text(&sum->command, part->command);
	if (!sum->period) {
		sum->period = part->period;
		sum->period_is_time = part->period_is_time;
	}
	if (!sum->start_us ||
	    (part->start_us && part->start_us < sum->start_us))
		sum->start_us = part->start_us;
	sum->duration_us +=
		MIN(part->duration_us, INT64_MAX - sum->duration_us);
	sum->inlining_is_approximate |= part->inlining_is_approximate;
	sum->foreign |= part->foreign;
	sum->weight_unit = sum->weight_unit ?: part->weight_unit;
	sum->shown.processes |= part->shown.processes;
	sum->shown.threads |= part->shown.threads;
	sum->shown.suffixes |= part->shown.suffixes;
}

static struct span span_of(const struct profile_info *info)
{
	int64_t length =
		MIN(MAX(info->duration_us, 1), INT64_MAX - info->start_us);

	return (struct span){ info->start_us,
			      info->start_us ? info->start_us + length : 0 };
}

static struct selection selection_of(const struct query *query)
{
	return (struct selection){ query->range.span.start_us * 1000,
				   query->range.span.end_us * 1000,
				   query->states };
}

/* Makes the span of @part that of its samples in the range. */
static void narrow(struct merger *merger, struct profile *part)
{
	struct span range = merger->query.range.span;
	struct profile_info *info = profile_info(part);
	struct span whole = span_of(info);
	int64_t start = MAX(whole.start_us, range.start_us);
	int64_t end = MIN(whole.end_us, range.end_us ?: INT64_MAX);

	if (!profile_has_times(part)) {
		merger->whole_files++;
	} else if (start > whole.start_us || end < whole.end_us) {
		info->start_us = start;
		info->duration_us = MAX(end - start, 0);
		merger->cuts_losses |=
			info->absent.dropped || info->absent.skipped ||
			info->absent.missed || info->absent.disabled_ns ||
			info->absent.samples;
	}
}

/* Samples of the CPU are all of running threads, and need not say so. */
static bool knows_states(struct profile *part)
{
	const char *event = profile_info(part)->event;

	for (uint32_t id = 0; id < profile_n_origins(part); id++)
		if (profile_origin_at(part, id)->state)
			return true;
	return !profile_n_stacks(part) ||
	       (event && strcmp(event, "wall") != 0 &&
		profile_info(part)->weight_unit != WEIGHT_NS);
}

/* The profile in the sum's chain that @part goes to. */
static struct profile *place_for(struct merger *merger,
				 const struct profile_info *part)
{
	struct profile *sum;

	if (!merger->sum) {
		merger->sum = profile_new();
		profile_set_limit(merger->sum, SOURCE_MAX_BYTES);
	}
	sum = merger->query.keeps_events && part->event ?
		      profile_of_event(merger->sum, part->event) :
		      merger->sum;
	if (!profile_n_stacks(sum) && merger->query.keeps_times)
		profile_keep_times(sum);
	/* One that has just joined the chain has the span of the first. */
	if (sum != merger->sum && !profile_info(sum)->period &&
	    !profile_n_stacks(sum))
		profile_info(sum)->duration_us = 0;
	return sum;
}

static bool add_profile(struct merger *merger, struct profile *part,
			GError **error)
{
	struct selection selection = selection_of(&merger->query);
	const struct profile_info *info = profile_info(part);
	struct profile *sum = place_for(merger, info);
	double scale = 1;

	if (!merge_check(profile_info(sum), info, error))
		return false;
	if (selection.states && !knows_states(part))
		return fail(
			error,
			"it does not hold its threads' states, so --state cannot pick any");
	if (time_range_is_given(&merger->query.range))
		narrow(merger, part);
	add_info(profile_info(sum), info);
	if (info->period)
		scale = (double)info->period /
			(double)profile_info(sum)->period;
	merger->intervals_differ |= scale != 1;
	merger->lacks_interval |= !info->period && sum == merger->sum;
	quality_add(&profile_info(sum)->absent, &info->absent, scale);
	sum_samples(sum, part, &selection, scale);
	return !profile_is_full(sum) ||
	       fail(error,
		    "the sum is past the limit of %d GiB; give fewer files",
		    SOURCE_MAX_GIB);
}

static struct profile *find_event(struct profile *file, const char *event)
{
	while (file && (!event || g_strcmp0(profile_info(file)->event, event)))
		file = profile_next(file);
	return file;
}

static struct profile *main_event(const struct merger *merger,
				  struct profile *file)
{
	return find_event(file, merger->sum ? profile_info(merger->sum)->event : NULL) ?:
		       find_event(file, "cpu")	?:
		       find_event(file, "wall") ?:
						  file;
}

static void pass_over(struct merger *merger, const char *event)
{
	if (event && !g_ptr_array_find_with_equal_func(
			     merger->passed_over, event, g_str_equal, NULL))
		g_ptr_array_add(merger->passed_over, g_strdup(event));
}

/* A file that names no event, as collapsed text, is taken to be of the one asked for. */
static bool add_file(struct merger *merger, struct profile *file,
		     GError **error)
{
	const struct query *query = &merger->query;
	const struct profile *main = main_event(merger, file);
	struct selection selection = selection_of(query);

	for (struct profile *part = file; part; part = profile_next(part)) {
		const char *event = profile_info(part)->event;
		bool is_wanted =
			query->events ?
				!event || g_strv_contains((const char *const *)
								  query->events,
							  event) :
				query->keeps_events || part == main;

		if (!is_wanted)
			pass_over(merger, event);
		else if (!add_profile(merger, part, error))
			return false;
	}
	if (merger->sum)
		sum_pauses(merger->sum, file, &selection);
	return true;
}

static bool is_all_wanted(const struct query *query, struct profile *file)
{
	return !query->events && !query->states &&
	       !time_range_is_given(&query->range) &&
	       (query->keeps_events || !profile_next(file));
}

static bool add_path(struct merger *merger, const char *path, bool is_only,
		     GError **error)
{
	g_autoptr(profile_t) file = input_read(path, error);
	struct time_range *range = &merger->query.range;
	struct span span;

	if (!file)
		return false;
	if (is_only && is_all_wanted(&merger->query, file)) {
		merger->sum = g_steal_pointer(&file);
		return true;
	}
	/* A pipe has no header to look at beforehand. */
	span = span_of(profile_info(file));
	if (!range->is_resolved && span.start_us &&
	    !time_range_resolve(range, span, error))
		return false;
	if (add_file(merger, file, error))
		return true;
	g_prefix_error(error, "%s: ", path);
	return false;
}

static bool conclude(const struct merger *merger, GError **error)
{
	g_autofree char *others = NULL, *wanted = NULL;

	g_ptr_array_add(merger->passed_over, NULL);
	others = g_strjoinv(", ", (char **)merger->passed_over->pdata);
	if (!merger->sum) {
		wanted = g_strjoinv(" or ", merger->query.events);
		return fail(error, "nothing was recorded of %s, only of %s",
			    wanted, others);
	}
	if (*others && !merger->query.events)
		notice("this is %s; -e picks another event: %s",
		       profile_info(merger->sum)->event, others);
	if (merger->intervals_differ)
		notice("the files' intervals differ, so samples are scaled to the first one");
	if (merger->lacks_interval && profile_info(merger->sum)->period)
		notice("some files give no interval; they are taken to share that of the others");
	if (merger->whole_files)
		notice("%u %s no times for single samples, and so %s whole; record to .jfr for exact ranges",
		       merger->whole_files,
		       merger->whole_files == 1 ? "file has" : "files have",
		       merger->whole_files == 1 ? "counts" : "count");
	if (merger->cuts_losses)
		notice("lost and filtered samples have no times, so those of whole files are counted");
	return true;
}

struct profile *merge_files(char *const *paths, struct query query,
			    GError **error)
{
	g_autoptr(GPtrArray) passed_over =
		g_ptr_array_new_with_free_func(g_free);
	struct merger merger = { .query = query, .passed_over = passed_over };
	g_auto(GStrv) chosen =
		time_range_is_given(&query.range) ?
			catalog_choose(paths, &merger.query.range, error) :
			g_strdupv((char **)paths);
	bool ok = chosen;

	for (size_t i = 0; ok && chosen[i]; i++)
		ok = add_path(&merger, chosen[i], !chosen[1], error);
	if (ok && conclude(&merger, error))
		return merger.sum;
	profile_free(merger.sum);
	return NULL;
}
