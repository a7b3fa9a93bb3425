/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Opening each thread's files in /proc is half of a dump's work. A second thread
 * does it a few batches ahead, while the first uses what is ready.
 */
#ifndef KJSTACK_PROC_LOOKAHEAD_H
#define KJSTACK_PROC_LOOKAHEAD_H

#include <stdbool.h>
#include <stddef.h>

/* Either thread may call these. An item may hold one descriptor. */
struct lookahead_job {
	size_t count;
	size_t item_size;
	void (*fill)(const void *data, size_t index, void *item);
	void (*clear)(void *item);
	const void *data;
};

struct lookahead;

struct lookahead *lookahead_new(struct lookahead_job job);
void lookahead_free(struct lookahead *ahead);

/* The item lasts until the next call, whose @index must be no lower. */
void *lookahead_get(struct lookahead *ahead, size_t index);
/* All of a batch's items have been filled by the time that one is given. */
bool lookahead_begins_batch(const struct lookahead *ahead, size_t index);

#endif
