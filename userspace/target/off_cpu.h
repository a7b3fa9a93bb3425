/* SPDX-License-Identifier: GPL-2.0 */
/* Walks a thread that is off the CPU, from outside and without waking it. */
#ifndef KJSTACK_TARGET_OFF_CPU_H
#define KJSTACK_TARGET_OFF_CPU_H

#include "target/local_walk.h"
#include "target/target.h"

enum off_cpu_result {
	THREAD_OFF_CPU,
	THREAD_MOVED, /* during each of a few walks; the stack is the last's */
	THREAD_RUNNING, /* or gone; there is no stack */
};

/* What tells whether a walk would be worth making again. */
struct off_cpu_stamp {
	uint64_t switches;   /* stays the same until the thread has run */
	uint32_t generation; /* of the description */
	enum jstack_end end;
};

struct off_cpu_thread {
	pid_t tid;
	const struct jstack_thread *java; /* or NULL */
	/* Its switches before the last local_walk_forget(), or NULL: it saves reads. */
	const uint64_t *earlier_switches;
	struct off_cpu_stamp stamp; /* out */
	struct local_stack stack;   /* out */
};

/*
 * Adds to @description the rules of the stubs that it meets. Without @target
 * there is only sp and pc to start from, and more gaps.
 */
enum off_cpu_result off_cpu_walk(struct local_walk *walk,
				 struct description *description,
				 struct target *target,
				 struct off_cpu_thread *thread);

struct off_cpu_position {
	struct walk_regs regs;
	uint64_t switches; /* only with a target */
};

/* Its two halves, for a caller with its own way to tell that the thread has not run. */
bool off_cpu_find(struct process *process, struct target *target, pid_t tid,
		  struct off_cpu_position *position);
/* As local_walk_on_kept_pages(). */
struct local_stack off_cpu_walk_from(struct local_walk *walk,
				     struct description *description,
				     const struct walk_regs *regs,
				     const struct jstack_thread *java);

/* Is that walk as good as a new one, now that the thread has had @switches? */
static inline bool off_cpu_walk_holds(const struct off_cpu_stamp *stamp,
				      const struct description *description,
				      uint64_t switches)
{
	/* One that broke may do better with what has been learnt since. */
	return stamp->switches == switches &&
	       (stamp->end <= JSTACK_END_TRUNCATED ||
		stamp->generation == description->generation);
}

#endif
