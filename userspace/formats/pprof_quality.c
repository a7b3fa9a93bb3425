// SPDX-License-Identifier: GPL-2.0
#include "formats/pprof_quality.h"

#include <stddef.h>
#include <string.h>

#include "formats/caption.h"
#include "formats/pprof.h"
#include "formats/quality_text.h"

#define LINE "Quality: " /* version 1 files have none */
#define WARNING "Warning: "
#define DROPPED_OR_SKIPPED "Dropped samples include skipped ones"
#define DAMAGED "Read from a damaged file"
#define LACKS_PROBES "An allocation probe had failed"
/* A figure's comment is "NAME: NUMBER". */
#define UNSAMPLED_CPUS "CPUs not sampled"
#define VIRTUAL_PARTS "Virtual threads estimated from one in"
#define FILTERED "Filtered out"
#define FILTERED_WITH FILTERED " with "

static const struct {
	const char *name;
	size_t offset; /* of a double */
} figures[] = {
	{ "Dropped samples", offsetof(struct quality, dropped) },
	{ "Skipped samples", offsetof(struct quality, skipped) },
	{ "Missed ticks", offsetof(struct quality, missed) },
	{ "Nanoseconds switched off", offsetof(struct quality, disabled_ns) },
	{ FILTERED, offsetof(struct quality, samples) },
	{ FILTERED_WITH "[unknown]", offsetof(struct quality, unnamed) },
};

static double *figure_at(const struct quality *quality, size_t index)
{
	return G_STRUCT_MEMBER_P(quality, figures[index].offset);
}

static void add_figure(GPtrArray *comments, const char *prefix,
		       const char *name, double value)
{
	if (value)
		g_ptr_array_add(comments,
				g_strconcat(prefix, name, ": ",
					    amount_of_samples(value).text,
					    NULL));
}

static void add_words(GPtrArray *comments, const struct quality *all)
{
	g_auto(GStrv) warnings = quality_warnings(all);
	g_autofree char *line = quality_line(all);

	g_ptr_array_add(comments, g_strconcat(LINE, line, NULL));
	for (char **warning = warnings; *warning; warning++)
		g_ptr_array_add(comments, g_strconcat(WARNING, *warning, NULL));
}

GPtrArray *pprof_quality_comments(const struct quality *all,
				  const struct quality *absent)
{
	GPtrArray *comments = g_ptr_array_new_with_free_func(g_free);

	if (all)
		add_words(comments, all);
	else
		g_ptr_array_add(
			comments,
			g_strdup(LINE
				 "not judged yet; 'kjstack report' does that"));
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
		add_figure(comments, "", figures[i].name,
			   *figure_at(absent, i));
	for (unsigned int flaw = 0; flaw < FLAWS; flaw++)
		add_figure(comments, FILTERED_WITH, flaws[flaw].marker,
			   absent->flawed[flaw]);
	add_figure(comments, "", UNSAMPLED_CPUS, absent->unsampled_cpus);
	if (absent->virtual_parts > 1)
		add_figure(comments, "", VIRTUAL_PARTS, absent->virtual_parts);
	if (absent->dropped_or_skipped)
		g_ptr_array_add(comments, g_strdup(DROPPED_OR_SKIPPED));
	if (absent->damaged)
		g_ptr_array_add(comments, g_strdup(DAMAGED));
	if (absent->lacks_probes)
		g_ptr_array_add(comments, g_strdup(LACKS_PROBES));
	return comments;
}

static void raise_to(uint32_t *most, double value)
{
	*most = (uint32_t)MIN(MAX(value, *most), UINT32_MAX);
}

/* Figures add up, since pprof keeps the comments of all files that it merges. */
static void take_figure(struct quality *absent, const char *name, double value)
{
	unsigned int flaw =
		g_str_has_prefix(name, FILTERED_WITH) ?
			flaw_of_marker(name + strlen(FILTERED_WITH)) :
			FLAWS;

	if (flaw < FLAWS)
		absent->flawed[flaw] += value;
	if (!strcmp(name, UNSAMPLED_CPUS))
		raise_to(&absent->unsampled_cpus, value);
	if (!strcmp(name, VIRTUAL_PARTS))
		raise_to(&absent->virtual_parts, value);
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
		if (!strcmp(name, figures[i].name))
			*figure_at(absent, i) += value;
}

/* A comment is anyone's text, so one that is no figure is passed over. */
static void read_figure(struct quality *absent, const char *comment)
{
	const char *colon = g_strrstr(comment, ": ");
	g_autofree char *name = NULL;
	double value;
	char *end;

	if (!colon || !g_ascii_isdigit(colon[2]))
		return;
	name = g_strndup(comment, colon - comment);
	value = g_ascii_strtod(colon + 2, &end);
	if (!*end && value < 0x1p64)
		take_figure(absent, name, value);
}

struct quality pprof_quality_read(const GPtrArray *comments)
{
	struct quality absent = { .losses_unknown = true };
	bool is_version_1 = true;

	for (guint i = 0; i < comments->len; i++) {
		const char *comment = comments->pdata[i];

		if (!strcmp(comment, PPROF_MAKER))
			absent.losses_unknown = false;
		else if (g_str_has_prefix(comment, LINE))
			is_version_1 = false;
		else if (!strcmp(comment, DROPPED_OR_SKIPPED))
			absent.dropped_or_skipped = true;
		else if (!strcmp(comment, DAMAGED))
			absent.damaged = true;
		else if (!strcmp(comment, LACKS_PROBES))
			absent.lacks_probes = true;
		else
			read_figure(&absent, comment);
	}
	absent.dropped_or_skipped |= is_version_1 && absent.dropped;
	return absent;
}
