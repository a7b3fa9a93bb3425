// SPDX-License-Identifier: GPL-2.0
/* kjstack report and diff: stored profiles, added up or compared, and drawn. */
#include <stdlib.h>

#include "commands/commands.h"
#include "formats/merge.h"
#include "formats/output.h"
#include "formats/quality_text.h"

/* The command line of either. */
struct request {
	struct output_options options;
	struct output *output;
	char **paths;
};

static void request_clear(struct request *request)
{
	output_close(request->output);
	output_options_clear(&request->options);
	g_strfreev(request->paths);
}

#define auto_request __attribute__((cleanup(request_clear))) struct request

static bool parse(struct request *request, GOptionContext *context, int argc,
		  char **argv, GError **error)
{
	const GOptionEntry entries[] = {
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY,
		  &request->paths, NULL, NULL },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_add_main_entries(context, entries, NULL);
	output_add_format_options(context, &request->options);
	return g_option_context_parse(context, &argc, &argv, error);
}

static bool open_output(struct request *request, GError **error)
{
	request->output = output_open(&request->options, error);
	return request->output &&
	       output_spares(request->output, request->paths, error);
}

static struct profile *read_files(char *const *paths, GError **error)
{
	struct profile *profile = merge_files(paths, error);

	if (profile && !profile_n_stacks(profile))
		notice("there are no samples in %s",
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
	if (open_output(request, error))
		profile = read_files(request->paths, error);
	if (!profile)
		return false;
	profile_info(profile)->shown.processes |=
		has_several_processes(profile);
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

static struct profile *read_side(char *path, GError **error)
{
	struct profile *profile = read_files((char *[]){ path, NULL }, error);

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

static bool diff(struct request *request, GError **error)
{
	g_autoptr(profile_t) before = NULL, after = NULL;
	char **paths = request->paths;

	if (!paths || g_strv_length(paths) != 2)
		return fail(
			error,
			"name two profiles: kjstack diff [-f OUTPUT] BEFORE AFTER");
	before = open_output(request, error) ? read_side(paths[0], error) :
					       NULL;
	after = before ? read_side(paths[1], error) : NULL;
	if (!after ||
	    !merge_check(profile_info(before), profile_info(after), error))
		return false;
	if (!request->options.normalize &&
	    !profile_info(before)->period != !profile_info(after)->period)
		notice("only one file gives its interval, so %s are compared, not times",
		       output_compares_shares(before, after) ? "shares" :
							       "samples");
	if (!output_write_diff(request->output, before, after, error))
		return false;
	if (!output_format(request->output)->shows_quality) {
		print_warnings(before, paths[0]);
		print_warnings(after, paths[1]);
	}
	return true;
}

int command_diff(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context =
		g_option_context_new("BEFORE AFTER");
	auto_request request = { 0 };
	const GOptionEntry entries[] = {
		{ "normalize", 'n', 0, G_OPTION_ARG_NONE,
		  &request.options.normalize,
		  "Compare shares: scale BEFORE to the total of AFTER", NULL },
		{ "normalise", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE,
		  &request.options.normalize, NULL, NULL },
		G_OPTION_ENTRY_NULL,
	};

	g_set_prgname("kjstack diff");
	g_option_context_set_summary(
		context, "Shows what grew and what shrank between two "
			 "JFR, pprof or collapsed files.");
	g_option_context_add_main_entries(context, entries, NULL);
	return parse(&request, context, argc, argv, error) &&
			       diff(&request, error) ?
		       EXIT_SUCCESS :
		       EXIT_FAILURE;
}
