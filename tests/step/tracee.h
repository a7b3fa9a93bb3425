/* SPDX-License-Identifier: GPL-2.0 */
/* One thread under ptrace. Its process's other threads run on. */
#ifndef STEP_TRACEE_H
#define STEP_TRACEE_H

#include "describe/process.h"
#include "module/unwind/walk.h"

struct tracee {
	struct process *process;
	pid_t tid;
	int signal; /* to be delivered when it goes on */
	struct walk_regs regs;
};

/* These give false once the thread has ended. Other errors end the program. */
bool tracee_attach(struct tracee *tracee, struct process *process, pid_t tid);
void tracee_detach(struct tracee *tracee);
bool tracee_step(struct tracee *tracee);
/* Runs at full speed to either address, or to a signal's handler. */
bool tracee_run_to(struct tracee *tracee, uint64_t first, uint64_t second);

#endif
