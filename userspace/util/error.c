// SPDX-License-Identifier: GPL-2.0
#include "util/error.h"

#include <errno.h>
#include <stdio.h>

#include "util/text.h"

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
	va_list args;

	va_start(args, format);
	raw = g_strdup_vprintf(format, args);
	va_end(args);

	text = text_for_terminal(raw);
	fprintf(stderr, "kjstack: %s\n", text);
}

bool flush_stdout(GError **error)
{
	return (!fflush(stdout) && !ferror(stdout)) ||
	       fail(error, "cannot write to standard output: %s",
		    g_strerror(errno));
}
