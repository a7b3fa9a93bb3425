/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One step for each kind of frame; state.h says what a step does. Of the files
 * named here, each calls only those before it.
 */
#ifndef JSTACK_UNWIND_STEPS_H
#define JSTACK_UNWIND_STEPS_H

#include "blob.h"

/* run.c */
/* Needs room for a frame, and may take none. */
void walk_run(struct walk *w);

/* anchor.c */
u64 walk_java_thread(struct walk *w);
/* The last Java frame, if Java has called out from at or above @sp. */
bool walk_find_anchor(struct walk *w, u64 sp, struct walk_cursor *frame);
/* The JavaCallWrapper of the entry frame @frame, or 0 if it is none. */
u64 walk_call_wrapper(struct walk *w, const struct walk_cursor *frame);

/* interpreted.c */
enum jstack_end walk_step_interpreted(struct walk *w);
enum jstack_end walk_step_bare_interpreter(struct walk *w);
enum jstack_end walk_step_method_entry(struct walk *w,
				       const struct walk_site *site);
/* Emits the frame at the cursor, which has called Java, and stays there. */
bool walk_emit_interpreted(struct walk *w);
/* Is @frame a sound interpreted frame, with nothing between it and its sp? */
bool walk_interpreted_fits(struct walk *w, const struct walk_cursor *frame);

/* verify_caller.c */
enum walk_verdict {
	CALLER_REFUTED,	  /* it is no return address */
	CALLER_DOUBTFUL,  /* it called another method, unless patched since */
	CALLER_PLAUSIBLE, /* it called something */
	CALLER_ADJOINS,	  /* its own frame says that it ends at this sp */
	CALLER_DIRECT,	  /* it called the callee by its address */
};

/* The callee's code lies in [@start, @end). */
enum walk_verdict walk_verify_caller(struct walk *w,
				     const struct walk_cursor *caller,
				     u64 start, u64 end);

/* entry.c */
enum jstack_end walk_step_entry(struct walk *w);
/* Is the cursor on the entry frame below a thread's first Java frame? */
bool walk_is_root(struct walk *w);

/* compiled.c */
enum jstack_end walk_step_java_call(struct walk *w,
				    const struct walk_site *site);
enum jstack_end walk_step_compiled(struct walk *w,
				   const struct walk_site *cached);
enum jstack_end walk_step_deoptimized(struct walk *w);

/* chunk.c: emits a StackChunk's frames. It moves the cursor and the stack window. */
bool walk_emit_chunk(struct walk *w, u64 chunk);

/* continuation.c */
/* Emits what is frozen of the continuation that holds @sp, or a gap; if there is room. */
bool walk_emit_frozen(struct walk *w, u64 sp);
enum jstack_end walk_step_thaw_barrier(struct walk *w);
enum jstack_end walk_step_thaw_stub(struct walk *w);

/* deopt.c */
/* Does nothing and returns false unless frames are being replaced right now. */
bool walk_step_replaced(struct walk *w, enum jstack_end *end);

/* stub.c */
enum jstack_end walk_step_stub(struct walk *w, const struct walk_site *site);

/* native.c */
enum jstack_end walk_step_native(struct walk *w, const struct walk_site *site);
enum jstack_end walk_step_bare_native(struct walk *w);
enum jstack_end walk_step_signal(struct walk *w);

/* frame_pointers.c: a whole walk, for a process that has no map. */
enum jstack_end walk_frame_pointers(struct walk *w);

#endif
