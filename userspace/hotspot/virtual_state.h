/* SPDX-License-Identifier: GPL-2.0 */
/* What one virtual thread is doing. */
#ifndef KJSTACK_HOTSPOT_VIRTUAL_STATE_H
#define KJSTACK_HOTSPOT_VIRTUAL_STATE_H

#include "hotspot/virtual_threads.h"

struct virtual_state {
	uint64_t object; /* 0 if it has ended */
	uint64_t continuation;
	uint64_t carrier; /* a JavaThread; or 0 if it is not mounted */
	uint32_t status;  /* THREAD_* bits; a mounted one's are its carrier's */

	struct collections collections;
};

/* Forgets what was read. First waits for a collection, as heap_await_collection(). */
struct virtual_state virtual_state_read(const struct virtual_threads *list,
					struct virtual_thread *thread,
					int64_t *patience_us);
/* Of its innermost frozen frames, and where they are. */
uint64_t virtual_fingerprint(struct jvm *jvm,
			     const struct virtual_state *state);
/* Are its frames as they were then, and in the same place? That forgets too. */
bool virtual_state_holds(const struct virtual_threads *list,
			 struct virtual_thread *thread,
			 const struct virtual_state *then,
			 uint64_t fingerprint);

/* Of a java.lang.VirtualThread, or 0. */
uint64_t virtual_continuation(struct jvm *jvm, uint64_t object);
/* The JavaThread that it is mounted on, or 0. */
uint64_t virtual_carrier(struct jvm *jvm, uint64_t object);

#endif
