// SPDX-License-Identifier: GPL-2.0
#include "formats/format.h"

#include <string.h>

#define METHODS_ON_SCREEN 20
#define METHODS_IN_FILE 200

#define CHOICES \
	"flamegraph (.html), collapsed (.collapsed), pprof (.pb.gz) or flat (.txt)"

struct spelling {
	const char *text;
	enum output_format kind;
};

static const struct spelling names[] = {
	{ "table", OUTPUT_TABLE },	     { "text", OUTPUT_TABLE },
	{ "collapsed", OUTPUT_COLLAPSED },   { "folded", OUTPUT_COLLAPSED },
	{ "flamegraph", OUTPUT_FLAMEGRAPH }, { "html", OUTPUT_FLAMEGRAPH },
	{ "pprof", OUTPUT_PPROF },
};

static const struct spelling extensions[] = {
	{ ".collapsed", OUTPUT_COLLAPSED }, { ".folded", OUTPUT_COLLAPSED },
	{ ".csv", OUTPUT_COLLAPSED },	    { ".html", OUTPUT_FLAMEGRAPH },
	{ ".htm", OUTPUT_FLAMEGRAPH },	    { ".pb.gz", OUTPUT_PPROF },
	{ ".pprof", OUTPUT_PPROF },	    { ".pprof.gz", OUTPUT_PPROF },
};

/* Any other name gets a table, as from asprof. These promise something else. */
static const char *const foreign_extensions[] = { ".jfr", ".svg", ".json",
						  ".pb", ".gz" };

static bool by_extension(const char *file, struct format *format,
			 GError **error)
{
	g_autofree char *lower = g_ascii_strdown(file, -1);

	for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
		if (g_str_has_suffix(lower, extensions[i].text)) {
			format->kind = extensions[i].kind;
			return true;
		}
	}
	for (size_t i = 0; i < G_N_ELEMENTS(foreign_extensions); i++)
		if (g_str_has_suffix(lower, foreign_extensions[i]))
			return fail(
				error,
				"%s: there is no %s output; choose " CHOICES,
				file, foreign_extensions[i]);
	return true;
}

/* Reads "NAME", which sets no limit, or "NAME=ROWS". */
static bool parse_section(const char *text, const char *name,
			  unsigned int *rows)
{
	guint64 number = UINT_MAX;

	if (!g_str_has_prefix(text, name))
		return false;
	text += strlen(name);
	if (*text && (*text != '=' ||
		      !g_ascii_string_to_unsigned(text + 1, 10, 1, UINT_MAX,
						  &number, NULL)))
		return false;
	*rows = number;
	return true;
}

static bool by_name(const char *name, struct format *format, GError **error)
{
	g_auto(GStrv) sections = g_strsplit(name, ",", -1);
	bool known = *sections;

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (!strcmp(name, names[i].text)) {
			format->kind = names[i].kind;
			return true;
		}
	}
	format->methods = 0;
	for (char **section = sections; known && *section; section++)
		known = parse_section(*section, "flat", &format->methods) ||
			parse_section(*section, "traces", &format->traces);
	return known ||
	       fail(error, "there is no output format '%s'; choose " CHOICES,
		    name);
}

bool format_choose(const struct output_options *options, struct format *format,
		   GError **error)
{
	*format = (struct format){
		.kind = OUTPUT_TABLE,
		.methods = options->file ? METHODS_IN_FILE : METHODS_ON_SCREEN,
	};
	if (options->format_name)
		return by_name(options->format_name, format, error);
	return !options->file || by_extension(options->file, format, error);
}
