/* SPDX-License-Identifier: GPL-2.0 */
/* Rings of threads in which each waits for what the next one owns. */
#ifndef KJSTACK_INSPECT_DEADLOCKS_H
#define KJSTACK_INSPECT_DEADLOCKS_H

#include "hotspot/waits.h"

struct waiter {
	uint64_t java_thread;
	struct wait wait;
};

/* A GArray of struct waiter for each ring, in its order. */
GPtrArray *deadlocks_find(struct waits *waits, const GArray *threads);

#endif
