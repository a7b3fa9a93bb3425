/* SPDX-License-Identifier: GPL-2.0 */
/* Reads stored profiles: any format, told apart by their content. */
#ifndef KJSTACK_FORMATS_INPUT_H
#define KJSTACK_FORMATS_INPUT_H

#include "profile/profile.h"
#include "util/error.h"

/* A file may hold this much, once uncompressed, and so may what is read from it. */
#define INPUT_MAX_GIB 2
#define INPUT_MAX_BYTES ((size_t)INPUT_MAX_GIB << 30)
#define INPUT_MAX_DEPTH 65536
/* Up to here, a double counts exactly. */
#define INPUT_MAX_COUNT 9007199254740992.0

/* "-" is standard input. */
struct profile *input_read(const char *path, GError **error);
struct profile *input_parse(const void *data, size_t size, GError **error);

#endif
