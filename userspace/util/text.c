// SPDX-License-Identifier: GPL-2.0
#include "util/text.h"

#include <glib.h>

/* Unicode's Bidi_Control characters, and its line and paragraph separators. */
static bool moves_text(gunichar c)
{
	return c == 0x061c || c == 0x200e || c == 0x200f ||
	       (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static char *escape(const char *raw)
{
	g_autofree char *valid = g_utf8_make_valid(raw, -1);
	GString *text = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		if (g_ascii_isprint(*at))
			g_string_append_c(text, *at);
		else if (g_unichar_iscntrl(c))
			g_string_append_printf(text, "\\x%02x", c);
		else if (moves_text(c))
			g_string_append_printf(text, "\\u%04x", c);
		else
			g_string_append_unichar(text, c);
	}
	return g_string_free(text, FALSE);
}

bool text_is_plain(const char *raw)
{
	while (g_ascii_isprint(*raw))
		raw++;
	return !*raw;
}

char *text_for_terminal(const char *raw)
{
	return text_is_plain(raw) ? g_strdup(raw) : escape(raw);
}
