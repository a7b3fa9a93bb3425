/* SPDX-License-Identifier: GPL-2.0 */
/* What a Java frame holds, while its thread does not run: monitors and locals. */
#ifndef KJSTACK_HOTSPOT_FRAME_H
#define KJSTACK_HOTSPOT_FRAME_H

#include "hotspot/java.h"
#include "module/unwind/walk.h"

/* One frame of a walk. Its callees come before it in the same two arrays. */
struct java_frame {
	const struct jstack_frame *frame;
	const struct walk_cursor *at;
	size_t nr_callees;
	uint64_t java_thread;  /* 0 for a virtual thread that is not mounted */
	uint64_t continuation; /* of a virtual thread; else 0 */
};

struct variable {
	char *name;	  /* or NULL */
	char *descriptor; /* NULL if the type is not certain */
	uint64_t value;
	uint64_t object; /* what a reference leads to, or 0 */
};

/* The object that the reference at @addr in the frame leads to, or 0. */
uint64_t frame_object(struct jvm *jvm, const struct java_frame *frame,
		      uint64_t addr);

/*
 * The uint64_t objects that @scope of the frame has locked or is about to, newest
 * first, less any that cannot be found. Unref this array, and those below.
 */
GArray *frame_monitors(struct jvm *jvm, const struct java_frame *frame,
		       const struct java_scope *scope);
/* If not, frame_monitors() finds none for @scope in any thread. */
bool frame_may_lock(struct jvm *jvm, const struct java_scope *scope);

/* A struct variable for each local slot of an interpreted frame. */
GArray *frame_locals(struct jvm *jvm, const struct java_frame *frame,
		     const struct symbol *symbol);
/* Its uint64_t operands that are not a callee's arguments; NULL if not known. */
GArray *frame_operands(struct jvm *jvm, const struct java_frame *frame);

#endif
