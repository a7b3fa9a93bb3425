/* SPDX-License-Identifier: GPL-2.0 */
/* Where each Java frame of a thread that stands still lies in its stack. */
#ifndef KJSTACK_INSPECT_PLACES_H
#define KJSTACK_INSPECT_PLACES_H

#include "target/local_walk.h"

/* An interpreted frame has fp; a compiled one, sp. 0 is for not known. */
struct place {
	uint64_t fp;
	uint64_t locals;       /* local 0; the others lie below */
	uint64_t monitors;     /* the newest; operands lie below */
	uint64_t operands_end; /* the newest that is not a callee's argument */
	bool has_bci;	       /* its bci is that of a call in progress */

	uint64_t sp;
	uint64_t fp_register; /* which it may use as any other */
};

/* One for each frame; to be freed. Reads no locals and no operands. */
struct place *places_find(struct jvm *jvm, const struct jstack_thread *thread,
			  const struct local_stack *stack);

#endif
