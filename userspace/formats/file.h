/* SPDX-License-Identifier: GPL-2.0 */
/* A file that appears whole or not at all; or a pipe or a device. */
#ifndef KJSTACK_FORMATS_FILE_H
#define KJSTACK_FORMATS_FILE_H

#include <stdio.h>

#include "util/error.h"

struct file {
	FILE *stream;
	char *buffer; /* the stream's */
	char *path;
	char *draft; /* where the bytes go until the commit; NULL: straight to @path */
};

/* Are both one regular file? */
bool file_is_same(const char *a, const char *b);

/* In all of these, a NULL @path is standard output. */
bool file_check(const char *path, GError **error);
bool file_begin(struct file *file, const char *path, GError **error);
/* Reports any write that failed, and releases @file either way. */
bool file_commit(struct file *file, GError **error);

#endif
