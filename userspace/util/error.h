/* SPDX-License-Identifier: GPL-2.0 */
/* Errors travel as GError, with a message that gives cause and remedy. */
#ifndef KJSTACK_UTIL_ERROR_H
#define KJSTACK_UTIL_ERROR_H

#include <glib.h>
#include <stdbool.h>

#define KJ_ERROR g_quark_from_static_string("kjstack")

/* Sets *@error and returns false, so that a caller can "return fail(...)". */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints "kjstack: MESSAGE" on standard error, with control bytes escaped. */
void notice(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Fails if anything that was printed could not be written. */
bool flush_stdout(GError **error);

#endif
