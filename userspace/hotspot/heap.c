// SPDX-License-Identifier: GPL-2.0
/* Reads Java objects, whatever the collector and the format of references. */
#include "hotspot/heap.h"

#include "hotspot/java_fields.h"
#include "hotspot/java_text.h"
#include "hotspot/metadata.h"
#include "hotspot/zgc.h"

#define MAX_SUPERS 256
#define MAX_STRING_CHARS 4096
#define MARK_FORWARDED 3 /* in a mark word's two low bits */

struct compression {
	uint64_t base;
	uint8_t shift;
	bool on;
};

struct heap {
	GError *error; /* why it cannot be read */
	struct compression oops;
	struct compression klasses;
	uint8_t compact_shift; /* of the class within a compact header; else 0 */
	bool forwards; /* Shenandoah: references may be to an old copy */
	struct zgc *zgc;
	struct jstack_field klass_layout;
	GHashTable *fields; /* struct known_field, by name */
};

struct known_field {
	uint64_t holder;
	uint32_t offset; /* 0: it has none */
};

struct statics {
	uint64_t oop_base;
	uint64_t oop_shift;
	uint64_t klass_base;
	uint64_t klass_shift;
	struct jstack_field klass_layout;
};

/* clang-format off */
#define NEED(member, kind, name) { name, offsetof(struct statics, member), VM_##kind, false }
#define NARROW(owner, what, part) \
	owner "::_" part "|" owner "::_narrow_" what "._" part "|Universe::_narrow_" what "._" part

static const struct vm_binding bindings[] = {
	NEED(oop_base, VALUE, NARROW("CompressedOops", "oop", "base")),
	NEED(oop_shift, VALUE, NARROW("CompressedOops", "oop", "shift")),
	NEED(klass_base, VALUE, NARROW("CompressedKlassPointers", "klass", "base")),
	NEED(klass_shift, VALUE, NARROW("CompressedKlassPointers", "klass", "shift")),
	NEED(klass_layout, UNSIGNED, "Klass::_layout_helper"),
};
/* clang-format on */

static bool is_on(struct jvm *jvm, const char *flag, bool if_absent)
{
	int64_t value;

	return jvm_flag(jvm, flag, &value) ? value : if_absent;
}

static void describe(struct jvm *jvm, struct heap *heap)
{
	struct statics statics;

	if (!vm_bind(jvm->structs, bindings, G_N_ELEMENTS(bindings), &statics,
		     &heap->error))
		return;
	heap->klass_layout = statics.klass_layout;
	heap->oops = (struct compression){
		jvm_word(jvm, statics.oop_base),
		memory_number(jvm->memory, statics.oop_shift, 4) % 32,
		is_on(jvm, "UseCompressedOops", false),
	};
	heap->klasses = (struct compression){
		jvm_word(jvm, statics.klass_base),
		memory_number(jvm->memory, statics.klass_shift, 4) % 32,
		/* From 27 there is no other way, and so no flag. */
		is_on(jvm, "UseCompressedClassPointers", true),
	};
	if (is_on(jvm, "UseCompactObjectHeaders", false))
		heap->compact_shift =
			vm_value(jvm->structs, "markWord::klass_shift") % 64;
	heap->forwards = is_on(jvm, "UseShenandoahGC", false);
	if (is_on(jvm, "UseZGC", false))
		heap->zgc = zgc_new(jvm, &heap->error);
}

void heap_free(struct heap *heap)
{
	g_clear_error(&heap->error);
	g_hash_table_unref(heap->fields);
	g_free(heap->zgc);
	g_free(heap);
}

bool heap_is_readable(struct jvm *jvm, GError **error)
{
	if (jvm->stage != JVM_RUNNING)
		return fail(error, "the JVM is still starting; try again");
	if (!jvm->heap) {
		jvm->heap = g_new0(struct heap, 1);
		jvm->heap->fields = g_hash_table_new_full(
			g_str_hash, g_str_equal, g_free, g_free);
		describe(jvm, jvm->heap);
	}
	return !jvm->heap->error ||
	       fail(error, "%s", jvm->heap->error->message);
}

#define COLLECTIONS "CollectedHeap::_total_collections"
#define COLLECTING \
	"CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active"

uint8_t heap_describe(struct jvm *jvm, struct jstack_chunks *chunks)
{
	static const struct vm_binding collector[] = {
		{ COLLECTIONS, offsetof(struct jstack_chunks, collector_count),
		  VM_UNSIGNED },
		{ COLLECTING, offsetof(struct jstack_chunks, collector_active),
		  VM_UNSIGNED },
	};

	if (!heap_is_readable(jvm, NULL) ||
	    !vm_bind(jvm->structs, collector, G_N_ELEMENTS(collector), chunks,
		     NULL))
		return 0;
	chunks->collector = jvm_static(jvm, "Universe::_collectedHeap");
	if (jvm->heap->zgc)
		zgc_describe(jvm->heap->zgc, chunks);
	if (!jvm->heap->oops.on)
		return 8;
	chunks->oop_base = jvm->heap->oops.base;
	chunks->oop_shift = jvm->heap->oops.shift;
	return 4;
}

static uint32_t heap_member(struct jvm *jvm, const char *name, size_t width)
{
	uint64_t heap = jvm_static(jvm, "Universe::_collectedHeap");
	uint64_t offset = vm_value(jvm->structs, name);

	return heap && offset ?
		       memory_number(jvm->memory, heap + offset, width) :
		       0;
}

struct collections heap_collections(struct jvm *jvm)
{
	memory_forget(jvm->memory);
	return (struct collections){
		heap_member(jvm, COLLECTIONS, 4),
		heap_member(jvm, COLLECTING, 1),
	};
}

uint64_t heap_resolve(struct jvm *jvm, uint64_t reference)
{
	uint64_t mark;

	if (!reference || !heap_is_readable(jvm, NULL))
		return 0;
	if (jvm->heap->zgc)
		return zgc_resolve(jvm, jvm->heap->zgc, reference);
	if (!jvm->heap->forwards)
		return reference;
	mark = jvm_word(jvm, reference);
	if ((mark & MARK_FORWARDED) == MARK_FORWARDED && mark >> 3)
		return mark & ~(uint64_t)MARK_FORWARDED;
	return reference;
}

uint64_t heap_resolve_local(struct jvm *jvm, uint64_t reference)
{
	if (reference && heap_is_readable(jvm, NULL) && jvm->heap->zgc)
		return zgc_resolve_local(jvm, jvm->heap->zgc, reference);
	return heap_resolve(jvm, reference);
}

uint64_t heap_root(struct jvm *jvm, uint64_t owner, const char *field)
{
	const char *type = vm_type(jvm->structs, field);
	uint64_t word;

	if (!type)
		return 0;
	word = jvm_word(jvm, owner + vm_value(jvm->structs, field));
	if (g_str_equal(type, "OopHandle"))
		word = jvm_word(jvm, word);
	return heap_resolve(jvm, word);
}

static uint64_t expand(const struct compression *compression, uint32_t narrow)
{
	return narrow ? compression->base +
				((uint64_t)narrow << compression->shift) :
			0;
}

static uint64_t load(struct jvm *jvm, const struct compression *compression,
		     uint64_t addr)
{
	if (!compression->on)
		return jvm_word(jvm, addr);
	return expand(compression, memory_number(jvm->memory, addr, 4));
}

uint64_t heap_resolve_narrow(struct jvm *jvm, uint32_t reference)
{
	if (!heap_is_readable(jvm, NULL))
		return 0;
	return heap_resolve(jvm, expand(&jvm->heap->oops, reference));
}

uint64_t heap_klass(struct jvm *jvm, uint64_t object)
{
	if (!object || !heap_is_readable(jvm, NULL))
		return 0;
	if (jvm->heap->compact_shift)
		return expand(&jvm->heap->klasses,
			      jvm_word(jvm, object) >>
				      jvm->heap->compact_shift);
	return load(jvm, &jvm->heap->klasses, object + sizeof(uint64_t));
}

static uint64_t mirrored_klass(struct jvm *jvm, uint64_t mirror)
{
	uint64_t offset = memory_number(
		jvm->memory,
		vm_value(jvm->structs, "java_lang_Class::_klass_offset"), 4);

	return offset ? jvm_word(jvm, mirror + offset) : 0;
}

char *heap_class_name(struct jvm *jvm, uint64_t object)
{
	g_autofree char *name = klass_name(jvm, heap_klass(jvm, object));
	g_autofree char *mirrored = NULL;

	if (!g_strcmp0(name, "java.lang.Class"))
		mirrored = klass_name(jvm, mirrored_klass(jvm, object));
	return mirrored ? g_strconcat(name, " for ", mirrored, NULL) :
			  g_steal_pointer(&name);
}

/* The JDK's own classes are never unloaded, so what is found stays true. */
uint64_t heap_field(struct jvm *jvm, uint64_t object, const char *holder,
		    const char *name)
{
	g_autofree char *key = g_strconcat(holder, ".", name, NULL);
	uint64_t klass = heap_klass(jvm, object);
	struct known_field *known;

	if (!klass)
		return 0;
	known = g_hash_table_lookup(jvm->heap->fields, key);
	for (int i = 0; klass && i < MAX_SUPERS; i++) {
		if (!known &&
		    vm_symbol_is(jvm, klass_symbol(jvm, klass), holder)) {
			known = g_new(struct known_field, 1);
			known->holder = klass;
			known->offset = java_field_offset(jvm, klass, name);
			g_hash_table_insert(jvm->heap->fields,
					    g_steal_pointer(&key), known);
		}
		if (known && klass == known->holder)
			return known->offset ? object + known->offset : 0;
		klass = jvm_field(jvm, klass, jvm->fields.klass_super);
	}
	return 0;
}

uint64_t heap_follow(struct jvm *jvm, uint64_t object, const char *holder,
		     const char *name)
{
	uint64_t field = heap_field(jvm, object, holder, name);

	return field ? heap_resolve(jvm, load(jvm, &jvm->heap->oops, field)) :
		       0;
}

/* An array's length follows its header, and its class says what comes next. */
static uint64_t array_elements(struct jvm *jvm, uint64_t array, uint64_t klass,
			       uint64_t *length)
{
	const struct heap *heap = jvm->heap;
	size_t header = heap->compact_shift ? 8 : heap->klasses.on ? 12 : 16;

	*length = memory_number(jvm->memory, array + header, 4);
	return array + (jvm_field(jvm, klass, heap->klass_layout) >> 16 & 0xff);
}

char *heap_string(struct jvm *jvm, uint64_t string)
{
	static const char holder[] = "java/lang/String";
	uint64_t array = heap_follow(jvm, string, holder, "value");
	uint64_t klass = heap_klass(jvm, array), elements, length;
	/* From 9, Latin-1 or UTF-16 in an array of bytes; before, of chars. */
	uint64_t coder = heap_field(jvm, string, holder, "coder");
	g_autofree void *copy = NULL;
	bool wide;

	if (!vm_symbol_is(jvm, klass_symbol(jvm, klass), coder ? "[B" : "[C"))
		return NULL;
	wide = !coder || memory_number(jvm->memory, coder, 1);
	elements = array_elements(jvm, array, klass, &length);
	length = MIN(coder && wide ? length / 2 : length, MAX_STRING_CHARS);
	copy = memory_copy(jvm->memory, elements, wide ? 2 * length : length);
	if (!copy)
		return NULL;
	return wide ? java_text_from_utf16(copy, length) :
		      java_text_from_latin1(copy, length);
}
