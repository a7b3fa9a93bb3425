// SPDX-License-Identifier: GPL-2.0
/*
 * A mangled name may refer back to its own parts, so a few hundred bytes can
 * stand for terabytes. Such a name stays mangled.
 */
#include "elf/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

#define MAX_NAME_BYTES 4096
#define MAX_PACK_REFERENCES 16

struct output {
	jmp_buf overflow;
	size_t length;
	char text[MAX_NAME_BYTES];
};

/* The demangler's callback form allocates nothing, so it is safe to leave. */
static void collect(const char *text, size_t length, void *opaque)
{
	struct output *output = opaque;

	if (length > sizeof(output->text) - output->length)
		longjmp(output->overflow, 1);
	memcpy(output->text + output->length, text, length);
	output->length += length;
}

static bool expand(const char *name, struct output *output)
{
	output->length = 0;
	if (setjmp(output->overflow))
		return false;
	return cplus_demangle_v3_callback(name, DMGL_NO_OPTS, collect, output);
}

/* Counts all that looks like "S_" or "S1A_", in identifiers too. */
static unsigned int count_references(const char *name)
{
	unsigned int count = 0;
	bool open = false;

	for (; *name; name++) {
		count += open && *name == '_';
		open = *name == 'S' || (open && (g_ascii_isdigit(*name) ||
						 g_ascii_isupper(*name)));
	}
	return count;
}

/*
 * To size a parameter pack, the demangler follows every reference while it
 * prints nothing, so collect() cannot stop it. Each may double the work.
 */
static bool may_stall(const char *name)
{
	return (strstr(name, "Dp") || strstr(name, "sp") ||
		strstr(name, "sZ") || strstr(name, "sP")) &&
	       count_references(name) > MAX_PACK_REFERENCES;
}

char *demangle(const char *raw)
{
	g_autofree char *name = g_strndup(raw, strnlen(raw, MAX_NAME_BYTES));
	char *version = name[0] ? strchr(name + 1, '@') : NULL;
	struct output output;

	if (version)
		*version = '\0';
	if (!may_stall(name) && expand(name, &output) && output.length)
		return g_utf8_make_valid(output.text, (gssize)output.length);
	return g_utf8_make_valid(name, -1);
}
