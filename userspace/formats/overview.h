/* SPDX-License-Identifier: GPL-2.0 */
/* The head of the default table: what kind of work took the time, and whose code. */
#ifndef KJSTACK_FORMATS_OVERVIEW_H
#define KJSTACK_FORMATS_OVERVIEW_H

#include "formats/view.h"

/*
 * Prints nothing for a diff, or without Java frames. Returns true if it has ranked
 * the methods of a wall-clock profile, whose innermost frames say little.
 */
bool overview_write(FILE *stream, const struct view *view, unsigned int limit);

#endif
