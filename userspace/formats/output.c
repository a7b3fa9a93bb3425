// SPDX-License-Identifier: GPL-2.0
#include "formats/output.h"

#include <unistd.h>

#include "formats/chunk.h"
#include "formats/filter.h"
#include "formats/hook.h"
#include "formats/series.h"
#include "formats/view.h"

/* It bounds the memory of the recorder, and of whatever reads the file. */
#define CHUNK_BYTES (8 << 20)

struct output {
	struct output_options options;
	const struct format *format;
	struct hook *hook;
	struct series series; /* with no pattern for standard output */
	char *path;

	struct file file; /* being written, if it has a stream */
	char *name;	  /* of that, before links are followed */
	int64_t start_us; /* of its first profile, or 0 */
	struct chunk chunk;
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
	if (!path && !output->format->draw && isatty(STDOUT_FILENO))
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
	output.chunk.header = g_byte_array_new();
	output.chunk.body = g_byte_array_new();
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

static struct output_options options_for(const struct output *output,
					 struct profile *profile)
{
	const struct shown_frames *shown = &profile_info(profile)->shown;
	struct output_options options = output->options;

	/* What a collapsed file showed stays, though a table ranks whole methods. */
	options.processes |= shown->processes;
	options.threads |= shown->threads;
	options.annotate |= shown->suffixes && output->format->joins_frames;
	return options;
}

/* Collapsed text has no event either, and is taken to share the other's interval. */
bool output_compares_shares(struct profile *before, struct profile *after)
{
	const struct profile_info *a = profile_info(before),
				  *b = profile_info(after);

	return a->event && b->event && !a->period != !b->period;
}

static void render(FILE *stream, const struct output *output,
		   struct profile *before, struct profile *profile)
{
	struct output_options options = options_for(output, profile);
	const struct format *format = output->format;
	struct view *view;

	options.without_ids = before != NULL;
	options.normalize |= before && output_compares_shares(before, profile);
	if (format->store) {
		format->store(stream, profile, &options);
		return;
	}
	view = view_new(before, profile, format, &options);
	format->draw(stream, view);
	view_free(view);
}

/* A file is named after its first profile. */
static void note_start(struct output *output, struct profile *profile)
{
	output->series.pid = profile_info(profile)->pid ?: output->options.pid;
	output->start_us = output->start_us ?: profile_info(profile)->start_us;
}

static bool open_file(struct output *output, GError **error)
{
	if (output->file.stream)
		return true;
	g_free(output->name);
	output->name = next_path(output, output->start_us);
	output->chunk.offset = 0;
	return file_begin(&output->file, output->name, error);
}

static bool extend(struct output *output, struct profile *profile, bool end,
		   GError **error)
{
	struct output_options options = options_for(output, profile);

	note_start(output, profile);
	return output->format->extend(&output->chunk, profile, &options, end,
				      error);
}

void output_take(struct output *output, struct profile *profile)
{
	/* Whatever keeps it from doing so is told at the end. */
	if (profile_has_times(profile))
		extend(output, profile, false, NULL);
}

bool output_flush(struct output *output, GError **error)
{
	return !output->chunk.size ||
	       (open_file(output, error) &&
		chunk_write(&output->chunk, &output->file, false, error));
}

bool output_chunk_is_full(const struct output *output)
{
	return output->chunk.size >= CHUNK_BYTES;
}

bool output_end_chunk(struct output *output, struct profile *profile,
		      GError **error)
{
	bool ok = extend(output, profile, true, error) &&
		  open_file(output, error) &&
		  chunk_write(&output->chunk, &output->file, true, error);

	chunk_next(&output->chunk);
	return ok;
}

static bool fill_file(struct output *output, struct profile *before,
		      struct profile *profile, GError **error)
{
	if (output->format->extend)
		return output_end_chunk(output, profile, error);
	note_start(output, profile);
	if (!open_file(output, error))
		return false;
	render(output->file.stream, output, before, profile);
	return true;
}

static bool write_file(struct output *output, struct profile *before,
		       struct profile *profile, GError **error)
{
	const struct profile_info *info = profile_info(profile);
	struct output_options options = options_for(output, profile);
	bool ok = fill_file(output, before, profile, error) &&
		  file_commit(&output->file, error);
	int64_t start_us = output->start_us;

	file_release(&output->file);
	output->start_us = 0;
	if (!ok)
		return false;

	if (!before || !filter_keeps_any(before, &options))
		filter_explain(profile, &options);
	output->series.sequence++;
	g_free(output->path);
	output->path = g_steal_pointer(&output->name);
	if (output->options.keep)
		series_prune(&output->series, output->path,
			     output->options.keep);
	if (output->hook)
		hook_run(output->hook, output->path, start_us,
			 info->start_us + info->duration_us);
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
	if (!output->format->draw)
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
	chunk_next(&output->chunk);
	g_byte_array_unref(output->chunk.header);
	g_byte_array_unref(output->chunk.body);
	file_release(&output->file);
	g_free(output->name);
	g_free(output->path);
	g_free(output);
}
