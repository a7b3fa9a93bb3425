/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the module's unwinder in the reader, on a thread that is not running. */
#ifndef KJSTACK_TARGET_LOCAL_WALK_H
#define KJSTACK_TARGET_LOCAL_WALK_H

#include "module/unwind/walk.h"
#include "target/description.h"

struct local_walk;

/* Innermost first. It lasts until the next walk. */
struct local_stack {
	const struct jstack_frame *frames;
	const struct walk_cursor *cursors; /* as in struct walk_request */
	uint32_t nr_frames;
	enum jstack_end end;
};

/* Borrows @description, and follows its changes. */
struct local_walk *local_walk_new(struct description *description,
				  uint32_t max_depth);
void local_walk_free(struct local_walk *walk);

/* @thread may be NULL. At least sp and pc must be known. */
struct local_stack local_walk_from(struct local_walk *walk,
				   const struct walk_regs *regs,
				   const struct jstack_thread *thread);
/*
 * The same, but it reuses the pages that walks have read since the last
 * local_walk_forget(). They are true of a thread that has not run since before
 * that, as the JVM frees no code or method that is on a stack.
 */
struct local_stack local_walk_on_kept_pages(struct local_walk *walk,
					    const struct walk_regs *regs,
					    const struct jstack_thread *thread);
void local_walk_forget(struct local_walk *walk);
/* Only the frames from the thread's last Java frame outwards; maybe none. */
struct local_stack local_walk_from_anchor(struct local_walk *walk,
					  const struct jstack_thread *thread);
/*
 * The frames of a Continuation that is not mounted, down to Continuation.enter;
 * none before its start or after its end. The caller sees to it that the object
 * has neither moved nor been mounted meanwhile.
 */
struct local_stack local_walk_from_continuation(struct local_walk *walk,
						uint64_t continuation);

#endif
