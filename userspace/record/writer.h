/* SPDX-License-Identifier: GPL-2.0 */
/* Writes profiles on another thread, so that a slow disk does not stop a recording. */
#ifndef KJSTACK_RECORD_WRITER_H
#define KJSTACK_RECORD_WRITER_H

#include "formats/output.h"

struct writer {
	struct output *output; /* or NULL */
	struct profile *profile;
	GThread *thread;
	int is_busy; /* atomic */
	bool flush_has_failed;
	/* No stacks; for each event, the quality of the open file's finished chunks. */
	struct profile *earlier;
	struct quality total; /* of its files; read it after writer_wait() */
};

/*
 * Adds the new samples of @open, which is still recorded, to a file that can grow.
 * Returns true when @open has grown enough to go to writer_end_chunk().
 */
bool writer_flush(struct writer *writer, struct profile *open);

/*
 * Both take over @profile. A failure, such as a full disk, is told and survived.
 * The second logs the file's quality.
 */
void writer_end_chunk(struct writer *writer, struct profile *profile);
void writer_end_file(struct writer *writer, struct profile *profile);
void writer_wait(struct writer *writer);

/* Ends the file on this thread. The quality of @last is then that of the whole file. */
bool writer_finish(struct writer *writer, struct profile *last, GError **error);

#endif
