/* SPDX-License-Identifier: GPL-2.0 */
/* How long a thread has lived, and how long and how often it has been on a CPU. */
#ifndef KJSTACK_PROC_TASK_TIMES_H
#define KJSTACK_PROC_TASK_TIMES_H

#include "proc/tasks.h"

/* All 0 if the thread has ended, or the kernel lacks CONFIG_SCHED_INFO. */
struct task_runs {
	uint64_t cpu_ns;
	uint64_t count; /* goes up as it is given a CPU */
};

/* A descriptor to close, or -1. Opening costs five times as much as reading. */
int task_runs_open(struct process *process, pid_t tid);
struct task_runs task_runs_read(int fd);
/* Is it certain that the thread has not been given a CPU since @before? */
bool task_runs_are_still(int fd, struct task_runs before);

struct task_stat {
	char comm[COMM_BYTES]; /* these two as in task_status */
	char state;
	int nice;
	double cpu_s;
	double start_s; /* on CLOCK_BOOTTIME, to a hundredth */
};

/* @runs, if known, make the CPU time exact. */
bool task_stat(struct process *process, pid_t tid, struct task_runs runs,
	       struct task_stat *stat);
double task_elapsed_s(const struct task_stat *stat);

#endif
