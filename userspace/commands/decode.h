/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the module's raw stream as text. The stream may be anything at all. */
#ifndef KJSTACK_COMMANDS_DECODE_H
#define KJSTACK_COMMANDS_DECODE_H

#include <stdio.h>

#include "util/error.h"

/*
 * Every record before a fault is printed. A last record that is cut short, as
 * when cat is killed, is no fault: the output ends with a line that says so.
 */
bool decode_stream(FILE *in, FILE *out, GError **error);

#endif
