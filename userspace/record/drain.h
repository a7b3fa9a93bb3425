/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the module's stream, and takes each sample through: learn, name, count. */
#ifndef KJSTACK_RECORD_DRAIN_H
#define KJSTACK_RECORD_DRAIN_H

#include "record/process_set.h"

struct drain {
	struct process_set *processes;
	uint64_t sample_period; /* the module's; for wall clock, part of a tick */
	uint64_t undescribed_time; /* sampled, and not yet counted */
	GHashTable *new_pids;	   /* sampled in this read, and no target yet */
};

/* Reads once, and catches up with every process. Returns whether more waits. */
bool drain_once(struct drain *drain);
void drain_all(struct drain *drain);

#endif
