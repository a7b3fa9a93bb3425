/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the module's stream, and takes each sample through: learn, name, count. */
#ifndef KJSTACK_RECORD_DRAIN_H
#define KJSTACK_RECORD_DRAIN_H

#include "record/process_set.h"

struct drain {
	struct process_set *processes;
	uint64_t sample_period; /* the module's, which may be part of an event's */
	GArray *sampled_time; /* uint64_t not yet counted: for each CPU, and each kind */
	struct sampled_process
		*last;	      /* of the last sample in this read, or NULL */
	GHashTable *new_pids; /* sampled in this read, and no target yet */
};

void drain_init(struct drain *drain, struct process_set *processes,
		uint64_t sample_period);
/* Reads once, and catches up with every process. Returns whether more waits. */
bool drain_once(struct drain *drain);
/* Returns a real time, in microseconds, before which no sample is left unread. */
int64_t drain_all(struct drain *drain);

#endif
