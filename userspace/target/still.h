/* SPDX-License-Identifier: GPL-2.0 */
/* Walks a thread that is off the CPU, from outside and without waking it. */
#ifndef KJSTACK_TARGET_STILL_H
#define KJSTACK_TARGET_STILL_H

#include "target/local_walk.h"
#include "target/target.h"

enum stillness {
	THREAD_STILL,
	THREAD_MOVED, /* during each of a few walks; the stack is the last's */
	THREAD_RUNNING, /* or gone; there is no stack */
};

/* What tells whether a walk would be worth making again. */
struct still_stamp {
	uint64_t switches;   /* stays the same until the thread has run */
	uint32_t generation; /* of the description */
	enum jstack_end end;
};

struct still_thread {
	pid_t tid;
	const struct jstack_thread *java; /* or NULL */
	struct still_stamp stamp;	  /* out */
	struct local_stack stack;	  /* out */
};

/*
 * Adds to @description the rules of the stubs that it meets. Without @target
 * there is only sp and pc to start from, and more gaps.
 */
enum stillness still_walk(struct local_walk *walk,
			  struct description *description,
			  struct target *target, struct still_thread *thread);
/* Is that walk as good as a new one, now that the thread has had @switches? */
bool still_holds(const struct still_stamp *stamp,
		 const struct description *description, uint64_t switches);

#endif
