/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Java objects. An object is its plain address, which holds only until the
 * collector next moves it; 0 is null or unknown. Calls can be nested.
 */
#ifndef KJSTACK_HOTSPOT_HEAP_H
#define KJSTACK_HOTSPOT_HEAP_H

#include "hotspot/jvm.h"

struct heap;

void heap_free(struct heap *heap);
/* Can this JVM's objects be read at all? If not, the rest give 0 or NULL. */
bool heap_is_readable(struct jvm *jvm, GError **error);

/*
 * Tells the unwinder how to follow references, and how to see a collection.
 * Returns the width of a reference in an object, or 0 if it cannot.
 */
uint8_t heap_describe(struct jvm *jvm, struct jstack_chunks *chunks);

/* Of those that stop the world; concurrent ones leave every object readable. */
struct collections {
	uint32_t begun;
	bool is_under_way; /* a reference may lead to where its object is going */
};

/* These three forget what was read. */
struct collections heap_collections(struct jvm *jvm);
/* Most are brief. Waits for one to end, and takes the time from *@patience_us. */
struct collections heap_await_collection(struct jvm *jvm, int64_t *patience_us);
bool heap_unmoved_since(struct jvm *jvm, struct collections before);

/*
 * A look lets many threads be read from the same lines of memory, as their objects
 * lie side by side. It is true of those that rest throughout, if it holds.
 */
struct heap_look {
	struct collections before;
	int64_t until_us; /* 0 ends it */
};

/* Returns whether it was over, and another has begun by heap_await_collection(). */
bool heap_look_renew(struct jvm *jvm, struct heap_look *look,
		     int64_t *patience_us);
/* As heap_unmoved_since(), but it forgets nothing. If not, it ends the look. */
bool heap_look_holds(struct jvm *jvm, struct heap_look *look);

/* None does in a collection, or under a collector that moves objects at any time. */
static inline bool heap_look_lasts(const struct heap_look *look)
{
	return look->until_us;
}

/* ZGC leaves no mark in an object's old copy, to which a dead stack slot may lead. */
bool heap_is_left_behind(struct jvm *jvm, uint64_t object);

/* Follows a full-width reference, as C++ code holds them. */
uint64_t heap_resolve(struct jvm *jvm, uint64_t reference);
/* The same for one in a thread's stack. */
uint64_t heap_resolve_local(struct jvm *jvm, uint64_t reference);
/* Does that lead to @object? This may be known where the above gives 0. */
bool heap_local_is(struct jvm *jvm, uint64_t reference, uint64_t object);

/* Some may be 0, or the same. */
struct guesses {
	uint64_t objects[3];
};

/* Each place where its object may be, even if heap_resolve_local() cannot tell. */
struct guesses heap_guess_local(struct jvm *jvm, uint64_t reference);

/* Follows the oop or OopHandle @field of the C++ object at @owner. */
uint64_t heap_root(struct jvm *jvm, uint64_t owner, const char *field);
/* Where that reference is kept, for heap_resolve(); or 0. */
uint64_t heap_root_slot(struct jvm *jvm, uint64_t owner, const char *field);

/* Follows a compressed reference. */
uint64_t heap_resolve_narrow(struct jvm *jvm, uint32_t reference);
/* Follows the reference in a field or an array element. */
uint64_t heap_load(struct jvm *jvm, uint64_t addr);
size_t heap_reference_bytes(struct jvm *jvm);

/* Klass::_layout_helper: an instance's size in bytes; negative for an array. */
int32_t heap_layout(struct jvm *jvm, uint64_t object);
/* The address of its first element. */
uint64_t heap_array(struct jvm *jvm, uint64_t array, uint32_t *length);
uint64_t heap_klass(struct jvm *jvm, uint64_t object);
/* Its class's name, or "java.lang.Class for NAME", to be freed; or NULL. */
char *heap_class_name(struct jvm *jvm, uint64_t object);
/* That NAME, of a java.lang.Class. */
char *heap_mirrored_name(struct jvm *jvm, uint64_t mirror);
/* Its class as profiles have it, "long[]" or "com/shop/Order", to be freed; or NULL. */
char *heap_type_name(struct jvm *jvm, uint64_t object);

/*
 * The address of a field, if @object is an instance of @holder, which is a
 * class of the JDK's own such as "java/lang/Thread". Both names are constants.
 */
uint64_t heap_field(struct jvm *jvm, uint64_t object, const char *holder,
		    const char *name);
bool heap_is_instance(struct jvm *jvm, uint64_t object, const char *holder);
/* The object that such a field refers to. */
uint64_t heap_follow(struct jvm *jvm, uint64_t object, const char *holder,
		     const char *name);
/* For a field that a running thread may set: its object is read after it. */
uint64_t heap_follow_changing(struct jvm *jvm, uint64_t object,
			      const char *holder, const char *name);
int32_t heap_int(struct jvm *jvm, uint64_t object, const char *holder,
		 const char *name);
/* The address of a static field of @klass, whose name is @holder. */
uint64_t heap_static(struct jvm *jvm, uint64_t klass, const char *holder,
		     const char *name);

/* A java.lang.String as valid UTF-8, cut at 4,096 characters; to be freed. */
char *heap_string(struct jvm *jvm, uint64_t string);

#endif
