// SPDX-License-Identifier: GPL-2.0
#include "formats/format.h"

#include "formats/jfr_chunk.h"
#include "formats/readers.h"
#include "formats/writers.h"

#define CHOICES \
	"flamegraph (.html), collapsed (.collapsed), pprof (.pb.gz), jfr (.jfr), otlp (.otlp) or flat (.txt)"

/* A file is read by the first format that recognises it, else as collapsed. */
const struct format formats[] = {
	{ .names = { "table", "text" },
	  .draw = table_write,
	  .kinds = KINDS_INLINED_APART,
	  .shows_quality = true,
	  .for_terminal = true },
	{ .names = { "flamegraph", "html" },
	  .extensions = { ".html", ".htm" },
	  .draw = flamegraph_write,
	  .kinds = KINDS_BY_COLOUR,
	  .has_times = true,
	  .shows_quality = true },
	{ .names = { "pprof" },
	  .extensions = { ".pb.gz", ".pprof", ".pprof.gz" },
	  .store = pprof_write,
	  .recognises = pprof_recognises,
	  .read = pprof_read,
	  .span = pprof_span },
	{ .names = { "otlp" },
	  .extensions = { ".otlp" },
	  .store = otlp_write,
	  .has_times = true,
	  .has_events = true },
	{ .names = { "jfr" },
	  .extensions = { ".jfr" },
	  .extend = jfr_extend,
	  .recognises = jfr_has_magic,
	  .read = jfr_read,
	  .span = jfr_span,
	  .has_times = true,
	  .has_events = true },
	{ .names = { "collapsed", "folded" },
	  .extensions = { ".collapsed", ".folded", ".csv" },
	  .draw = collapsed_write,
	  .read = collapsed_read,
	  .joins_frames = true },
	{},
};

/* Any other name gets a table, as from asprof. These promise something else. */
static const char *const foreign_extensions[] = { ".svg", ".json", ".pb", ".gz",
						  NULL };

static const char *find_suffix(const char *file, const char *const *suffixes)
{
	g_autofree char *lower = g_ascii_strdown(file, -1);

	while (*suffixes && !g_str_has_suffix(lower, *suffixes))
		suffixes++;
	return *suffixes;
}

const struct format *format_choose(const struct output_options *options,
				   GError **error)
{
	const char *name = options->format_name, *file = options->file ?: "";
	const char *foreign = find_suffix(file, foreign_extensions);
	struct table_size size;

	for (const struct format *format = formats; *format->names; format++)
		if (name ? g_strv_contains(format->names, name) :
			   !!find_suffix(file, format->extensions))
			return format;
	if (name && !table_parse_size(name, &size))
		fail(error, "there is no output format '%s'; choose " CHOICES,
		     name);
	else if (!name && foreign)
		fail(error, "%s: there is no %s output; choose " CHOICES, file,
		     foreign);
	else
		return formats;
	return NULL;
}
