/* SPDX-License-Identifier: GPL-2.0 */
/* The java.util.concurrent locks that threads own, found by a search of the heap. */
#ifndef KJSTACK_HOTSPOT_SYNCHRONIZERS_H
#define KJSTACK_HOTSPOT_SYNCHRONIZERS_H

#include "hotspot/virtual_state.h"

struct synchronizer {
	uint64_t object;
	const char *class;
};

struct synchronizers;

/* @threads are from jvm_threads(); @patience_us, as for heap_await_collection(). */
struct synchronizers *
synchronizers_search(const GArray *threads,
		     const struct virtual_threads *virtual,
		     int64_t *patience_us);
void synchronizers_free(struct synchronizers *found);

/* Did the search reach every live object? */
bool synchronizers_are_all(const struct synchronizers *found);
/* Is the thread as it was when the search began? */
bool synchronizers_saw(const struct synchronizers *found,
		       const struct virtual_thread *thread,
		       const struct virtual_state *state);

/*
 * The struct synchronizer that the thread with @id owns; unref the array. Unless
 * it has not run since the search (@is_fresh), only those that can be confirmed.
 */
GArray *synchronizers_owned(const struct synchronizers *found, uint64_t id,
			    bool is_fresh);

#endif
