// SPDX-License-Identifier: GPL-2.0
#include "formats/output.h"

#include <unistd.h>

#include "formats/file.h"
#include "formats/hook.h"
#include "formats/series.h"
#include "formats/view.h"

struct output {
	struct output_options options;
	const struct format *format;
	struct hook *hook;
	struct series series; /* with no pattern for standard output */
	char *path;
};

/* NULL for standard output. */
static char *next_path(const struct output *output, int64_t start_us)
{
	if (!output->series.pattern)
		return NULL;
	return series_path(&output->series,
			   (start_us ?: g_get_real_time()) / G_USEC_PER_SEC);
}

static bool check_place(const struct output *output, GError **error)
{
	const struct output_options *options = &output->options;
	g_autofree char *path = next_path(output, 0);

	if (options->keep > INT_MAX)
		return fail(error, "--keep needs a number of files, not %d",
			    (int)options->keep);
	if (!path && (options->keep || options->on_rotate))
		return fail(
			error,
			"--keep and --on-rotate act on files; name them with -f");
	if (!path && output->format->store && isatty(STDOUT_FILENO))
		return fail(error, "%s output is binary; name a file with -f",
			    *output->format->names);
	if (path && !series_check(&output->series, options->keep, error))
		return false;
	return file_check(path, error);
}

struct output *output_open(const struct output_options *options, GError **error)
{
	struct output output = {
		.options = *options,
		.format = format_choose(options, error),
		.series.pattern =
			g_strcmp0(options->file, "-") ? options->file : NULL,
		.series.pid = options->pid,
	};

	if (!output.format || !check_place(&output, error))
		return NULL;
	if (options->on_rotate) {
		output.hook = hook_new(options->on_rotate, error);
		if (!output.hook)
			return NULL;
	}
	return g_memdup2(&output, sizeof(output));
}

const struct format *output_format(const struct output *output)
{
	return output->format;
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
		   struct profile *before, struct profile *profile)
{
	const struct shown_frames *shown = &profile_info(profile)->shown;
	const struct format *format = output->format;
	struct output_options options = output->options;
	struct view *view;

	options.without_ids = before != NULL;
	/* What a collapsed file showed stays, though a table ranks whole methods. */
	options.processes |= shown->processes;
	options.threads |= shown->threads;
	options.annotate |= shown->suffixes && format->joins_frames;
	if (format->store) {
		format->store(stream, profile, &options);
		return;
	}
	view = view_new(before, profile, format, &options);
	format->draw(stream, view);
	view_free(view);
}

static bool write_file(struct output *output, struct profile *before,
		       struct profile *profile, GError **error)
{
	const struct profile_info *info = profile_info(profile);
	g_autofree char *path = NULL;
	struct file file;

	output->series.pid = info->pid ?: output->options.pid;
	path = next_path(output, info->start_us);
	if (!file_begin(&file, path, error))
		return false;
	render(file.stream, output, before, profile);
	if (!file_commit(&file, error))
		return false;

	output->series.sequence++;
	g_free(output->path);
	output->path = g_steal_pointer(&path);
	if (output->options.keep)
		series_prune(&output->series, output->path,
			     output->options.keep);
	if (output->hook)
		hook_run(output->hook, output->path, info);
	return true;
}

bool output_write(struct output *output, struct profile *profile,
		  GError **error)
{
	return write_file(output, NULL, profile, error);
}

bool output_write_diff(struct output *output, struct profile *before,
		       struct profile *after, GError **error)
{
	if (output->format->store)
		return fail(
			error,
			"a difference is not written as %s; choose a flame graph, "
			"a table or collapsed, or use pprof -diff_base",
			*output->format->names);
	return write_file(output, before, after, error);
}

void output_close(struct output *output)
{
	if (!output)
		return;
	hook_free(output->hook);
	g_free(output->path);
	g_free(output);
}
