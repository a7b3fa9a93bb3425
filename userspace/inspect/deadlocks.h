/* SPDX-License-Identifier: GPL-2.0 */
/* Rings of threads in which each waits for what the next one owns. */
#ifndef KJSTACK_INSPECT_DEADLOCKS_H
#define KJSTACK_INSPECT_DEADLOCKS_H

#include "hotspot/waits.h"

struct waiter {
	uint64_t key; /* the id of a virtual thread; else its JavaThread */
	uint64_t java_thread; /* its own, its carrier or 0 */
	uint64_t id;	      /* of a virtual thread; else 0 */
	struct wait wait;
};

struct wait_graph {
	struct waits *waits;
	const GArray *threads; /* from jvm_threads() */
	const struct virtual_threads *virtual;
	int64_t *patience_us; /* as for heap_await_collection() */
};

/* A GArray of struct waiter for each ring, in its order. */
GPtrArray *deadlocks_find(const struct wait_graph *graph);

/* What it waits for now. */
struct wait waiter_wait(const struct wait_graph *graph,
			const struct waiter *waiter);

#endif
