/* SPDX-License-Identifier: GPL-2.0 */
/* The wall clock of the virtual threads of one process that are not mounted. */
#ifndef KJSTACK_RECORD_VIRTUAL_WALL_H
#define KJSTACK_RECORD_VIRTUAL_WALL_H

#include "record/sampled_process.h"

struct virtual_wall;

/* Without --virtual it samples nothing. */
struct virtual_wall *virtual_wall_new(struct sampled_process *sampled);
/* Says how they were sampled, or that they were not. */
void virtual_wall_free(struct virtual_wall *wall);

/* Counts @ticks, from as many threads as can be walked in about @cpu_us. */
void virtual_wall_tick(struct virtual_wall *wall, uint64_t ticks,
		       int64_t cpu_us);

#endif
