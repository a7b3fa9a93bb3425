/* SPDX-License-Identifier: GPL-2.0 */
/* Every thread's frames, as they are now, with no help from the process. */
#ifndef KJSTACK_TARGET_SNAPSHOT_H
#define KJSTACK_TARGET_SNAPSHOT_H

#include "target/sighting.h"

enum stack_source {
	STACK_NONE, /* it kept running, and no sample of it could be had */
	STACK_OFF_CPU,
	STACK_MOVED,   /* it ran during the walk, so frames may be wrong */
	STACK_SAMPLED, /* by the module; it has run on since */
};

struct thread_stack {
	pid_t tid;
	uint32_t own_tid;
	struct task_stat stat;
	struct rest_stamp stamp; /* from before the walk */
	bool is_as_sighted; /* else @stat is older, and @stamp has only switches */
	uint64_t java_thread; /* or 0 */
	enum stack_source source;
	enum jstack_end end;
	uint32_t nr_frames;
	struct jstack_frame *frames; /* innermost first */
	struct walk_cursor *cursors; /* as in local_stack; NULL if sampled */
};

/*
 * Returns struct thread_stack, by tid; unref the array to free it all. @target
 * may be NULL if there is no module; else its session must not have started.
 */
GArray *snapshot_take(struct description *description, struct target *target);

#endif
