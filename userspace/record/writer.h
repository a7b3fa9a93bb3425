/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a finished profile on another thread, so that recording goes on. */
#ifndef KJSTACK_RECORD_WRITER_H
#define KJSTACK_RECORD_WRITER_H

#include "formats/output.h"

struct writer {
	struct output *output;
	struct profile *profile;
	GThread *thread;
	struct quality total; /* of its profiles; read it after writer_wait() */
};

/*
 * Takes over @profile, and logs its quality. A failure, such as a full disk, is
 * told and survived.
 */
void writer_start(struct writer *writer, struct profile *profile);
void writer_wait(struct writer *writer);

#endif
