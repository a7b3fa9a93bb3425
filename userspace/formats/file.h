/* SPDX-License-Identifier: GPL-2.0 */
/* A file that appears whole or not at all; or a pipe or a device. */
#ifndef KJSTACK_FORMATS_FILE_H
#define KJSTACK_FORMATS_FILE_H

#include <stdio.h>

#include "util/error.h"

struct file {
	FILE *stream;
	int fd;
	char *buffer; /* the stream's, or NULL */
	char *path;
	char *draft; /* where the bytes go until the commit; NULL: straight to @path */
	bool is_ours; /* it began as a draft, so it can be written anywhere */
};

/* Are both one regular file? */
bool file_is_same(const char *a, const char *b);

/* In all of these, a NULL @path is standard output. */
bool file_check(const char *path, GError **error);
bool file_begin(struct file *file, const char *path, GError **error);
/* Gives a draft its name before the commit. Sets errno if it fails. */
bool file_publish(struct file *file);
/* Reports any write that failed, and releases @file either way. */
bool file_commit(struct file *file, GError **error);
/* Deletes the draft, if there still is one. */
void file_release(struct file *file);
/* Explains errno, and returns false. */
bool file_fail(const char *path, GError **error);

#endif
