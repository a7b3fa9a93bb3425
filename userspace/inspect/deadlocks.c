// SPDX-License-Identifier: GPL-2.0
/* Finds the cycles in the graph of who waits for whom. */
#include "inspect/deadlocks.h"

/*
 * Waits are read one by one as the JVM runs, so busy locks can look like a
 * ring. A true one is still there at every later look.
 */
#define LOOKS 4
#define LOOK_INTERVAL_US 5000

struct node {
	struct waiter waiter;
	const struct node
		*reached_from; /* the start of the search that came here */
};

static void free_ring(void *ring)
{
	g_array_unref(ring);
}

static bool lasts(struct waits *waits, const GArray *ring)
{
	for (size_t i = 0; i < ring->len; i++) {
		const struct waiter *waiter =
			&g_array_index(ring, struct waiter, i);
		struct wait now = wait_of(waits, waiter->java_thread);

		if (now.owner != waiter->wait.owner ||
		    now.monitor != waiter->wait.monitor)
			return false;
	}
	return true;
}

static struct node *owner_of(GHashTable *nodes, const struct node *node)
{
	return g_hash_table_lookup(nodes, &node->waiter.wait.owner);
}

/* Each thread waits for at most one other, so a search is a single path. */
static void search(GHashTable *nodes, struct node *start, GPtrArray *rings)
{
	struct node *node = start;
	const struct node *first;
	GArray *ring;

	for (; node && !node->reached_from; node = owner_of(nodes, node))
		node->reached_from = start;
	/* A thread that has just got a monitor seems to wait for itself. */
	if (!node || node->reached_from != start ||
	    owner_of(nodes, node) == node)
		return;

	ring = g_array_new(false, false, sizeof(struct waiter));
	first = node;
	do {
		g_array_append_val(ring, node->waiter);
		node = owner_of(nodes, node);
	} while (node != first);
	g_ptr_array_add(rings, ring);
}

GPtrArray *deadlocks_find(struct waits *waits, const GArray *threads)
{
	g_autoptr(GHashTable) nodes =
		g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autofree struct node *all = g_new0(struct node, threads->len);
	GPtrArray *rings = g_ptr_array_new_with_free_func(free_ring);

	for (size_t i = 0; i < threads->len; i++) {
		struct waiter *waiter = &all[i].waiter;

		waiter->java_thread =
			g_array_index(threads, struct jstack_thread, i)
				.java_thread;
		waiter->wait = wait_of(waits, waiter->java_thread);
		if (waiter->wait.owner)
			g_hash_table_insert(nodes, &waiter->java_thread,
					    &all[i]);
	}
	for (size_t i = 0; i < threads->len; i++)
		if (!all[i].reached_from)
			search(nodes, &all[i], rings);

	for (int look = 1; look < LOOKS && rings->len; look++) {
		g_usleep(LOOK_INTERVAL_US);
		for (size_t i = rings->len; i--;)
			if (!lasts(waits, rings->pdata[i]))
				g_ptr_array_remove_index(rings, i);
	}
	return rings;
}
