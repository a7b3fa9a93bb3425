// SPDX-License-Identifier: GPL-2.0
/*
 * HotSpot has no list of virtual threads. The JDK's library keeps each in a set
 * of its ThreadContainer, for Thread.dump_to_file (JDK 21+): the root's, that of
 * an executor in the registry, or that of a task scope which a thread has opened.
 *
 * Collections move all of these, so a set is known by the way to it, and a thread
 * by its set, its hash there and its id.
 */
#include "hotspot/virtual_threads.h"

#include "hotspot/hash_set.h"
#include "hotspot/metadata.h"
#include "hotspot/threads.h"

/* Of bins and members: enough for ten million threads. */
#define MAX_READS (1 << 25)
#define MAX_BOOT_CLASSES 65536
#define MAX_SCOPES 256 /* that one thread has open */
#define MAX_DEPTH 256  /* of scopes within the threads of scopes */
/* So many bins are read between two looks at the collector. */
#define BATCH 256
/* With a visitor, a batch ends once it has so many members. */
#define VISITED_BATCH 2
#define ATTEMPTS 4

#define CONTAINERS "jdk/internal/vm/ThreadContainers"

enum set_kind {
	SET_REGISTRY, /* of weak references to containers, not of threads */
	SET_ROOT,
	SET_REGISTERED,
	SET_SCOPES,
};

/* The way to a set, or to a few that are then read as one. */
struct thread_set {
	enum set_kind kind;
	uint32_t hash;		      /* in the registry */
	uint64_t java_thread;	      /* whose scopes they are; */
	struct virtual_thread *owner; /* or this one's */
	unsigned int depth;
};

struct lister {
	struct virtual_threads *list;
	struct virtual_share share;
	const struct virtual_visitor *visitor; /* or NULL */
	int64_t patience_us;
	int64_t reads_left;
};

/* The boot loader puts each new class first, so a search ends where the last began. */
static uint64_t find_containers(struct jvm *jvm)
{
	uint64_t object = jvm_word(jvm, well_known_klass_slot(jvm, "Object"));
	uint64_t first = jvm_member(jvm, klass_loader_data(jvm, object),
				    "ClassLoaderData::_klasses");
	uint64_t klass = first;

	for (int i = 0; !jvm->containers && klass &&
			klass != jvm->newest_boot_klass && i < MAX_BOOT_CLASSES;
	     i++) {
		if (vm_symbol_is(jvm, klass_symbol(jvm, klass), CONTAINERS))
			jvm->containers = klass;
		klass = jvm_member(jvm, klass, "Klass::_next_link");
	}
	jvm->newest_boot_klass = first;
	return jvm->containers;
}

static uint64_t containers_field(struct jvm *jvm, const char *name)
{
	return heap_static(jvm, jvm->containers, CONTAINERS, name);
}

static uint64_t registry(struct jvm *jvm)
{
	return heap_load(jvm, containers_field(jvm, "CONTAINER_REGISTRY"));
}

/* The address of the field that has the root's set; 0 if it only counts. */
static uint64_t root_field(struct jvm *jvm)
{
	uint64_t root = heap_load(jvm, containers_field(jvm, "ROOT_CONTAINER"));

	return heap_static(jvm, heap_klass(jvm, root),
			   CONTAINERS "$RootContainer$TrackingRootContainer",
			   "VTHREADS");
}

/* These are all the kinds of ThreadContainer, JDK 21 to 27. */
static uint64_t threads_of(struct jvm *jvm, uint64_t container)
{
	uint64_t flock = heap_follow(
		jvm, container,
		"jdk/internal/misc/ThreadFlock$ThreadContainerImpl", "flock");

	if (flock)
		return heap_follow(jvm, flock, "jdk/internal/misc/ThreadFlock",
				   "threads");
	return heap_follow(jvm, container, "java/util/concurrent/ThreadPerTaskExecutor", "threads") ?:
		       heap_follow(jvm, container,
				   "jdk/internal/vm/SharedThreadContainer",
				   "virtualThreads");
}

static void add_object(GArray *objects, uint64_t object)
{
	if (object)
		g_array_append_val(objects, object);
}

static void read_bin(struct jvm *jvm, uint64_t set, uint32_t hash,
		     GArray *members)
{
	hash_set_read(jvm, set, hash, hash_set_nr_bins(jvm, set), members);
}

static void add_registered(struct jvm *jvm, uint32_t hash, GArray *sets)
{
	g_autoptr(GArray) members =
		g_array_new(false, false, sizeof(struct set_member));

	read_bin(jvm, registry(jvm), hash, members);
	for (size_t i = 0; i < members->len; i++) {
		struct set_member weak =
			g_array_index(members, struct set_member, i);

		if (weak.hash == hash)
			add_object(sets,
				   threads_of(jvm,
					      heap_follow(
						      jvm, weak.object,
						      "java/lang/ref/Reference",
						      "referent")));
	}
}

static uint64_t innermost_scope(struct jvm *jvm, uint64_t thread)
{
	return heap_follow(jvm, thread, "java/lang/Thread",
			   "headStackableScopes");
}

static void add_scopes(struct jvm *jvm, uint64_t thread, GArray *sets)
{
	uint64_t scope = innermost_scope(jvm, thread);

	for (int i = 0; scope && i < MAX_SCOPES; i++) {
		add_object(sets, threads_of(jvm, scope));
		scope = heap_follow(jvm, scope,
				    "jdk/internal/vm/StackableScope",
				    "previous");
	}
}

/* The uint64_t objects that @set leads to now. It recurses up to MAX_DEPTH. */
static GArray *locate(const struct virtual_threads *list,
		      const struct thread_set *set)
{
	GArray *sets = g_array_new(false, false, sizeof(uint64_t));
	struct jvm *jvm = list->jvm;

	if (set->kind == SET_REGISTRY)
		add_object(sets, registry(jvm));
	else if (set->kind == SET_ROOT)
		add_object(sets, heap_load(jvm, root_field(jvm)));
	else if (set->kind == SET_REGISTERED)
		add_registered(jvm, set->hash, sets);
	else
		add_scopes(jvm,
			   set->owner ?
				   virtual_thread_object(list, set->owner) :
				   jvm_thread_object(jvm, set->java_thread),
			   sets);
	return sets;
}

static uint64_t look_up(const struct virtual_threads *list,
			const struct virtual_thread *thread)
{
	g_autoptr(GArray) members =
		g_array_new(false, false, sizeof(struct set_member));
	g_autoptr(GArray) sets = locate(list, thread->set);

	for (size_t i = 0; i < sets->len; i++)
		read_bin(list->jvm, g_array_index(sets, uint64_t, i),
			 thread->hash, members);
	for (size_t i = 0; i < members->len; i++) {
		uint64_t object =
			g_array_index(members, struct set_member, i).object;

		if (jvm_thread_id(list->jvm, object) == thread->id)
			return object;
	}
	return 0;
}

uint64_t virtual_thread_object(const struct virtual_threads *list,
			       struct virtual_thread *thread)
{
	struct jvm *jvm = list->jvm;
	struct collections now = heap_collections(jvm);
	uint64_t object = thread->last_object;

	/* A concurrent collector moves objects between two counts, and says where. */
	if (now.begun == thread->last_collections.begun &&
	    !thread->last_collections.is_under_way && !now.is_under_way &&
	    heap_resolve_local(jvm, object) == object &&
	    jvm_thread_id(jvm, object) == thread->id)
		return object;
	object = look_up(list, thread);
	thread->last_object = object;
	thread->last_collections = now;
	return object;
}

static void add_set(struct virtual_threads *list, struct thread_set set)
{
	if (set.depth > MAX_DEPTH)
		list->is_partial = true;
	else
		g_ptr_array_add(list->sets, g_memdup2(&set, sizeof(set)));
}

static void add_member(struct virtual_threads *list,
		       const struct thread_set *set, struct set_member member,
		       struct collections seen)
{
	struct jvm *jvm = list->jvm;
	struct virtual_thread *thread;
	uint64_t id;

	if (set->kind == SET_REGISTRY) {
		add_set(list,
			(struct thread_set){ SET_REGISTERED, member.hash });
		return;
	}
	id = heap_field(jvm, member.object, "java/lang/VirtualThread", "cont") ?
		     jvm_thread_id(jvm, member.object) :
		     0;
	if (!id || virtual_threads_find(list, id))
		return;
	thread = g_new(struct virtual_thread, 1);
	*thread = (struct virtual_thread){ id, member.object, seen, member.hash,
					   set };
	g_ptr_array_add(list->all, thread);
	g_hash_table_add(list->by_id, thread);
	if (innermost_scope(jvm, member.object))
		add_set(list, (struct thread_set){ SET_SCOPES, .owner = thread,
						   .depth = set->depth + 1 });
}

/* Takes back what a batch has added, since a collection may have garbled it. */
static void shrink(struct virtual_threads *list, unsigned int nr_threads,
		   unsigned int nr_sets)
{
	for (size_t i = nr_threads; i < list->all->len; i++)
		g_hash_table_remove(list->by_id, list->all->pdata[i]);
	g_ptr_array_set_size(list->all, (int)nr_threads);
	g_ptr_array_set_size(list->sets, (int)nr_sets);
}

/* The threads of a virtual thread's scopes are in its share. */
static struct virtual_share share_of(const struct lister *lister,
				     const struct thread_set *set)
{
	return set->kind == SET_REGISTRY || set->owner ? ALL_VIRTUAL_THREADS :
							 lister->share;
}

/* How far the reading of a set has come. */
struct bins {
	uint64_t next;
	uint32_t count; /* as of the first batch */
};

static void read_bins(struct lister *lister, const GArray *sets,
		      struct virtual_share share, struct bins *bins,
		      GArray *members)
{
	const uint64_t *objects = (const void *)sets->data;
	struct jvm *jvm = lister->list->jvm;
	unsigned int most = lister->visitor ? VISITED_BATCH : UINT_MAX;

	for (size_t i = 0; !bins->next && i < sets->len; i++)
		bins->count =
			MAX(bins->count, hash_set_nr_bins(jvm, objects[i]));
	for (int n = 0; n < BATCH && members->len < most; n++) {
		for (size_t i = 0; bins->next < bins->count && i < sets->len &&
				   lister->reads_left-- > members->len;
		     i++) {
			uint32_t own = hash_set_nr_bins(jvm, objects[i]);

			if (bins->next < own)
				hash_set_read(jvm, objects[i],
					      bins->next + share.part,
					      MIN(own, bins->count), members);
		}
		bins->next += share.nr_parts;
	}
}

/* Returns whether no collection came in between. */
static bool read_batch(struct lister *lister, const struct thread_set *set,
		       struct bins *bins)
{
	struct virtual_threads *list = lister->list;
	struct virtual_share share = share_of(lister, set);
	struct collections before =
		heap_await_collection(list->jvm, &lister->patience_us);
	g_autoptr(GArray) members =
		g_array_new(false, false, sizeof(struct set_member));
	g_autoptr(GArray) sets = locate(list, set);

	read_bins(lister, sets, share, bins, members);
	for (size_t i = 0; i < members->len; i++) {
		struct set_member member =
			g_array_index(members, struct set_member, i);

		if (member.hash % share.nr_parts == share.part)
			add_member(list, set, member, before);
	}
	/* Short batches each find their set anew. */
	lister->reads_left -= members->len + (lister->visitor ? BATCH : 0);
	return heap_unmoved_since(list->jvm, before);
}

static void read_batch_patiently(struct lister *lister,
				 const struct thread_set *set,
				 struct bins *bins)
{
	struct virtual_threads *list = lister->list;
	unsigned int nr_threads = list->all->len, nr_sets = list->sets->len;
	const struct bins before = *bins;

	for (int attempt = 1; !read_batch(lister, set, bins); attempt++) {
		if (attempt == ATTEMPTS || lister->patience_us <= 0) {
			list->is_partial = true;
			return;
		}
		shrink(list, nr_threads, nr_sets);
		*bins = before;
	}
}

static void read_sets(struct lister *lister, size_t first);

/* A scope may soon be closed, so the sets that a batch finds come next. */
static void read_set(struct lister *lister, const struct thread_set *set)
{
	const struct virtual_visitor *visitor = lister->visitor;
	struct virtual_threads *list = lister->list;
	struct bins bins = { 0 };

	do {
		size_t next = list->all->len, nr_sets = list->sets->len;

		read_batch_patiently(lister, set, &bins);
		for (; visitor && next < list->all->len; next++)
			visitor->visit(visitor->data, list,
				       list->all->pdata[next]);
		read_sets(lister, nr_sets);
	} while (bins.next < bins.count && lister->reads_left > 0);
}

/* It recurses up to MAX_DEPTH. */
static void read_sets(struct lister *lister, size_t first)
{
	const GPtrArray *sets = lister->list->sets;

	for (size_t end = sets->len; first < end && lister->reads_left > 0;)
		read_set(lister, sets->pdata[first++]);
}

/* Few threads have a scope, and one look tells of many that they have none. */
static void add_platform_scopes(struct virtual_threads *list,
				const GArray *threads)
{
	struct heap_look look = { 0 };
	struct jvm *jvm = list->jvm;

	for (size_t i = 0; i < threads->len; i++) {
		uint64_t thread =
			g_array_index(threads, struct jstack_thread, i)
				.java_thread;

		heap_look_renew(jvm, &look, &(int64_t){ 0 });
		if (innermost_scope(jvm,
				    jvm_thread_object_in_look(jvm, thread)) ||
		    !heap_look_holds(jvm, &look))
			add_set(list,
				(struct thread_set){ SET_SCOPES,
						     .java_thread = thread });
	}
}

static int compare_ids(const void *a, const void *b)
{
	uint64_t left = (*(struct virtual_thread *const *)a)->id,
		 right = (*(struct virtual_thread *const *)b)->id;

	return (left > right) - (left < right);
}

struct virtual_threads *
virtual_threads_list(struct jvm *jvm, const GArray *threads,
		     struct virtual_share share,
		     const struct virtual_visitor *visitor, int64_t patience_us)
{
	struct virtual_threads *list = g_new(struct virtual_threads, 1);
	struct lister lister = { list, share, visitor, patience_us, MAX_READS };

	*list = (struct virtual_threads){
		.jvm = jvm,
		.all = g_ptr_array_new_with_free_func(g_free),
		.by_id = g_hash_table_new(g_int64_hash, g_int64_equal),
		.sets = g_ptr_array_new_with_free_func(g_free),
	};
	memory_forget(jvm->memory);
	if (!heap_is_readable(jvm, NULL) ||
	    !vm_has(jvm->structs, "JavaThread::_vthread") ||
	    !find_containers(jvm))
		return list;

	add_set(list, (struct thread_set){ SET_ROOT });
	add_set(list, (struct thread_set){ SET_REGISTRY });
	add_platform_scopes(list, threads);
	read_sets(&lister, 0);
	list->is_partial |= lister.reads_left <= 0;
	list->has_untracked = !list->is_partial && registry(jvm) &&
			      !root_field(jvm);
	g_ptr_array_sort(list->all, compare_ids);
	return list;
}

void virtual_threads_free(struct virtual_threads *list)
{
	g_hash_table_unref(list->by_id);
	g_ptr_array_unref(list->all);
	g_ptr_array_unref(list->sets);
	g_free(list);
}

struct virtual_thread *virtual_threads_find(const struct virtual_threads *list,
					    uint64_t id)
{
	return g_hash_table_lookup(list->by_id, &id);
}
