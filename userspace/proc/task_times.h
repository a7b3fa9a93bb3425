/* SPDX-License-Identifier: GPL-2.0 */
/* How long a thread has lived, and how much of that on a CPU. */
#ifndef KJSTACK_PROC_TASK_TIMES_H
#define KJSTACK_PROC_TASK_TIMES_H

#include "proc/process.h"

struct task_times {
	double cpu_s;
	double elapsed_s; /* to a hundredth */
	int nice;
};

bool task_times(struct process *process, pid_t tid, struct task_times *times);

#endif
