/* SPDX-License-Identifier: GPL-2.0 */
/* The flags that say where a profile goes and how its frames are spelt. */
#ifndef KJSTACK_FORMATS_OPTIONS_H
#define KJSTACK_FORMATS_OPTIONS_H

#include <glib.h>
#include <sys/types.h>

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
	gboolean total;		  /* bytes or nanoseconds, instead of samples */
	gboolean reverse;
	gboolean inverted;
	gboolean normalize; /* a diff scales its before to the total of its after */
	gboolean without_ids; /* pids and tids, which never match between two runs */
	char **include;
	char **exclude;
	char **packages;   /* the program's own, for the table */
	unsigned int keep; /* 0: all */
	const char *on_rotate;
	pid_t pid; /* for %p, unless the profile has one; 0: the reader's own */
};

/* Adds every flag that fills @options. */
void output_add_options(GOptionContext *context,
			struct output_options *options);
/* The same, less --keep and --on-rotate. */
void output_add_format_options(GOptionContext *context,
			       struct output_options *options);
/* Frees the strings, if parsing those flags is what allocated them. */
void output_options_clear(struct output_options *options);

typedef struct output_options output_options_t; /* for g_auto() */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(output_options_t, output_options_clear)

#endif
