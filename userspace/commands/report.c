// SPDX-License-Identifier: GPL-2.0
/* kjstack report and diff: stored profiles, added up or compared, and drawn. */
#include <stdlib.h>

#include "commands/commands.h"
#include "formats/merge.h"
#include "formats/output.h"
#include "formats/quality_text.h"
#include "profile/sum.h"

/* The command line of either. */
struct request {
	struct output_options options;
	struct output *output;
	char **paths;
	char *events; /* these two as typed */
	char *states;
	struct query query;
	struct time_range base; /* the before of a diff of two ranges */
};

static void request_clear(struct request *request)
{
	output_close(request->output);
	output_options_clear(&request->options);
	g_strfreev(request->paths);
	g_free(request->events);
	g_free(request->states);
	g_strfreev(request->query.events);
	g_strfreev(request->query.states);
	g_free(request->query.range.from);
	g_free(request->query.range.to);
	g_free(request->base.from);
	g_free(request->base.to);
}

#define auto_request __attribute__((cleanup(request_clear))) struct request

#define TEXT(name, letter, to, what, help)                             \
	{                                                              \
		name, letter, 0, G_OPTION_ARG_FILENAME, to, help, what \
	}

static bool parse(struct request *request, GOptionContext *context, int argc,
		  char **argv, GError **error)
{
	struct query *query = &request->query;
	const GOptionEntry entries[] = {
		TEXT("event", 'e', &request->events, "EVENT",
		     "Only this event: cpu, wall, alloc, lock, ..."),
		TEXT("from", 0, &query->range.from, "TIME",
		     "Start here: 90s, 03:10:07, 2025-01-31T03:10 or @SECONDS"),
		TEXT("to", 0, &query->range.to, "TIME", "End here"),
		TEXT("state", 0, &request->states, "STATES",
		     "Only threads in these states"),
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY,
		  &request->paths, NULL, NULL },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_add_main_entries(context, entries, NULL);
	output_add_format_options(context, &request->options);
	if (!g_option_context_parse(context, &argc, &argv, error))
		return false;
	if (request->events)
		query->events = g_strsplit(
			*request->events ? request->events : ",", ",", 0);
	if (request->states)
		query->states = selection_parse_states(request->states, error);
	return (!request->states || query->states) &&
	       time_range_check(&query->range, error) &&
	       time_range_check(&request->base, error);
}

static bool open_output(struct request *request, GError **error)
{
	const struct format *format;

	request->output = output_open(&request->options, error);
	if (!request->output)
		return false;
	format = output_format(request->output);
	if (request->query.events && request->query.events[1] &&
	    !format->has_events)
		return fail(error, "-o %s holds one event; give -e just one",
			    *format->names);
	return output_spares(request->output, request->paths, error);
}

static struct profile *read_files(char *const *paths, const struct query *query,
				  GError **error)
{
	struct profile *profile = merge_files(paths, *query, error);
	bool is_narrow = query->states || time_range_is_given(&query->range);

	if (profile && !profile_n_stacks(profile) && !profile_next(profile))
		notice("there are no %ssamples in %s", is_narrow ? "such " : "",
		       paths[1] ? "these files" : paths[0]);
	return profile;
}

static bool has_several_processes(const struct profile *profile)
{
	for (uint32_t id = 1; id < profile_n_origins(profile); id++)
		if (profile_origin_at(profile, id)->pid !=
		    profile_origin_at(profile, 0)->pid)
			return true;
	return false;
}

/* As a recording does, unless the table has just shown it or there is no news. */
static void print_summary(struct profile *profile, const struct output *output)
{
	struct quality quality = quality_of(profile);
	g_auto(GStrv) warnings = quality_warnings(&quality);

	if (output_format(output)->for_terminal && !output_path(output))
		return;
	if (*warnings || !quality.losses_unknown)
		quality_print(&quality, output_path(output));
}

static bool report(struct request *request, GError **error)
{
	g_autoptr(profile_t) profile = NULL;

	if (!request->paths)
		return fail(
			error,
			"name the profiles to read: kjstack report [-f OUTPUT] FILE...");
	if (!open_output(request, error))
		return false;
	request->query.keeps_times = output_format(request->output)->has_times;
	request->query.keeps_events =
		output_format(request->output)->has_events;
	profile = read_files(request->paths, &request->query, error);
	if (!profile)
		return false;
	profile_info(profile)->shown.processes |=
		has_several_processes(profile);
	if (request->options.total && !profile_info(profile)->period &&
	    !profile_info(profile)->weight_unit)
		notice("no interval is known, so --total counts samples");
	if (!output_write(request->output, profile, error))
		return false;
	print_summary(profile, request->output);
	return true;
}

int command_report(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("FILE...");
	auto_request request = { 0 };

	g_set_prgname("kjstack report");
	g_option_context_set_summary(
		context,
		"Adds up JFR, pprof or collapsed files ('-' is standard "
		"input), and writes the sum in any format.");
	return parse(&request, context, argc, argv, error) &&
			       report(&request, error) ?
		       EXIT_SUCCESS :
		       EXIT_FAILURE;
}

/* Side 0 is the before: the first of two files, or the base range of them all. */
static struct profile *read_side(const struct request *request,
				 unsigned int side, GError **error)
{
	bool by_range = time_range_is_given(&request->base);
	char *one[] = { request->paths[side], NULL };
	struct query query = request->query;
	struct profile *profile;

	if (by_range && !side)
		query.range = request->base;
	profile = read_files(by_range ? request->paths : one, &query, error);
	if (profile)
		profile_info(profile)->shown = (struct shown_frames){ 0 };
	return profile;
}

static void print_warnings(struct profile *profile, const char *path)
{
	struct quality quality = quality_of(profile);
	g_auto(GStrv) warnings = quality_warnings(&quality);

	for (char **warning = warnings; *warning; warning++)
		notice("warning: %s: %s", path, *warning);
}

static bool check_sides(const struct request *request, GError **error)
{
	char **paths = request->paths;

	if (!time_range_is_given(&request->base))
		return (paths && g_strv_length(paths) == 2) ||
		       fail(error,
			    "name two profiles: kjstack diff [-f OUTPUT] BEFORE AFTER");
	if (!paths || !time_range_is_given(&request->query.range))
		return fail(
			error,
			"name two ranges and the files: kjstack diff --base-from TIME --base-to TIME --from TIME --to TIME FILE...");
	return !g_strv_contains((const char *const *)paths, "-") ||
	       fail(error,
		    "standard input cannot be read for two ranges; save it in a file");
}

static void warn_of_units(const struct request *request, struct profile *before,
			  struct profile *after)
{
	const struct profile_info *a = profile_info(before),
				  *b = profile_info(after);

	if (request->options.normalize)
		return;
	if (!a->period != !b->period)
		notice("only one file gives its interval, so %s are compared, not times",
		       output_compares_shares(before, after) ? "shares" :
							       "samples");
	if (time_range_is_given(&request->base) &&
	    ABS(a->duration_us - b->duration_us) > b->duration_us / 10)
		notice("the ranges differ in length; --normalize compares shares");
}

static bool diff(struct request *request, GError **error)
{
	bool by_range = time_range_is_given(&request->base);
	g_autoptr(profile_t) before = NULL, after = NULL;

	if (!check_sides(request, error) || !open_output(request, error))
		return false;
	before = read_side(request, 0, error);
	after = before ? read_side(request, 1, error) : NULL;
	if (!after ||
	    !merge_check(profile_info(before), profile_info(after), error))
		return false;
	warn_of_units(request, before, after);
	if (!output_write_diff(request->output, before, after, error))
		return false;
	if (!output_format(request->output)->shows_quality) {
		print_warnings(before, by_range ? "before" : request->paths[0]);
		print_warnings(after, by_range ? "after" : request->paths[1]);
	}
	return true;
}

int command_diff(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context =
		g_option_context_new("(BEFORE AFTER | FILE...)");
	auto_request request = { 0 };
	const GOptionEntry entries[] = {
		{ "normalize", 'n', 0, G_OPTION_ARG_NONE,
		  &request.options.normalize,
		  "Compare shares: scale BEFORE to the total of AFTER", NULL },
		TEXT("base-from", 0, &request.base.from, "TIME",
		     "Compare two ranges of all the files: the earlier starts here"),
		TEXT("base-to", 0, &request.base.to, "TIME", "and ends here"),
		{ "normalise", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE,
		  &request.options.normalize, NULL, NULL },
		G_OPTION_ENTRY_NULL,
	};

	g_set_prgname("kjstack diff");
	g_option_context_set_summary(
		context, "Shows what grew and what shrank between two "
			 "files, or two ranges of time.");
	g_option_context_add_main_entries(context, entries, NULL);
	return parse(&request, context, argc, argv, error) &&
			       diff(&request, error) ?
		       EXIT_SUCCESS :
		       EXIT_FAILURE;
}
