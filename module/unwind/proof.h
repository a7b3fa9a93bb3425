/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Dead stack slots are full of old return addresses, so a guessed caller must
 * prove itself: here, and then by leading the walk on to an entry frame.
 */
#ifndef JSTACK_UNWIND_PROOF_H
#define JSTACK_UNWIND_PROOF_H

#include "state.h"

enum walk_proof {
	PROOF_REFUTED,	 /* it is no return address */
	PROOF_DOUBTFUL,	 /* it called another method, unless patched since */
	PROOF_PLAUSIBLE, /* it called something */
	PROOF_ADJOINS,	 /* its own frame says that it ends at this sp */
	PROOF_CALLED,	 /* it called the callee by its address */
};

/* The callee's code lies in [@start, @end). */
enum walk_proof walk_prove(struct walk *w, const struct walk_cursor *caller,
			   u64 start, u64 end);

#endif
