// SPDX-License-Identifier: GPL-2.0
/* kjstack diff: what grew and what shrank between two stored profiles. */
#include <stdlib.h>

#include "commands/commands.h"
#include "formats/merge.h"
#include "formats/output.h"
#include "formats/quality_text.h"

static struct profile *read_side(const char *path, GError **error)
{
	g_autoptr(profile_t) profile = input_read(path, error);

	if (profile && !profile_n_stacks(profile))
		notice("there are no samples in %s", path);
	return profile ? merge_without_ids(profile) : NULL;
}

static void print_warnings(struct profile *profile, const char *path)
{
	struct quality quality = quality_of(profile);
	g_auto(GStrv) warnings = quality_warnings(&quality);

	for (char **warning = warnings; *warning; warning++)
		notice("warning: %s: %s", path, *warning);
}

static bool diff(char **paths, struct output *output, bool normalize,
		 GError **error)
{
	g_autoptr(profile_t) before = read_side(paths[0], error);
	g_autoptr(profile_t) after = before ? read_side(paths[1], error) : NULL;

	if (!after ||
	    !merge_check(profile_info(before), profile_info(after), error))
		return false;
	if (!normalize &&
	    !profile_info(before)->period != !profile_info(after)->period)
		notice("only one file gives its interval, so samples are compared, not times");
	if (!output_format(output)->shows_quality &&
	    !output_format(output)->store) {
		print_warnings(before, paths[0]);
		print_warnings(after, paths[1]);
	}
	return output_write_diff(output, before, after, normalize, error);
}

int command_diff(int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context =
		g_option_context_new("BEFORE AFTER");
	g_auto(output_options_t) options = { 0 };
	g_autoptr(output_t) output = NULL;
	g_auto(GStrv) paths = NULL;
	gboolean normalize = FALSE;
	const GOptionEntry entries[] = {
		{ "normalize", 'n', 0, G_OPTION_ARG_NONE, &normalize,
		  "Compare shares: scale BEFORE to the total of AFTER", NULL },
		{ "normalise", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE,
		  &normalize, NULL, NULL },
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &paths,
		  NULL, NULL },
		G_OPTION_ENTRY_NULL,
	};

	g_set_prgname("kjstack diff");
	g_option_context_set_summary(
		context, "Shows what grew and what shrank between two "
			 "collapsed or pprof files.");
	g_option_context_add_main_entries(context, entries, NULL);
	output_add_format_options(context, &options);
	if (!g_option_context_parse(context, &argc, &argv, error))
		return EXIT_FAILURE;
	if (!paths || g_strv_length(paths) != 2) {
		fail(error,
		     "name two profiles: kjstack diff [-f OUTPUT] BEFORE AFTER");
		return EXIT_FAILURE;
	}
	output = output_open(&options, error);
	if (!output || !output_spares(output, paths, error))
		return EXIT_FAILURE;
	return diff(paths, output, normalize, error) ? EXIT_SUCCESS :
						       EXIT_FAILURE;
}
