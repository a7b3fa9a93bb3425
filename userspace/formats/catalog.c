// SPDX-License-Identifier: GPL-2.0
/*
 * A file's span is in its header, or else in the %t of its name. In one rotation,
 * the names tell enough to leave most files unopened.
 */
#include "formats/catalog.h"

#include <string.h>
#include <sys/stat.h>

#include "formats/input.h"

/* A name has whole seconds, and moves on a second if it is taken. */
#define SLACK_US (2 * G_TIME_SPAN_SECOND)
/* Clocks may change and change back in more than this, unnoticed at the ends. */
#define STEADY_US (60 * G_TIME_SPAN_DAY)

struct entry {
	const char *path;
	char *series;	  /* the path less its time */
	int64_t named_us; /* that time, read as local; or 0 */
	struct span span; /* zeroes if it is not known */
	bool was_opened;
	bool is_exact; /* @span is from its header */
};

static void read_name(struct entry *entry, const GRegex *stamp)
{
	g_autoptr(GTimeZone) local = g_time_zone_new_local();
	const char *name = basename(entry->path);
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GDateTime) time = NULL;
	g_autofree char *text = NULL;

	entry->series = g_regex_replace_literal(
		stamp, entry->path, -1, (int)(name - entry->path), "", 0, NULL);
	if (!g_regex_match(stamp, name, 0, &match))
		return;
	text = g_strdelimit(g_match_info_fetch(match, 0), "-", 'T');
	time = g_date_time_new_from_iso8601(text, local);
	entry->named_us =
		time ? MAX(g_date_time_to_unix(time), 0) * G_USEC_PER_SEC : 0;
}

static bool read_header(struct entry *entry)
{
	struct span span;

	if (!entry->was_opened &&
	    input_span(entry->path, &span.start_us, &span.end_us)) {
		entry->span = span;
		entry->is_exact = true;
	}
	entry->was_opened = true;
	return entry->is_exact;
}

static int by_name(const void *left, const void *right)
{
	const struct entry *a = *(struct entry *const *)left,
			   *b = *(struct entry *const *)right;

	return strcmp(a->series, b->series) ?:
					      (a->named_us > b->named_us) -
			       (a->named_us < b->named_us);
}

static bool is_near(int64_t a, int64_t b)
{
	return ABS(a - b) <= SLACK_US;
}

/*
 * The first and the last header must bear the names out. They also show how far
 * the time zone of the names is from ours.
 */
static bool estimate_rotation(struct entry **files, size_t n)
{
	struct entry *first = files[0], *last = files[n - 1];
	int64_t shift, length;

	if (n < 3 || !first->named_us ||
	    last->named_us - first->named_us > STEADY_US ||
	    !read_header(first) || !read_header(last))
		return false;
	shift = first->span.start_us - first->named_us;
	length = first->span.end_us - first->span.start_us;
	if (!is_near(first->span.end_us, files[1]->named_us + shift) ||
	    !is_near(last->span.start_us, last->named_us + shift))
		return false;
	for (size_t i = 1; i + 1 < n; i++) {
		int64_t end = MAX(files[i + 1]->named_us,
				  files[i]->named_us + length);

		files[i]->span =
			(struct span){ files[i]->named_us + shift - SLACK_US,
				       end + shift + SLACK_US };
	}
	return true;
}

/* A file with no times of its own lasts until the next; the last, until it was written. */
static void span_by_name(struct entry *entry, const struct entry *next)
{
	struct stat status;
	int64_t end = next ? next->named_us : 0;

	if (!next && !stat(entry->path, &status))
		end = status.st_mtime * G_USEC_PER_SEC;
	entry->span =
		(struct span){ entry->named_us,
			       MAX(end, entry->named_us + G_USEC_PER_SEC) };
}

static void find_spans(struct entry *entries, size_t n)
{
	g_autofree struct entry **sorted = g_new(struct entry *, n);

	for (size_t i = 0; i < n; i++)
		sorted[i] = &entries[i];
	qsort(sorted, n, sizeof(struct entry *), by_name);
	for (size_t first = 0, end = 0; first < n; first = end) {
		while (end < n &&
		       !strcmp(sorted[end]->series, sorted[first]->series))
			end++;
		if (estimate_rotation(sorted + first, end - first))
			continue;
		for (size_t i = first; i < end; i++)
			if (!read_header(sorted[i]) && sorted[i]->named_us)
				span_by_name(sorted[i], i + 1 < end ?
								sorted[i + 1] :
								NULL);
	}
}

static struct span all_of(const struct entry *entries, size_t n)
{
	struct span all = { 0 };

	for (const struct entry *entry = entries; entry < entries + n;
	     entry++) {
		/* A rotation's estimates lie between its first file and its last. */
		if (!entry->was_opened || !entry->span.start_us)
			continue;
		all.start_us =
			MIN(all.start_us ?: INT64_MAX, entry->span.start_us);
		all.end_us = MAX(all.end_us, entry->span.end_us);
	}
	return all;
}

static char **choose(struct entry *entries, size_t n, struct time_range *range,
		     GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	struct span all = all_of(entries, n);
	g_autofree char *wanted = NULL, *held = NULL;
	g_auto(GStrv) chosen = NULL;

	if (all.start_us && !time_range_resolve(range, all, error))
		return NULL;
	for (struct entry *entry = entries; entry < entries + n; entry++) {
		if (span_overlaps(entry->span, range->span))
			read_header(entry);
		if (span_overlaps(entry->span, range->span))
			g_strv_builder_add(builder, entry->path);
	}
	chosen = g_strv_builder_end(builder);
	if (*chosen)
		return g_steal_pointer(&chosen);
	wanted = span_text(range->span);
	held = span_text(all);
	fail(error, "nothing was recorded from %s; the files reach from %s",
	     wanted, held);
	return NULL;
}

char **catalog_choose(char *const *paths, struct time_range *range,
		      GError **error)
{
	g_autoptr(GRegex) stamp =
		g_regex_new("\\d{8}-\\d{6}", G_REGEX_RAW, 0, NULL);
	size_t n = g_strv_length((char **)paths);
	g_autofree struct entry *entries = g_new0(struct entry, n);
	char **chosen;

	for (size_t i = 0; i < n; i++) {
		entries[i].path = paths[i];
		read_name(&entries[i], stamp);
	}
	find_spans(entries, n);
	chosen = choose(entries, n, range, error);
	for (size_t i = 0; i < n; i++)
		g_free(entries[i].series);
	return chosen;
}
