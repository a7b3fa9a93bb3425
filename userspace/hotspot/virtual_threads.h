/* SPDX-License-Identifier: GPL-2.0 */
/* Lists a JVM's virtual threads, and finds each again after a collection. */
#ifndef KJSTACK_HOTSPOT_VIRTUAL_THREADS_H
#define KJSTACK_HOTSPOT_VIRTUAL_THREADS_H

#include "hotspot/heap.h"

struct virtual_thread {
	uint64_t id; /* Thread.threadId(); first, as it is a key */

	/* For virtual_thread_object(). */
	uint64_t last_object;
	struct collections last_collections;
	uint32_t hash;
	const struct thread_set *set;
};

struct virtual_threads {
	struct jvm *jvm;
	GPtrArray *all;	 /* struct virtual_thread, by id */
	bool is_partial; /* collections got in the way, or a limit did */
	bool has_untracked; /* -Djdk.trackAllThreads=false hides those of no executor */

	GHashTable *by_id;
	GPtrArray *sets;
};

/* One of a power of two of parts, into which chance divides the threads. */
struct virtual_share {
	uint32_t part;
	uint32_t nr_parts;
};

#define ALL_VIRTUAL_THREADS ((struct virtual_share){ 0, 1 })

/* Is given each thread as soon as it is found. A later look would miss the youngest. */
struct virtual_visitor {
	void (*visit)(void *data, const struct virtual_threads *list,
		      struct virtual_thread *thread);
	void *data;
};

/*
 * Those that have started and not ended. @threads are from jvm_threads(). It waits
 * up to @patience_us in all for collections to end. @visitor may be NULL.
 */
struct virtual_threads *virtual_threads_list(
	struct jvm *jvm, const GArray *threads, struct virtual_share share,
	const struct virtual_visitor *visitor, int64_t patience_us);
void virtual_threads_free(struct virtual_threads *list);
/* Or NULL. */
struct virtual_thread *virtual_threads_find(const struct virtual_threads *list,
					    uint64_t id);

/* Its java.lang.VirtualThread, or 0 if it has ended. Forgets what was read. */
uint64_t virtual_thread_object(const struct virtual_threads *list,
			       struct virtual_thread *thread);

#endif
