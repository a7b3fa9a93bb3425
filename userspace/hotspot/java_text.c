// SPDX-License-Identifier: GPL-2.0
/* Converts Java's encodings of text to UTF-8, and tidies class names. */
#include "hotspot/java_text.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define REPLACEMENT 0xfffd

static bool is_surrogate(gunichar unit, gunichar half)
{
	return (unit & 0xfc00) == half;
}

char *java_text_from_utf16(const uint16_t *units, size_t count)
{
	GString *text = g_string_sized_new(count);

	for (size_t i = 0; i < count; i++) {
		gunichar c = units[i];

		if (is_surrogate(c, 0xd800) && i + 1 < count &&
		    is_surrogate(units[i + 1], 0xdc00))
			c = 0x10000 +
			    ((c & 0x3ff) << 10 | (units[++i] & 0x3ff));
		else if (!c || is_surrogate(c, 0xd800) ||
			 is_surrogate(c, 0xdc00))
			c = REPLACEMENT;
		g_string_append_unichar(text, c);
	}
	return g_string_free(text, false);
}

/* Without NUL. */
static bool is_ascii(const uint8_t *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if ((int8_t)bytes[i] <= 0)
			return false;
	return true;
}

char *java_text_from_latin1(const uint8_t *bytes, size_t count)
{
	g_autofree uint16_t *units = NULL;

	if (is_ascii(bytes, count))
		return g_strndup((const char *)bytes, count);
	units = g_new(uint16_t, count);
	for (size_t i = 0; i < count; i++)
		units[i] = bytes[i];
	return java_text_from_utf16(units, count);
}

/* Modified UTF-8 gives each UTF-16 unit one to three bytes of its own. */
static size_t decode_unit(const uint8_t *at, size_t left, uint16_t *unit)
{
	size_t tail = 0;

	while (tail < 2 && tail + 1 < left && (at[tail + 1] & 0xc0) == 0x80)
		tail++;
	if ((at[0] & 0xe0) == 0xc0 && tail >= 1) {
		*unit = (at[0] & 0x1f) << 6 | (at[1] & 0x3f);
		return 2;
	}
	if ((at[0] & 0xf0) == 0xe0 && tail == 2) {
		*unit = (at[0] & 0xf) << 12 | (at[1] & 0x3f) << 6 |
			(at[2] & 0x3f);
		return 3;
	}
	*unit = at[0] < 0x80 ? at[0] : REPLACEMENT;
	return 1;
}

char *java_text_from_modified_utf8(const uint8_t *bytes, size_t count)
{
	g_autofree uint16_t *units = NULL;
	size_t nr_units = 0;

	if (is_ascii(bytes, count))
		return g_strndup((const char *)bytes, count);

	units = g_new(uint16_t, count);
	for (size_t at = 0; at < count;)
		at += decode_unit(bytes + at, count - at, &units[nr_units++]);
	return java_text_from_utf16(units, nr_units);
}

/* Cuts @mark and what follows it, if that is nothing but @digits. */
static void cut_number(char *name, const char *mark, const char *digits)
{
	char *at = strrchr(name, mark[0]);
	const char *number;

	if (!at || at == name || !g_str_has_prefix(at, mark))
		return;
	number = at + strlen(mark);
	if (*number && !number[strspn(number, digits)])
		*at = '\0';
}

void java_text_trim_class_name(char *name)
{
	char *lambda;

	cut_number(name, "+0x", "0123456789abcdef"); /* an address, from 15 */
	lambda = strstr(name, "$$Lambda$");
	if (!lambda)
		return;
	cut_number(lambda, "/", "0123456789"); /* a hash, before 15 */
	cut_number(lambda, "$", "0123456789"); /* a counter, before 21 */
}
