/* SPDX-License-Identifier: GPL-2.0 */
/* A profile's quality as pprof comments, both ways. */
#ifndef KJSTACK_FORMATS_PPROF_QUALITY_H
#define KJSTACK_FORMATS_PPROF_QUALITY_H

#include <glib.h>

#include "profile/quality.h"

/*
 * Strings: @all in words, for people, and @absent in figures. Only those are
 * read back, since the rest is counted from the file's stacks. @all may be NULL.
 */
GPtrArray *pprof_quality_comments(const struct quality *all,
				  const struct quality *absent);
/* The part of the account that is absent from the stacks of a file. */
struct quality pprof_quality_read(const GPtrArray *comments);

#endif
