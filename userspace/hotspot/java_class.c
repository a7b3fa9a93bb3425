// SPDX-License-Identifier: GPL-2.0
/* Reads a class's name and source file, and whether it can be unloaded. */
#include "hotspot/java_class.h"

#include <string.h>

#include "hotspot/heap.h"
#include "hotspot/java_text.h"
#include "hotspot/metadata.h"

#define LOADER_BYTES 48 /* of a hash table's entry */

/* The JDK holds on to these, and so to their classes, for ever. */
static const char *const permanent_loaders[] = {
	"jdk/internal/loader/ClassLoaders$AppClassLoader",
	"jdk/internal/loader/ClassLoaders$PlatformClassLoader",
};

struct entry {
	uint64_t pool; /* the key */
	uint64_t klass;
	struct java_class class;
};

struct java_classes {
	struct jvm *jvm;
	GHashTable *permanent; /* struct entry, by pool */
	struct entry *last;    /* if it is not permanent */
	/* By ClassLoaderData. "Not permanent" may go stale, which is harmless. */
	GHashTable *loaders;
	size_t bytes;
};

static void free_entry(void *data)
{
	struct entry *entry = data;

	g_free(entry->class.name);
	g_free(entry->class.file);
	g_free(entry);
}

struct java_classes *java_classes_new(struct jvm *jvm)
{
	struct java_classes *classes = g_new0(struct java_classes, 1);

	classes->jvm = jvm;
	classes->permanent = g_hash_table_new_full(g_int64_hash, g_int64_equal,
						   free_entry, NULL);
	classes->loaders = g_hash_table_new(NULL, NULL);
	return classes;
}

void java_classes_free(struct java_classes *classes)
{
	g_clear_pointer(&classes->last, free_entry);
	g_hash_table_unref(classes->permanent);
	g_hash_table_unref(classes->loaders);
	g_free(classes);
}

size_t java_classes_bytes(const struct java_classes *classes)
{
	return classes->bytes;
}

/*
 * A hidden class may have a ClassLoaderData of its own, so as to go alone.
 * JDK 8 does not say which do, so only its boot classes count as permanent.
 */
static bool is_for_one_class(struct jvm *jvm, uint64_t data)
{
	uint64_t offset = vm_value(jvm->structs,
				   "ClassLoaderData::_has_class_mirror_holder|"
				   "ClassLoaderData::_is_unsafe_anonymous|"
				   "ClassLoaderData::_is_anonymous");

	return !offset || memory_number(jvm->memory, data + offset, 1);
}

static bool loader_is_permanent(struct jvm *jvm, uint64_t data)
{
	uint64_t object = jvm_word(jvm, well_known_klass_slot(jvm, "Object"));
	uint64_t loader, name;

	if (data == klass_loader_data(jvm, object))
		return true;
	if (is_for_one_class(jvm, data))
		return false;
	loader = heap_root(jvm, data, "ClassLoaderData::_class_loader");
	name = klass_symbol(jvm, heap_klass(jvm, loader));
	for (size_t i = 0; i < G_N_ELEMENTS(permanent_loaders); i++)
		if (vm_symbol_is(jvm, name, permanent_loaders[i]))
			return true;
	return false;
}

static bool is_permanent(struct java_classes *classes, uint64_t klass)
{
	uint64_t data = klass_loader_data(classes->jvm, klass);
	void *key = GSIZE_TO_POINTER(data), *verdict;

	if (!data || classes->jvm->stage != JVM_RUNNING)
		return false;
	if (!g_hash_table_lookup_extended(classes->loaders, key, NULL,
					  &verdict)) {
		verdict = GINT_TO_POINTER(
			loader_is_permanent(classes->jvm, data));
		g_hash_table_insert(classes->loaders, key, verdict);
		classes->bytes += LOADER_BYTES;
	}
	return verdict;
}

static struct entry *read_entry(struct java_classes *classes, uint64_t pool,
				uint64_t klass)
{
	struct jvm *jvm = classes->jvm;
	uint64_t symbol = klass_symbol(jvm, klass);
	uint64_t file = jvm_field(jvm, pool, jvm->fields.pool_source_file) |
			jvm_field(jvm, klass, jvm->fields.klass_source_file);
	char *name = vm_symbol_text(jvm, symbol);
	struct entry *entry;

	if (!name)
		return NULL;
	java_text_trim_class_name(name);
	entry = g_new(struct entry, 1);
	*entry = (struct entry){
		.pool = pool,
		.klass = klass,
		.class.name = name,
		.class.file = vm_symbol_text(jvm, pool_symbol(jvm, pool, file)),
		.class.hash = jvm_field(jvm, symbol, jvm->layout.symbol_hash),
		.class.is_permanent = is_permanent(classes, klass),
	};
	return entry;
}

const struct java_class *java_class_of(struct java_classes *classes,
				       uint64_t pool)
{
	uint64_t klass =
		jvm_field(classes->jvm, pool, classes->jvm->layout.pool_holder);
	struct entry *entry = g_hash_table_lookup(classes->permanent, &pool);

	if (entry && entry->klass == klass)
		return &entry->class;
	entry = read_entry(classes, pool, klass);
	if (!entry)
		return NULL;
	if (entry->class.is_permanent) {
		g_hash_table_add(classes->permanent, entry);
		classes->bytes +=
			3 * sizeof(*entry) + strlen(entry->class.name) +
			(entry->class.file ? strlen(entry->class.file) : 0);
	} else {
		g_clear_pointer(&classes->last, free_entry);
		classes->last = entry;
	}
	return &entry->class;
}

char *java_class_sampled(struct java_classes *classes, uint64_t klass,
			 uint32_t id)
{
	struct jvm *jvm = classes->jvm;
	uint64_t symbol = klass_symbol(jvm, klass);
	uint64_t hash = jvm_field(jvm, symbol, jvm->layout.symbol_hash);

	/* With no hash to go by, only a class that cannot be unloaded is certain. */
	if (id ? id != JSTACK_METHOD_ID(hash, 0) :
		 !is_permanent(classes, klass))
		return NULL;
	return vm_symbol_type_name(jvm, symbol);
}
