/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel says of a thread at one moment, and whether that is still true. */
#ifndef KJSTACK_TARGET_SIGHTING_H
#define KJSTACK_TARGET_SIGHTING_H

#include "proc/task_times.h"
#include "target/off_cpu.h"

struct observer {
	struct process *process;
	struct target *target; /* or NULL */
	bool has_our_ids;      /* tasks_have_our_ids() */
};

/* It changes when the thread runs: the module's count, or else the scheduler's. */
struct rest_stamp {
	uint64_t switches;
	struct task_runs runs;
};

struct sighting {
	pid_t tid;
	uint32_t own_tid; /* 0 if it has ended */
	struct task_stat stat;
	bool is_at_rest; /* and the kernel can tell for how long; then: */
	struct walk_regs regs;
	struct rest_stamp stamp;
	int runs_fd; /* or -1 */
};

/* It holds a descriptor until sighting_clear(). */
void sighting_take(const struct observer *observer, pid_t tid,
		   struct sighting *seen);
void sighting_clear(struct sighting *seen);

/* Is it certain that a thread seen at rest has not run? The module needs no @runs_fd. */
bool has_rested(const struct observer *observer, pid_t tid,
		const struct rest_stamp *since, int runs_fd);

#endif
