// SPDX-License-Identifier: GPL-2.0
/* Adds escaped lines to a report of bounded size. */
#include "inspect/lines.h"

#include <string.h>

#include "util/text.h"

static void finish(GString *report, const char *text)
{
	g_string_append(report, text);
	if (report_is_full(report))
		g_string_append(report, "\t[truncated]\n");
}

void add_lines(GString *report, const char *lines)
{
	if (!report_is_full(report))
		finish(report, lines);
}

void add_line(GString *report, const char *format, ...)
{
	size_t start = report->len + strspn(format, "\t"), at = start;
	va_list args;

	if (report_is_full(report))
		return;
	va_start(args, format);
	g_string_append_vprintf(report, format, args);
	va_end(args);
	while (g_ascii_isprint(report->str[at]))
		at++;
	if (at < report->len) {
		g_autofree char *text = text_for_terminal(report->str + start);

		g_string_append(g_string_truncate(report, start), text);
	}
	finish(report, "\n");
}
