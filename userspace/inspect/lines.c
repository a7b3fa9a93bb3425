// SPDX-License-Identifier: GPL-2.0
/* Adds escaped lines to a report of bounded size. */
#include "inspect/lines.h"

#include <string.h>

#include "util/text.h"

void add_line(GString *report, const char *format, ...)
{
	size_t tabs = strspn(format, "\t");
	g_autofree char *raw = NULL, *text = NULL;
	va_list args;

	if (report_is_full(report))
		return;
	va_start(args, format);
	raw = g_strdup_vprintf(format, args);
	va_end(args);
	text = text_for_terminal(raw + tabs);
	g_string_append_printf(report, "%.*s%s\n", (int)tabs, format, text);
	if (report_is_full(report))
		g_string_append(report, "\t[truncated]\n");
}
