/* SPDX-License-Identifier: GPL-2.0 */
/* Writes profiles, in the format and to the place that the user asked for. */
#ifndef KJSTACK_FORMATS_OUTPUT_H
#define KJSTACK_FORMATS_OUTPUT_H

#include <sys/types.h>

#include "profile/profile.h"
#include "util/error.h"

enum output_format {
	OUTPUT_TABLE,
	OUTPUT_COLLAPSED,
	OUTPUT_FLAMEGRAPH,
	OUTPUT_PPROF,
};

/* The flags are gboolean since GOption writes to them. */
struct output_options {
	const char *file;	 /* NULL: standard output */
	const char *format_name; /* NULL: by the file's extension, else a table */
	const char *title;
	gboolean threads;	  /* a [NAME tid=N] frame */
	gboolean processes;	  /* a [NAME pid=N] frame, first */
	gboolean group_threads;	  /* a [pool-#-thread-#] frame instead */
	gboolean group_processes; /* a [MAIN] frame instead of the process's */
	gboolean containers;	  /* a [container=NAME] frame, after that */
	gboolean states;	  /* a [STATE] frame, after the thread's */
	gboolean annotate;	  /* name_[j] */
	gboolean simple;	  /* no packages */
	gboolean lines;		  /* name:LINE */
	gboolean bci;		  /* name@BCI */
	gboolean signatures;	  /* name(I)V */
	gboolean libraries;	  /* libz.so.1`deflate */
	gboolean reverse;
	gboolean inverted;
	char **include;
	char **exclude;
	unsigned int keep; /* 0: all */
	const char *on_rotate;
	pid_t pid; /* for %p; 0: the reader's own */
};

/* Adds every flag that fills @options. */
void output_add_options(GOptionContext *context,
			struct output_options *options);
/* The same, less --keep and --on-rotate. */
void output_add_format_options(GOptionContext *context,
			       struct output_options *options);
/* Frees the strings, if parsing those flags is what allocated them. */
void output_options_clear(struct output_options *options);

struct output;

/*
 * Finds a bad format or an unwritable place now, and leaves no file. Borrows
 * @options: @pid and @processes may be set later, up to each write.
 */
struct output *output_open(const struct output_options *options,
			   GError **error);
enum output_format output_format(const struct output *output);
/* Fails if writing would replace one of @inputs, a list that ends with NULL. */
bool output_spares(const struct output *output, char *const *inputs,
		   GError **error);

/*
 * Writes one whole file or none, then applies --keep and starts --on-rotate.
 * It may run on any one thread, and be called again after a failure.
 */
bool output_write(struct output *output, struct profile *profile,
		  GError **error);
/* With @normalize, @before is scaled to the total of @after. */
bool output_write_diff(struct output *output, struct profile *before,
		       struct profile *after, bool normalize, GError **error);
/* The file last written, or NULL for standard output. */
const char *output_path(const struct output *output);

/* Waits for the programs that --on-rotate started. */
void output_close(struct output *output);

/* For g_auto() and g_autoptr(). */
typedef struct output_options output_options_t;
typedef struct output output_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(output_options_t, output_options_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(output_t, output_close)

#endif
