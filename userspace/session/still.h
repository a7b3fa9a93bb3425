/* SPDX-License-Identifier: GPL-2.0 */
/* Walks a thread that is off the CPU, from outside and without waking it. */
#ifndef KJSTACK_SESSION_STILL_H
#define KJSTACK_SESSION_STILL_H

#include "session/local_walk.h"
#include "session/target.h"

enum stillness {
	THREAD_STILL,
	THREAD_MOVED, /* during each of a few walks; the stack is the last's */
	THREAD_RUNNING, /* or gone; there is no stack */
};

struct still_thread {
	pid_t tid;
	const struct jstack_thread *java; /* or NULL */
	uint64_t switches;	  /* out: stays the same until it has run */
	struct local_stack stack; /* out */
};

/* Without @target there is only sp and pc to start from, and more gaps. */
enum stillness still_walk(struct local_walk *walk, struct process *process,
			  struct target *target, struct still_thread *thread);

#endif
