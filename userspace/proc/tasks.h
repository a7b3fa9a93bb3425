/* SPDX-License-Identifier: GPL-2.0 */
/* A process's threads, as the kernel sees them. */
#ifndef KJSTACK_PROC_TASKS_H
#define KJSTACK_PROC_TASKS_H

#include "proc/process.h"

#define COMM_BYTES 16

struct task_status {
	pid_t tid;
	uint32_t own_tid; /* in its own pid namespace */
	char state;	  /* 'R', 'S', 'D', 'T' and so on */
	uint64_t switches;
	char comm[COMM_BYTES]; /* any bytes, up to a NUL */
};

static inline char *comm_to_utf8(const char comm[COMM_BYTES])
{
	return g_utf8_make_valid(comm, (gssize)strnlen(comm, COMM_BYTES));
}

/* The pid_t of each thread. The caller frees the array. */
GArray *tasks_list(struct process *process);
/* How many there are, at the cost of one system call. */
unsigned int tasks_count(struct process *process);
/* Is it certain that each one's own_tid is its tid? */
bool tasks_have_our_ids(struct process *process);

/* The pid_t of each child of any of its threads. The caller frees the array. */
GArray *tasks_children(struct process *process);

bool task_exists(struct process *process, pid_t tid);
/* A descriptor of one of its files in /proc; or -1. */
int task_open(struct process *process, pid_t tid, const char *name);
/* The text of one that read_proc_record() suits; or NULL. */
GString *task_file(struct process *process, pid_t tid, const char *name);
bool task_status(struct process *process, pid_t tid,
		 struct task_status *status);
/* The user sp and pc of a thread that is not runnable. */
bool task_position(struct process *process, pid_t tid, uint64_t *sp,
		   uint64_t *pc);

#endif
