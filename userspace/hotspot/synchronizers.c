// SPDX-License-Identifier: GPL-2.0
/*
 * A lock knows its owner, but a thread does not know its locks. HotSpot walks the
 * whole heap for them, at a safepoint. We search outwards from the threads and
 * the classes, until a limit or a collection ends that.
 */
#include "hotspot/synchronizers.h"

#include "hotspot/heap_search.h"
#include "hotspot/threads.h"

#define MAX_OBJECTS 2000000
/* So many are visited between two looks at the collector. */
#define BATCH 1024

struct synchronizers {
	struct jvm *jvm;
	GHashTable *
		by_owner; /* a GArray of struct synchronizer, by its thread's id */
	GHashTable *fingerprints; /* of each virtual thread's state, by its id */
	struct collections collections;
	bool are_all;
};

struct finding {
	uint64_t owner;
	struct synchronizer synchronizer;
};

static uint64_t owner_of(struct jvm *jvm, uint64_t object)
{
	return jvm_thread_id(
		jvm,
		heap_follow(
			jvm, object,
			"java/util/concurrent/locks/AbstractOwnableSynchronizer",
			"exclusiveOwnerThread"));
}

static void keep(struct synchronizers *found, const struct finding *finding)
{
	void *key = GSIZE_TO_POINTER(finding->owner);
	GArray *owned = g_hash_table_lookup(found->by_owner, key);

	if (!owned) {
		owned = g_array_new(false, false, sizeof(struct synchronizer));
		g_hash_table_insert(found->by_owner, key, owned);
	}
	g_array_append_val(owned, finding->synchronizer);
}

/* Returns whether there is more to search. */
static bool search_batch(struct synchronizers *found,
			 struct heap_search *search)
{
	struct finding findings[BATCH];
	uint64_t object = 0;
	size_t count = 0;

	for (int i = 0; i < BATCH && (object = heap_search_next(search)); i++) {
		uint64_t owner = owner_of(found->jvm, object);
		g_autofree char *class =
			owner ? heap_class_name(found->jvm, object) : NULL;

		if (class && heap_is_left_behind(found->jvm, object))
			heap_search_add_local(search, object);
		else if (class)
			findings[count++] = (struct finding){
				owner, { object, g_intern_string(class) }
			};
	}
	if (!heap_unmoved_since(found->jvm, found->collections))
		return false;
	for (size_t i = 0; i < count; i++)
		keep(found, &findings[i]);
	found->are_all = !object && !heap_search_is_partial(search);
	return object;
}

static void free_owned(void *owned)
{
	g_array_unref(owned);
}

struct synchronizers *
synchronizers_search(const GArray *threads,
		     const struct virtual_threads *virtual,
		     int64_t *patience_us)
{
	struct synchronizers *found = g_new(struct synchronizers, 1);
	struct jvm *jvm = virtual->jvm;
	struct heap_search *search = heap_search_new(jvm, MAX_OBJECTS);

	*found = (struct synchronizers){
		jvm, g_hash_table_new_full(NULL, NULL, NULL, free_owned),
		g_hash_table_new(NULL, NULL)
	};
	for (size_t i = 0; i < virtual->all->len; i++) {
		struct virtual_thread *thread = virtual->all->pdata[i];
		struct virtual_state state =
			virtual_state_read(virtual, thread, patience_us);

		g_hash_table_insert(
			found->fingerprints, GSIZE_TO_POINTER(thread->id),
			GSIZE_TO_POINTER(virtual_fingerprint(jvm, &state)));
	}
	found->collections = heap_await_collection(jvm, patience_us);
	for (size_t i = 0; i < threads->len; i++) {
		const struct jstack_thread *thread =
			&g_array_index(threads, struct jstack_thread, i);

		heap_search_add(search,
				jvm_thread_object(jvm, thread->java_thread));
		heap_search_add_stack(search, thread);
	}
	heap_search_add_classes(search);
	while (search_batch(found, search))
		;
	heap_search_free(search);
	return found;
}

void synchronizers_free(struct synchronizers *found)
{
	g_hash_table_unref(found->fingerprints);
	g_hash_table_unref(found->by_owner);
	g_free(found);
}

bool synchronizers_are_all(const struct synchronizers *found)
{
	return found->are_all;
}

bool synchronizers_saw(const struct synchronizers *found,
		       const struct virtual_thread *thread,
		       const struct virtual_state *state)
{
	return g_hash_table_lookup(found->fingerprints,
				   GSIZE_TO_POINTER(thread->id)) ==
	       GSIZE_TO_POINTER(virtual_fingerprint(found->jvm, state));
}

GArray *synchronizers_owned(const struct synchronizers *found, uint64_t id,
			    bool is_fresh)
{
	const GArray *all =
		g_hash_table_lookup(found->by_owner, GSIZE_TO_POINTER(id));
	GArray *owned = g_array_new(false, false, sizeof(struct synchronizer));
	bool is_unmoved = all &&
			  heap_unmoved_since(found->jvm, found->collections);

	for (size_t i = 0; all && i < all->len; i++) {
		struct synchronizer one =
			g_array_index(all, struct synchronizer, i);

		if (is_unmoved ?
			    owner_of(found->jvm,
				     heap_resolve_local(found->jvm,
							one.object)) == id :
			    is_fresh)
			g_array_append_val(owned, one);
	}
	return owned;
}
