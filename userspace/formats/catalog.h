/* SPDX-License-Identifier: GPL-2.0 */
/* Picks the stored files that a range of time needs, without reading the others. */
#ifndef KJSTACK_FORMATS_CATALOG_H
#define KJSTACK_FORMATS_CATALOG_H

#include "formats/time_range.h"

/*
 * Those of @paths that may hold some of @range, in their order: a vector to be
 * freed. Resolves @range, unless no file says when it was recorded until it is read.
 */
char **catalog_choose(char *const *paths, struct time_range *range,
		      GError **error);

#endif
