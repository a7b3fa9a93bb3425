// SPDX-License-Identifier: GPL-2.0
/* The output flags, spelt as async-profiler spells them. */
#include "formats/options.h"

#define OPTION(type, name, letter, field, what, help)                        \
	{                                                                    \
		name, letter, 0, G_OPTION_ARG_##type, &options->field, help, \
			what                                                 \
	}
#define FLAG(name, letter, field, help) \
	OPTION(NONE, name, letter, field, NULL, help)
/* A "file name" is the one sort of argument that no locale converts. */
#define TEXT(...) OPTION(FILENAME, __VA_ARGS__)
#define LIST(...) OPTION(FILENAME_ARRAY, __VA_ARGS__)

void output_add_format_options(GOptionContext *context,
			       struct output_options *options)
{
	const GOptionEntry entries[] = {
		TEXT("file", 'f', file, "FILE",
		     "Write here; %t is the time, %p the pid"),
		TEXT("output", 'o', format_name, "FORMAT",
		     "flamegraph, collapsed, pprof, jfr, otlp, flat[=N] or traces[=N]"),
		TEXT("title", 0, title, "TITLE",
		     "Head the flame graph or table with this"),
		FLAG("threads", 't', threads, "Keep threads apart"),
		FLAG("group-threads", 0, group_threads,
		     "Keep thread pools apart"),
		FLAG("group-processes", 0, group_processes,
		     "Keep programs apart, by main class or jar"),
		FLAG("show-container", 0, containers, "Keep containers apart"),
		FLAG("show-state", 0, states,
		     "Keep thread states apart (wall clock)"),
		FLAG("ann", 'a', annotate,
		     "Mark Java frames _[j], _[i], _[0] or _[1]"),
		FLAG("simple", 's', simple,
		     "Leave packages out of class names"),
		FLAG("sig", 'g', signatures, "Show method descriptors"),
		FLAG("lib", 'l', libraries,
		     "Show the libraries of native functions"),
		FLAG("lines", 0, lines, "Show line numbers"),
		FLAG("bci", 0, bci, "Show bytecode indices"),
		LIST("include", 'I', include, "PATTERN",
		     "Keep only stacks with such a frame"),
		LIST("exclude", 'X', exclude, "PATTERN",
		     "Leave out stacks with such a frame"),
		FLAG("total", 0, total,
		     "Count bytes or nanoseconds instead of samples"),
		LIST("package", 0, packages, "NAME",
		     "In the table, charge time to this package's methods"),
		FLAG("reverse", 0, reverse,
		     "Open the flame graph merged from the leaves"),
		FLAG("inverted", 0, inverted,
		     "Open the flame graph upside down"),
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_add_main_entries(context, entries, NULL);
}

void output_add_options(GOptionContext *context, struct output_options *options)
{
	const GOptionEntry entries[] = {
		OPTION(INT, "keep", 0, keep, "N",
		       "Delete all but the newest N files"),
		TEXT("on-rotate", 0, on_rotate, "PROGRAM",
		     "Run this on each finished file"),
		G_OPTION_ENTRY_NULL,
	};

	output_add_format_options(context, options);
	g_option_context_add_main_entries(context, entries, NULL);
}

void output_options_clear(struct output_options *options)
{
	g_free((char *)options->file);
	g_free((char *)options->format_name);
	g_free((char *)options->title);
	g_free((char *)options->on_rotate);
	g_strfreev(options->include);
	g_strfreev(options->exclude);
	g_strfreev(options->packages);
	*options = (struct output_options){ 0 };
}
