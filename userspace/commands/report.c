// SPDX-License-Identifier: GPL-2.0
/* kjstack report: stored profiles, added up and drawn. */
#include <stdlib.h>

#include "commands/commands.h"
#include "formats/merge.h"
#include "formats/output.h"
#include "formats/quality_text.h"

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

static bool report(char **paths, struct output *output, GError **error)
{
	g_autoptr(profile_t) profile = merge_files(paths, error);

	if (!profile)
		return false;
	if (!profile_n_stacks(profile))
		notice("there are no samples in %s",
		       paths[1] ? "these files" : paths[0]);
	profile_info(profile)->shown.processes |=
		has_several_processes(profile);
	if (!output_write(output, profile, error))
		return false;
	print_summary(profile, output);
	return true;
}

int command_report(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("FILE...");
	g_auto(output_options_t) options = { 0 };
	g_autoptr(output_t) output = NULL;
	g_auto(GStrv) paths = NULL;
	const GOptionEntry entries[] = {
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &paths,
		  NULL, NULL },
		G_OPTION_ENTRY_NULL,
	};

	g_set_prgname("kjstack report");
	g_option_context_set_summary(
		context, "Adds up collapsed or pprof files ('-' is standard "
			 "input), and writes the sum in any format.");
	g_option_context_add_main_entries(context, entries, NULL);
	output_add_format_options(context, &options);
	if (!g_option_context_parse(context, &argc, &argv, error))
		return EXIT_FAILURE;
	if (!paths) {
		fail(error,
		     "name the profiles to read: kjstack report [-f OUTPUT] FILE...");
		return EXIT_FAILURE;
	}
	output = output_open(&options, error);
	if (!output || !output_spares(output, paths, error))
		return EXIT_FAILURE;
	return report(paths, output, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}
