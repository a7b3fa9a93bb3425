/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A file that grows while it is recorded is a row of chunks, each of one profile.
 * The last is extended: first bytes are added, then its header takes them in.
 */
#ifndef KJSTACK_FORMATS_CHUNK_H
#define KJSTACK_FORMATS_CHUNK_H

#include <stdint.h>

#include "formats/file.h"

struct chunk {
	GByteArray *header;
	GByteArray *body; /* what follows the header and is not in the file yet */
	size_t size;	  /* of all of it, in the file or not */
	unsigned int number; /* of chunks before it in this run, in any file */
	int64_t run_start_ns;

	void *encoder; /* the format's; NULL until the chunk has begun */
	GDestroyNotify free_encoder;

	off_t offset;	/* where it starts in the file */
	size_t written; /* what the file's copy of the header covers */
};

/*
 * Brings @file up to date, and gives it its name; or leaves it as it was, for
 * another try. A pipe cannot take a new header, so it gets nothing until the @end.
 */
bool chunk_write(struct chunk *chunk, struct file *file, bool end,
		 GError **error);
/* Drops what is not written, and makes @chunk the next one. */
void chunk_next(struct chunk *chunk);

#endif
