// SPDX-License-Identifier: GPL-2.0
#include "formats/output.h"

#include <string.h>
#include <unistd.h>

#include "formats/file.h"
#include "formats/hook.h"
#include "formats/series.h"
#include "formats/writers.h"

struct output {
	const struct output_options *options;
	struct format format;
	struct hook *hook;
	unsigned int written;
	char *path;
};

static bool to_stdout(const struct output_options *options)
{
	return !options->file || !strcmp(options->file, "-");
}

static struct series series_of(const struct output *output)
{
	return (struct series){ output->options->file, output->options->pid,
				output->written };
}

/* NULL for standard output. */
static char *next_path(const struct output *output, int64_t start_us)
{
	struct series series = series_of(output);

	if (to_stdout(output->options))
		return NULL;
	return series_path(&series,
			   (start_us ?: g_get_real_time()) / G_USEC_PER_SEC);
}

static bool check_place(const struct output *output, GError **error)
{
	const struct output_options *options = output->options;
	struct series series = series_of(output);
	g_autofree char *path = next_path(output, 0);

	if (options->keep > INT_MAX)
		return fail(error, "--keep needs a number of files, not %d",
			    (int)options->keep);
	if (!path && (options->keep || options->on_rotate))
		return fail(
			error,
			"--keep and --on-rotate act on files; name them with -f");
	if (!path && output->format.kind == OUTPUT_PPROF &&
	    isatty(STDOUT_FILENO))
		return fail(error,
			    "pprof output is binary; name a file with -f");
	if (path && !series_check(&series, options->keep, error))
		return false;
	return file_check(path, error);
}

struct output *output_open(const struct output_options *options, GError **error)
{
	struct output output = { .options = options };

	if (!format_choose(options, &output.format, error) ||
	    !check_place(&output, error))
		return NULL;
	if (options->on_rotate) {
		output.hook = hook_new(options->on_rotate, error);
		if (!output.hook)
			return NULL;
	}
	return g_memdup2(&output, sizeof(output));
}

enum output_format output_format(const struct output *output)
{
	return output->format.kind;
}

bool output_spares(const struct output *output, char *const *inputs,
		   GError **error)
{
	g_autofree char *path = next_path(output, 0);

	for (; path && *inputs; inputs++)
		if (file_is_same(path, *inputs))
			return fail(
				error,
				"%s is one of the inputs; choose another name with -f",
				path);
	return true;
}

const char *output_path(const struct output *output)
{
	return output->path;
}

static void render(FILE *stream, const struct output *output,
		   struct profile **profiles, unsigned int n_profiles,
		   bool normalize)
{
	enum output_format kind = output->format.kind;
	struct view *view;

	if (kind == OUTPUT_PPROF) {
		pprof_write(stream, profiles[0], output->options);
		return;
	}
	view = view_new(profiles, n_profiles, normalize, kind, output->options);
	if (kind == OUTPUT_COLLAPSED)
		collapsed_write(stream, view);
	else if (kind == OUTPUT_FLAMEGRAPH)
		flamegraph_write(stream, view);
	else
		table_write(stream, view, &output->format);
	view_free(view);
}

static bool write_file(struct output *output, struct profile **profiles,
		       unsigned int n_profiles, bool normalize, GError **error)
{
	g_autofree char *path =
		next_path(output, profile_info(profiles[0])->start_us);
	struct series series = series_of(output);
	struct file file;

	if (!file_begin(&file, path, error))
		return false;
	render(file.stream, output, profiles, n_profiles, normalize);
	if (!file_commit(&file, error))
		return false;

	output->written++;
	g_free(output->path);
	output->path = g_steal_pointer(&path);
	if (output->options->keep)
		series_prune(&series, output->path, output->options->keep);
	if (output->hook)
		hook_run(output->hook, output->path, profile_info(profiles[0]));
	return true;
}

bool output_write(struct output *output, struct profile *profile,
		  GError **error)
{
	return write_file(output, &profile, 1, false, error);
}

bool output_write_diff(struct output *output, struct profile *before,
		       struct profile *after, bool normalize, GError **error)
{
	struct profile *profiles[] = { before, after };

	if (output->format.kind == OUTPUT_PPROF)
		return fail(
			error,
			"a difference is not written as pprof; choose a flame graph, "
			"a table or collapsed, or use pprof -diff_base");
	return write_file(output, profiles, G_N_ELEMENTS(profiles), normalize,
			  error);
}

void output_close(struct output *output)
{
	if (!output)
		return;
	hook_free(output->hook);
	g_free(output->path);
	g_free(output);
}
