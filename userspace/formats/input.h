/* SPDX-License-Identifier: GPL-2.0 */
/* Reads stored profiles: any format, told apart by their content. */
#ifndef KJSTACK_FORMATS_INPUT_H
#define KJSTACK_FORMATS_INPUT_H

#include "formats/source.h"
#include "profile/profile.h"

#define INPUT_MAX_DEPTH 65536
/* Up to here, a double counts exactly. */
#define INPUT_MAX_COUNT 9007199254740992.0

/* "-" is standard input. */
struct profile *input_read(const char *path, GError **error);
struct profile *input_parse(const void *data, size_t size, GError **error);
/*
 * The time that a file covers, in microseconds since the epoch, from its headers
 * alone. False if they do not say, or if reading them would use the file up.
 */
bool input_span(const char *path, int64_t *start_us, int64_t *end_us);

#endif
