// SPDX-License-Identifier: GPL-2.0
#include "util/error.h"

#include <stdio.h>

bool fail(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(KJ_ERROR, 0, format, args));
	va_end(args);
	return false;
}

void notice(const char *format, ...)
{
	g_autofree char *raw = NULL, *text = NULL;
	g_autoptr(GString) line = g_string_new("kjstack: ");
	va_list args;

	va_start(args, format);
	raw = g_strdup_vprintf(format, args);
	va_end(args);

	text = g_utf8_make_valid(raw, -1);
	for (const char *at = text; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		if (g_unichar_iscntrl(c))
			g_string_append_printf(line, "\\x%02x", c);
		else
			g_string_append_unichar(line, c);
	}
	fprintf(stderr, "%s\n", line->str);
}
