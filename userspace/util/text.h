/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps a target's text from acting on whatever shows it. */
#ifndef KJSTACK_UTIL_TEXT_H
#define KJSTACK_UTIL_TEXT_H

#include <stdbool.h>

/* Is it all printable ASCII, which needs no escaping? */
bool text_is_plain(const char *raw);

/*
 * A copy of @raw, to be freed, that is valid UTF-8 and stays on one line.
 * Controls become \xNN; line separators and bidi controls become \uNNNN.
 */
char *text_for_terminal(const char *raw);

#endif
