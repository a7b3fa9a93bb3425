// SPDX-License-Identifier: GPL-2.0
/* Finds the cycles in the graph of who waits for whom. */
#include "inspect/deadlocks.h"

#include "hotspot/threads.h"

/*
 * Waits are read one by one as the JVM runs, so busy locks can look like a
 * ring. A true one is still there at every later look.
 */
#define LOOKS 4
#define LOOK_INTERVAL_US 5000

struct node {
	struct waiter waiter; /* starts with the key */
	const struct node
		*reached_from; /* the start of the search that came here */
};

static void free_ring(void *ring)
{
	g_array_unref(ring);
}

struct wait waiter_wait(const struct wait_graph *graph,
			const struct waiter *waiter)
{
	struct waits *waits = graph->waits;
	struct virtual_thread *thread =
		virtual_threads_find(graph->virtual, waiter->id);
	struct virtual_state state;

	if (!thread)
		return wait_of(waits, waiter->java_thread, NULL);
	state = virtual_state_read(graph->virtual, thread, graph->patience_us);
	return state.carrier ? wait_of(waits, state.carrier, NULL) :
			       wait_of_virtual(waits, &state);
}

static uint64_t owner_key(const struct wait *wait)
{
	return wait->owner_id ?: wait->owner;
}

static bool lasts(const struct wait_graph *graph, const GArray *ring)
{
	for (size_t i = 0; i < ring->len; i++) {
		const struct waiter *waiter =
			&g_array_index(ring, struct waiter, i);
		struct wait now = waiter_wait(graph, waiter);

		if (owner_key(&now) != owner_key(&waiter->wait) ||
		    now.monitor != waiter->wait.monitor)
			return false;
	}
	return true;
}

static struct node *owner_of(GHashTable *nodes, const struct node *node)
{
	return g_hash_table_lookup(
		nodes, &(uint64_t){ owner_key(&node->waiter.wait) });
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

/* Only a thread that waits for another can be in a ring. */
static void add_node(const struct wait_graph *graph, GHashTable *nodes,
		     GPtrArray *all, uint64_t java_thread, uint64_t id,
		     const struct heap_look *look)
{
	struct node node = { { id ?: java_thread, java_thread, id } };

	if (g_hash_table_contains(nodes, &node))
		return;
	node.waiter.wait = id ? waiter_wait(graph, &node.waiter) :
				wait_of(graph->waits, java_thread, look);
	if (!owner_key(&node.waiter.wait))
		return;
	g_ptr_array_add(all, g_memdup2(&node, sizeof(node)));
	g_hash_table_add(nodes, all->pdata[all->len - 1]);
}

GPtrArray *deadlocks_find(const struct wait_graph *graph)
{
	g_autoptr(GHashTable) nodes =
		g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
	GPtrArray *rings = g_ptr_array_new_with_free_func(free_ring);
	const GPtrArray *virtual = graph->virtual->all;
	struct jvm *jvm = graph->virtual->jvm;
	struct heap_look first_look = { 0 };

	for (size_t i = 0; i < graph->threads->len; i++) {
		uint64_t thread =
			g_array_index(graph->threads, struct jstack_thread, i)
				.java_thread;

		heap_look_renew(jvm, &first_look, &(int64_t){ 0 });
		add_node(graph, nodes, all, thread,
			 jvm_thread_id(jvm, jvm_thread_mounted(jvm, thread)),
			 &first_look);
	}
	for (size_t i = 0; i < virtual->len; i++)
		add_node(graph, nodes, all, 0,
			 ((struct virtual_thread *)virtual->pdata[i])->id,
			 NULL);
	for (size_t i = 0; i < all->len; i++)
		if (!((struct node *)all->pdata[i])->reached_from)
			search(nodes, all->pdata[i], rings);

	for (int look = 1; look < LOOKS && rings->len; look++) {
		g_usleep(LOOK_INTERVAL_US);
		for (size_t i = rings->len; i--;)
			if (!lasts(graph, rings->pdata[i]))
				g_ptr_array_remove_index(rings, i);
	}
	return rings;
}
