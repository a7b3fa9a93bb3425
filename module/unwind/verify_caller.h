/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Dead stack slots are full of old return addresses, so a caller that no rule
 * gave is verified twice: here, and by the walk going on to an entry frame.
 */
#ifndef JSTACK_UNWIND_VERIFY_CALLER_H
#define JSTACK_UNWIND_VERIFY_CALLER_H

#include "state.h"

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

#endif
