/* SPDX-License-Identifier: GPL-2.0 */
/* One thread under ptrace. Its process's other threads run on. */
#ifndef STEP_TRACEE_H
#define STEP_TRACEE_H

#include "module/unwind/walk.h"
#include "proc/process.h"

/* All x86-64 CPUs have so many breakpoints, as do Arm's own cores and QEMU. */
#define MAX_STOPS 4

struct stops {
	unsigned int count;
	uint64_t pcs[MAX_STOPS];
};

struct tracee {
	struct process *process;
	pid_t tid;
	int signal; /* to be delivered when it goes on */
	struct walk_regs regs;
};

/* These give false once the thread has ended. Other errors end the program. */
bool tracee_attach(struct tracee *tracee, struct process *process, pid_t tid);
void tracee_detach(struct tracee *tracee);
/* @code is the first bytes of the instruction that it is at. */
bool tracee_step(struct tracee *tracee, uint32_t code);
/* Runs at full speed to one of @stops, or until a signal comes. */
bool tracee_run_to(struct tracee *tracee, const struct stops *stops);

/* Is @code aarch64's ldxr, or one of its kind? */
static inline bool tracee_is_exclusive(uint32_t code)
{
	return (code & 0x3fc00000) == 0x08400000 &&
	       (code & 0x80200000) != 0x00200000;
}

#endif
