// SPDX-License-Identifier: GPL-2.0
/*
 * Follows references as a collector marks, which works under every collector and
 * touches no free memory. Stacks have no map that we can read, so any word of one
 * counts if it leads to a class; what that adds is garbage that was once live.
 */
#include "hotspot/heap_search.h"

#include "hotspot/heap.h"
#include "hotspot/metadata.h"
#include "hotspot/stack_chunk.h"

/* Words, fields and elements to look at, for each object of the limit. */
#define SLOTS_PER_OBJECT 16
#define MAX_OOP_MAPS 1024
#define MARK_FORWARDED 3 /* in a mark word's two low bits: an old copy */
#define OBJECT_ARRAY_TAG \
	(-2) /* in the two high bits of Klass::_layout_helper */

/* An OopMapBlock: a run of references in an instance. */
struct oop_map {
	uint32_t offset;
	uint32_t count;
};

struct heap_search {
	struct jvm *jvm;
	GHashTable *seen;
	GHashTable *
		maps; /* a GArray of struct oop_map, by Klass; NULL if it is none */
	GQueue instances;
	GQueue arrays; /* they wait, lest a large one use the limit up */
	unsigned int limit;
	int64_t slots_left;
	bool is_partial;
	uint64_t low; /* the heap's reserved range; ZGC's is all zero */
	uint64_t size;
};

static void free_maps(void *maps)
{
	if (maps)
		g_array_unref(maps);
}

struct heap_search *heap_search_new(struct jvm *jvm, unsigned int limit)
{
	struct heap_search *search = g_new(struct heap_search, 1);
	uint64_t region = jvm_static(jvm, "Universe::_collectedHeap") +
			  vm_value(jvm->structs, "CollectedHeap::_reserved");

	*search = (struct heap_search){
		.jvm = jvm,
		.seen = g_hash_table_new(NULL, NULL),
		.maps = g_hash_table_new_full(NULL, NULL, NULL, free_maps),
		.limit = limit,
		.slots_left = (int64_t)SLOTS_PER_OBJECT * limit,
		.low = jvm_member(jvm, region, "MemRegion::_start"),
		.size = 8 * jvm_member(jvm, region, "MemRegion::_word_size"),
	};
	return search;
}

void heap_search_free(struct heap_search *search)
{
	g_queue_clear(&search->arrays);
	g_queue_clear(&search->instances);
	g_hash_table_unref(search->maps);
	g_hash_table_unref(search->seen);
	g_free(search);
}

bool heap_search_is_partial(const struct heap_search *search)
{
	return search->is_partial;
}

static bool take_slot(struct heap_search *search)
{
	bool is_spent = search->slots_left-- <= 0 ||
			g_hash_table_size(search->seen) >= search->limit;

	search->is_partial |= is_spent;
	return !is_spent;
}

void heap_search_add(struct heap_search *search, uint64_t object)
{
	if (object && !(object % 8) &&
	    (!search->size || object - search->low < search->size) &&
	    g_hash_table_add(search->seen, GSIZE_TO_POINTER(object)))
		g_queue_push_tail(&search->instances, GSIZE_TO_POINTER(object));
}

static void add_references(struct heap_search *search, uint64_t addr,
			   uint32_t count)
{
	size_t width = heap_reference_bytes(search->jvm);

	for (size_t i = 0; i < count && take_slot(search); i++)
		heap_search_add(search,
				heap_load(search->jvm, addr + i * width));
}

void heap_search_add_local(struct heap_search *search, uint64_t reference)
{
	struct guesses guesses = heap_guess_local(search->jvm, reference);

	for (size_t i = 0; i < G_N_ELEMENTS(guesses.objects); i++)
		heap_search_add(search, guesses.objects[i]);
}

static void add_words(struct heap_search *search, uint64_t start, uint64_t end)
{
	struct jvm *jvm = search->jvm;

	for (uint64_t at = start; at < end && take_slot(search); at += 8) {
		heap_search_add_local(search, jvm_word(jvm, at));
		if (heap_reference_bytes(jvm) == 4)
			add_references(search, at, 2);
	}
}

void heap_search_add_stack(struct heap_search *search,
			   const struct jstack_thread *thread)
{
	struct jvm *jvm = search->jvm;
	uint64_t sp = jvm_field(jvm,
				thread->java_thread + jvm->layout.thread_anchor,
				jvm->layout.anchor_sp);

	if (sp >= thread->stack_low)
		add_words(search, sp, thread->stack_high);
}

void heap_search_add_classes(struct heap_search *search)
{
	struct jvm *jvm = search->jvm;

	/* JDK 8 does not export the lists. There, an instance leads to its class. */
	search->is_partial |=
		!vm_has(jvm->structs, "ClassLoaderData::_klasses");
	for (uint64_t data = jvm_static(jvm, "ClassLoaderDataGraph::_head");
	     data && take_slot(search);
	     data = jvm_member(jvm, data, "ClassLoaderData::_next"))
		for (uint64_t klass =
			     jvm_member(jvm, data, "ClassLoaderData::_klasses");
		     klass && take_slot(search);
		     klass = jvm_member(jvm, klass, "Klass::_next_link"))
			heap_search_add(search,
					heap_root(jvm, klass,
						  "Klass::_java_mirror"));
}

static uint64_t klass_int(struct jvm *jvm, uint64_t klass, const char *name)
{
	return (uint32_t)jvm_member(jvm, klass, name);
}

/* After an InstanceKlass come its vtable, its itable and these (JDK 8 to 27). */
static GArray *read_maps(struct jvm *jvm, uint64_t klass)
{
	uint64_t count =
		klass_int(jvm, klass, "InstanceKlass::_nonstatic_oop_map_size");
	uint64_t words =
		klass_int(jvm, klass,
			  "Klass::_vtable_len|InstanceKlass::_vtable_len") +
		klass_int(jvm, klass, "InstanceKlass::_itable_len");
	GArray *maps;

	if (count > MAX_OOP_MAPS || !klass_is_instance_klass(jvm, klass))
		return NULL;
	maps = g_array_set_size(
		g_array_new(false, true, sizeof(struct oop_map)), count);
	memory_read(jvm->memory,
		    klass + vm_value(jvm->structs, "InstanceKlass") + 8 * words,
		    maps->data, count * sizeof(struct oop_map));
	return maps;
}

static const GArray *maps_of(struct heap_search *search, uint64_t klass)
{
	void *key = GSIZE_TO_POINTER(klass), *maps;

	if (!g_hash_table_lookup_extended(search->maps, key, NULL, &maps)) {
		maps = read_maps(search->jvm, klass);
		g_hash_table_insert(search->maps, key, maps);
		if (maps)
			heap_search_add(search,
					heap_root(search->jvm, klass,
						  "Klass::_java_mirror"));
	}
	return maps;
}

/* A mirror's static references follow its own fields, and so do a chunk's frames. */
static void add_tail(struct heap_search *search, uint64_t object)
{
	struct jvm *jvm = search->jvm;
	struct stack_chunk chunk = stack_chunk_read(jvm, object);
	uint32_t count_offset;

	add_words(search, chunk.sp, chunk.end);
	if (!heap_is_instance(jvm, object, "java/lang/Class"))
		return;
	count_offset = jvm_static(
		jvm, "java_lang_Class::_static_oop_field_count_offset");
	add_references(search, object + (heap_layout(jvm, object) & ~7),
		       memory_number(jvm->memory, object + count_offset, 2));
}

static bool visit_instance(struct heap_search *search, uint64_t object)
{
	struct jvm *jvm = search->jvm;
	int32_t layout = heap_layout(jvm, object);
	const GArray *maps;

	if ((jvm_word(jvm, object) & MARK_FORWARDED) == MARK_FORWARDED)
		return false;
	if (layout >> 30 == OBJECT_ARRAY_TAG &&
	    klass_symbol(jvm, heap_klass(jvm, object)) &&
	    (layout & 0xff) == g_bit_nth_lsf(heap_reference_bytes(jvm), -1))
		g_queue_push_tail(&search->arrays, GSIZE_TO_POINTER(object));
	maps = layout > 0 ? maps_of(search, heap_klass(jvm, object)) : NULL;
	for (size_t i = 0; maps && i < maps->len; i++) {
		struct oop_map map = g_array_index(maps, struct oop_map, i);

		add_references(search, object + map.offset, map.count);
	}
	/* This bit marks, among others, the classes whose instances vary in size. */
	if (maps && layout & 1)
		add_tail(search, object);
	return maps;
}

uint64_t heap_search_next(struct heap_search *search)
{
	while (search->instances.length || search->arrays.length) {
		uint64_t object = GPOINTER_TO_SIZE(
				 g_queue_pop_head(&search->instances)),
			 elements;
		uint32_t length;

		if (object && visit_instance(search, object))
			return object;
		if (object)
			continue;
		elements = heap_array(
			search->jvm,
			GPOINTER_TO_SIZE(g_queue_pop_head(&search->arrays)),
			&length);
		add_references(search, elements, length);
	}
	return 0;
}
