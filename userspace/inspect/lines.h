/* SPDX-License-Identifier: GPL-2.0 */
/* Builds a report, a line at a time, from text that a target chose. */
#ifndef KJSTACK_INSPECT_LINES_H
#define KJSTACK_INSPECT_LINES_H

#include <glib.h>

/* Tabs that start @format stay; any other control character is escaped. */
void add_line(GString *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
