/* SPDX-License-Identifier: GPL-2.0 */
/* Builds a report, a line at a time, from text that a target chose. */
#ifndef KJSTACK_INSPECT_LINES_H
#define KJSTACK_INSPECT_LINES_H

#include <glib.h>
#include <stdbool.h>

/* Far past any true stack's; a hostile one could otherwise fill our memory. */
#define MAX_REPORT_BYTES (16 << 20)

static inline bool report_is_full(const GString *report)
{
	return report->len > MAX_REPORT_BYTES;
}

/*
 * Tabs that start @format stay; any other control character is escaped. A
 * report that gets full ends in "[truncated]".
 */
void add_line(GString *report, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same for lines that add_line() has made elsewhere. */
void add_lines(GString *report, const char *lines);

#endif
