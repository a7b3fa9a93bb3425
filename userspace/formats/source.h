/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of a stored file, gzipped or not, read as far as they are asked for. */
#ifndef KJSTACK_FORMATS_SOURCE_H
#define KJSTACK_FORMATS_SOURCE_H

#include <stdint.h>

#include "util/error.h"

/* A file may hold this much, once uncompressed. */
#define SOURCE_MAX_GIB 2
#define SOURCE_MAX_BYTES ((size_t)SOURCE_MAX_GIB << 30)

struct source;

/* Borrows @path; "-" is standard input. */
struct source *source_open(const char *path, GError **error);
/* What messages call @path, or an open source. */
const char *source_name_of(const char *path);
const char *source_name(const struct source *source);
/* Borrows @data. */
struct source *source_of_memory(const void *data, size_t size);
/* The UTF-8 of @text, which starts with a byte-order mark. Borrows it. */
struct source *source_of_utf16(struct source *text, GError **error);
void source_close(struct source *source);

/*
 * Points *@data at the next @size bytes, until the next call, and returns how
 * many there are: fewer at the end of the file, or after a failure.
 */
size_t source_peek(struct source *source, size_t size, const uint8_t **data);
/* Bytes that have not been peeked at are not read, unless they are gzipped. */
void source_skip(struct source *source, size_t size);
uint64_t source_offset(const struct source *source);
/* A regular file that has been read to its end can be read again. */
bool source_can_rewind(const struct source *source);
void source_rewind(struct source *source);

/* Fails, with the cause, if a peek fell short before the end of the file. */
bool source_check(const struct source *source, GError **error);
/* Was that cause one of our limits, rather than damage? */
bool source_is_past_limit(const struct source *source);

/*
 * The most that one peek, one table or one profile may take. GLib aborts when
 * memory runs out, so under ulimit -v or -d this is a part of that limit.
 */
size_t source_memory_limit(void);
bool source_out_of_memory(GError **error);

typedef struct source source_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(source_t, source_close)

#endif
