/* SPDX-License-Identifier: GPL-2.0 */
/* The files that one -f pattern names, rotation after rotation. */
#ifndef KJSTACK_FORMATS_SERIES_H
#define KJSTACK_FORMATS_SERIES_H

#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"

struct series {
	const char *pattern; /* with %t, %n, %n{MAX}, %p, %{ENV} and %% */
	pid_t pid;
	unsigned int sequence;
};

/* Does it give each file another name? */
bool series_varies(const char *pattern);
bool series_check(const struct series *series, unsigned int keep,
		  GError **error);
/* The name, to be freed, for a profile that started at @seconds. */
char *series_path(const struct series *series, int64_t seconds);
/* Deletes all but @newest and the @keep - 1 files before it, from any run. */
void series_prune(const struct series *series, const char *newest,
		  unsigned int keep);

#endif
