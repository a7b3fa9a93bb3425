/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stream that writes all but the tail of a large file with O_DIRECT. For a file
 * that will be synced anyway, the page cache only costs a copy and evicts the
 * host's own data.
 */
#ifndef KJSTACK_FORMATS_DIRECT_H
#define KJSTACK_FORMATS_DIRECT_H

#include <stdio.h>

#define DIRECT_BUFFER_BYTES (1 << 20)

/* As fdopen(@fd, "w"), for a new regular file; but the stream has no fileno(). */
FILE *direct_fdopen(int fd);

#endif
