// SPDX-License-Identifier: GPL-2.0
#include "util/parse.h"

#include <string.h>

/* Over a hundred years of nanoseconds, with room left to add the time of day. */
#define MAX_QUANTITY 4e18
#define MAX_CPU 8191

struct unit {
	const char *name;
	double scale;
};

/* A positive decimal number, and one of @units, which end with a NULL name. */
static bool parse_quantity(const char *text, const struct unit *units,
			   uint64_t *quantity)
{
	size_t digits = strspn(text, "0123456789.");
	char *rest;
	double value = g_ascii_strtod(text, &rest);

	if (!digits || rest != text + digits)
		return false;
	for (; units->name; units++) {
		if (g_ascii_strcasecmp(rest, units->name))
			continue;
		value = value * units->scale + 0.5;
		if (value < 1 || value > MAX_QUANTITY)
			return false;
		*quantity = (uint64_t)value;
		return true;
	}
	return false;
}

bool parse_time(const char *flag, const char *text, uint64_t bare_ns,
		uint64_t *ns, GError **error)
{
	const struct unit units[] = {
		{ "", (double)bare_ns }, { "ns", 1 },	   { "us", 1e3 },
		{ "ms", 1e6 },		 { "s", 1e9 },	   { "m", 60e9 },
		{ "h", 3600e9 },	 { "d", 86400e9 }, { NULL, 0 },
	};

	return parse_quantity(text, units, ns) ||
	       fail(error, "%s takes a positive time %s, not '%s'", flag,
		    bare_ns ? "such as 30 (seconds), 5m or 1h" :
			      "with its unit, such as 10ms or 500us",
		    text);
}

bool parse_count(const char *flag, const char *text, uint64_t *count,
		 GError **error)
{
	static const struct unit units[] = {
		{ "", 1 },    { "k", 1e3 }, { "m", 1e6 },
		{ "g", 1e9 }, { NULL, 0 },
	};

	return parse_quantity(text, units, count) ||
	       fail(error,
		    "%s takes a positive count such as 100000 or 2m, not '%s'",
		    flag, text);
}

static bool add_cpus(GByteArray *mask, const char *text)
{
	g_auto(GStrv) ends = g_strsplit(text, "-", 2);
	guint64 first, last;

	if (!ends[0] ||
	    !g_ascii_string_to_unsigned(ends[0], 10, 0, MAX_CPU, &first,
					NULL) ||
	    !g_ascii_string_to_unsigned(ends[1] ?: ends[0], 10, first, MAX_CPU,
					&last, NULL))
		return false;
	while (mask->len <= last / 8)
		g_byte_array_append(mask, (const guint8[8]){ 0 }, 8);
	for (guint64 cpu = first; cpu <= last; cpu++)
		mask->data[cpu / 8] |= 1 << cpu % 8;
	return true;
}

GByteArray *parse_cpu_list(const char *flag, const char *text, GError **error)
{
	g_autoptr(GByteArray) mask = g_byte_array_new();
	g_auto(GStrv) parts = g_strsplit(text, ",", 0);
	bool good = parts[0];

	for (char **part = parts; good && *part; part++)
		good = add_cpus(mask, g_strstrip(*part));
	if (good)
		return g_steal_pointer(&mask);
	fail(error, "%s takes a list of CPUs such as 0-3,8, not '%s'", flag,
	     text);
	return NULL;
}
