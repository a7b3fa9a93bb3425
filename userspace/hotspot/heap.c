// SPDX-License-Identifier: GPL-2.0
/* Reads Java objects, whatever the collector and the format of references. */
#include "hotspot/heap.h"

#include "hotspot/java_fields.h"
#include "hotspot/java_text.h"
#include "hotspot/metadata.h"
#include "hotspot/zgc.h"

#define PAUSE_US 2000
#define LOOK_US 1000
#define SMALL_OBJECT_BYTES 256 /* all that is read of a Thread or a String */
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
	uint64_t text_klass; /* of a String's array */
	struct jstack_field klass_layout;
	GHashTable *fields;    /* a set of struct known_field */
	struct memory *counts; /* for reading those of collections alone */
};

struct known_field {
	const char *holder_name; /* these two addresses are the key */
	const char *name;
	uint64_t holder;
	uint64_t subclass; /* the last seen that is never unloaded */
	uint32_t offset;   /* 0: it has none */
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
	memory_free(heap->counts);
	g_free(heap->zgc);
	g_free(heap);
}

static guint hash_field(const void *key)
{
	return g_direct_hash(((const struct known_field *)key)->name);
}

static gboolean is_same_field(const void *a, const void *b)
{
	return !memcmp(a, b, offsetof(struct known_field, holder));
}

bool heap_is_readable(struct jvm *jvm, GError **error)
{
	if (jvm->stage != JVM_RUNNING)
		return fail(error, "the JVM is still starting; try again");
	if (!jvm->heap) {
		jvm->heap = g_new0(struct heap, 1);
		jvm->heap->fields = g_hash_table_new_full(
			hash_field, is_same_field, g_free, NULL);
		jvm->heap->counts = memory_new(jvm->process, MEMORY_SPARSE);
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

static uint32_t heap_member(struct jvm *jvm, struct memory *memory,
			    const char *name, size_t width)
{
	uint64_t offset = vm_value(jvm->structs, name);

	if (!jvm->collector)
		jvm->collector = jvm_static(jvm, "Universe::_collectedHeap");
	return jvm->collector && offset ?
		       memory_number(memory, jvm->collector + offset, width) :
		       0;
}

static struct collections read_collections(struct jvm *jvm,
					   struct memory *memory)
{
	memory_forget(memory);
	return (struct collections){
		heap_member(jvm, memory, COLLECTIONS, 4),
		heap_member(jvm, memory, COLLECTING, 1),
	};
}

struct collections heap_collections(struct jvm *jvm)
{
	return read_collections(jvm, jvm->memory);
}

struct collections heap_await_collection(struct jvm *jvm, int64_t *patience_us)
{
	struct collections now = heap_collections(jvm);

	for (; now.is_under_way && *patience_us > 0; *patience_us -= PAUSE_US) {
		g_usleep(PAUSE_US);
		now = heap_collections(jvm);
	}
	return now;
}

static bool none_between(struct collections before, struct collections after)
{
	return !before.is_under_way && !after.is_under_way &&
	       before.begun == after.begun;
}

bool heap_unmoved_since(struct jvm *jvm, struct collections before)
{
	return none_between(before, heap_collections(jvm));
}

static bool moves_concurrently(struct jvm *jvm)
{
	return !heap_is_readable(jvm, NULL) || jvm->heap->zgc ||
	       jvm->heap->forwards;
}

bool heap_look_renew(struct jvm *jvm, struct heap_look *look,
		     int64_t *patience_us)
{
	if (g_get_monotonic_time() < look->until_us)
		return false;
	look->before = heap_await_collection(jvm, patience_us);
	look->until_us = look->before.is_under_way || moves_concurrently(jvm) ?
				 0 :
				 g_get_monotonic_time() + LOOK_US;
	return true;
}

bool heap_look_holds(struct jvm *jvm, struct heap_look *look)
{
	struct memory *memory = jvm->heap ? jvm->heap->counts : jvm->memory;

	if (none_between(look->before, read_collections(jvm, memory)))
		return true;
	look->until_us = 0;
	return false;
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

struct guesses heap_guess_local(struct jvm *jvm, uint64_t reference)
{
	if (reference && heap_is_readable(jvm, NULL) && jvm->heap->zgc)
		return zgc_guess_local(jvm, jvm->heap->zgc, reference);
	return (struct guesses){ { heap_resolve(jvm, reference) } };
}

bool heap_local_is(struct jvm *jvm, uint64_t reference, uint64_t object)
{
	return heap_resolve_local(jvm, reference) == object ||
	       (reference && jvm->heap->zgc &&
		zgc_has_moved_to(jvm, jvm->heap->zgc, reference, object));
}

bool heap_is_left_behind(struct jvm *jvm, uint64_t object)
{
	return heap_is_readable(jvm, NULL) && jvm->heap->zgc &&
	       zgc_is_free(jvm, jvm->heap->zgc, object);
}

uint64_t heap_root_slot(struct jvm *jvm, uint64_t owner, const char *field)
{
	const char *type = vm_type(jvm->structs, field);
	uint64_t slot;

	if (!type || !owner)
		return 0;
	slot = owner + vm_value(jvm->structs, field);
	return g_str_equal(type, "OopHandle") ? jvm_word(jvm, slot) : slot;
}

uint64_t heap_root(struct jvm *jvm, uint64_t owner, const char *field)
{
	if (!owner || !vm_type(jvm->structs, field))
		return 0;
	return heap_resolve(jvm,
			    jvm_word(jvm, heap_root_slot(jvm, owner, field)));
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

size_t heap_reference_bytes(struct jvm *jvm)
{
	return heap_is_readable(jvm, NULL) && jvm->heap->oops.on ? 4 : 8;
}

uint64_t heap_load(struct jvm *jvm, uint64_t addr)
{
	if (!addr || !heap_is_readable(jvm, NULL))
		return 0;
	return heap_resolve(jvm, load(jvm, &jvm->heap->oops, addr));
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

char *heap_mirrored_name(struct jvm *jvm, uint64_t mirror)
{
	uint64_t offset = memory_number(
		jvm->memory,
		vm_value(jvm->structs, "java_lang_Class::_klass_offset"), 4);

	return mirror && offset ?
		       klass_name(jvm, jvm_word(jvm, mirror + offset)) :
		       NULL;
}

char *heap_class_name(struct jvm *jvm, uint64_t object)
{
	g_autofree char *name = klass_name(jvm, heap_klass(jvm, object));
	g_autofree char *mirrored = NULL;

	if (!g_strcmp0(name, "java.lang.Class"))
		mirrored = heap_mirrored_name(jvm, object);
	return mirrored ? g_strconcat(name, " for ", mirrored, NULL) :
			  g_steal_pointer(&name);
}

char *heap_type_name(struct jvm *jvm, uint64_t object)
{
	return vm_symbol_type_name(jvm,
				   klass_symbol(jvm, heap_klass(jvm, object)));
}

static uint64_t find_super(struct jvm *jvm, uint64_t klass,
			   const struct known_field *field)
{
	for (int i = 0; klass && i < MAX_SUPERS; i++) {
		if (field->holder ? klass == field->holder :
				    vm_symbol_is(jvm, klass_symbol(jvm, klass),
						 field->holder_name))
			return klass;
		klass = jvm_field(jvm, klass, jvm->fields.klass_super);
	}
	return 0;
}

/* The JDK's own classes are never unloaded, so what is found stays true. */
static const struct known_field *find_field(struct jvm *jvm, uint64_t klass,
					    const char *holder,
					    const char *name)
{
	struct known_field key = { holder, name }, *known;

	if (!klass)
		return NULL;
	known = g_hash_table_lookup(jvm->heap->fields, &key);
	if (known && (klass == known->holder || klass == known->subclass))
		return known;
	key.holder = find_super(jvm, klass, known ?: &key);
	if (!key.holder)
		return NULL;
	if (!known) {
		key.offset = java_field_offset(jvm, key.holder, name);
		known = g_memdup2(&key, sizeof(key));
		g_hash_table_add(jvm->heap->fields, known);
	}
	if (klass_loader_data(jvm, klass) == klass_loader_data(jvm, key.holder))
		known->subclass = klass;
	return known;
}

uint64_t heap_field(struct jvm *jvm, uint64_t object, const char *holder,
		    const char *name)
{
	const struct known_field *known =
		find_field(jvm, heap_klass(jvm, object), holder, name);

	return known && known->offset ? object + known->offset : 0;
}

bool heap_is_instance(struct jvm *jvm, uint64_t object, const char *holder)
{
	return find_field(jvm, heap_klass(jvm, object), holder, "");
}

uint64_t heap_follow(struct jvm *jvm, uint64_t object, const char *holder,
		     const char *name)
{
	return heap_load(jvm, heap_field(jvm, object, holder, name));
}

uint64_t heap_follow_changing(struct jvm *jvm, uint64_t object,
			      const char *holder, const char *name)
{
	uint64_t field = heap_field(jvm, object, holder, name);
	uint64_t referent = heap_load(jvm, field);

	memory_forget_before(jvm->memory, field, referent, SMALL_OBJECT_BYTES);
	return referent;
}

int32_t heap_int(struct jvm *jvm, uint64_t object, const char *holder,
		 const char *name)
{
	return (int32_t)memory_number(jvm->memory,
				      heap_field(jvm, object, holder, name), 4);
}

uint64_t heap_static(struct jvm *jvm, uint64_t klass, const char *holder,
		     const char *name)
{
	uint64_t mirror = heap_root(jvm, klass, "Klass::_java_mirror");
	const struct known_field *known =
		mirror ? find_field(jvm, klass, holder, name) : NULL;

	return known && known->offset ? mirror + known->offset : 0;
}

int32_t heap_layout(struct jvm *jvm, uint64_t object)
{
	uint64_t klass = heap_klass(jvm, object);

	return klass ? (int32_t)jvm_field(jvm, klass, jvm->heap->klass_layout) :
		       0;
}

/* An array's length follows its header, and its class says what comes next. */
uint64_t heap_array(struct jvm *jvm, uint64_t array, uint32_t *length)
{
	int32_t layout = heap_layout(jvm, array);
	size_t header;

	*length = 0;
	if (layout >= 0)
		return 0;
	header = jvm->heap->compact_shift ? 8 : jvm->heap->klasses.on ? 12 : 16;
	*length = memory_number(jvm->memory, array + header, 4);
	return array + (layout >> 16 & 0xff);
}

char *heap_string(struct jvm *jvm, uint64_t string)
{
	static const char holder[] = "java/lang/String";
	uint64_t array = heap_follow_changing(jvm, string, holder, "value");
	uint64_t klass = heap_klass(jvm, array), elements;
	/* From 9, Latin-1 or UTF-16 in an array of bytes; before, of chars. */
	uint64_t coder = heap_field(jvm, string, holder, "coder");
	g_autofree void *copy = NULL;
	uint32_t length;
	size_t size;
	bool wide;

	if (!klass ||
	    (klass != jvm->heap->text_klass &&
	     !vm_symbol_is(jvm, klass_symbol(jvm, klass), coder ? "[B" : "[C")))
		return NULL;
	jvm->heap->text_klass = klass;
	wide = !coder || memory_number(jvm->memory, coder, 1);
	elements = heap_array(jvm, array, &length);
	length = MIN(coder && wide ? length / 2 : length, MAX_STRING_CHARS);
	size = wide ? 2 * length : length;
	memory_forget_before(jvm->memory, string, elements, size);
	copy = memory_copy(jvm->memory, elements, size);
	if (!copy)
		return NULL;
	return wide ? java_text_from_utf16(copy, length) :
		      java_text_from_latin1(copy, length);
}
