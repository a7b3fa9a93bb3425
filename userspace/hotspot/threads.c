// SPDX-License-Identifier: GPL-2.0
/* Reads HotSpot's list of JavaThreads, and each one's java.lang.Thread. */
#include "hotspot/threads.h"

#include "hotspot/heap.h"
#include "hotspot/internal.h"

#define MAX_THREADS 131072
#define MAX_TID (1 << 22) /* the kernel's PID_MAX_LIMIT */
#define ATTEMPTS 3

static const char thread_class[] = "java/lang/Thread";

static uint64_t read_tid(struct jvm *jvm, uint64_t java_thread)
{
	uint64_t os = jvm_field(jvm, java_thread, jvm->fields.thread_os_thread);

	return jvm_field(jvm, os, jvm->fields.os_thread_tid);
}

uint32_t jvm_thread_tid(struct jvm *jvm, uint64_t java_thread)
{
	memory_forget(jvm->memory);
	return read_tid(jvm, java_thread);
}

/* Leaves out a thread that has not started, or whose memory is already free. */
static void add_thread(struct jvm *jvm, GArray *threads, uint64_t java_thread)
{
	uint64_t tid = read_tid(jvm, java_thread);
	uint64_t top =
		jvm_field(jvm, java_thread, jvm->layout.thread_stack_base);
	uint64_t size =
		jvm_field(jvm, java_thread, jvm->layout.thread_stack_size);
	struct jstack_thread thread = {
		.own_tid = tid,
		.java_thread = java_thread,
		.stack_low = top - size,
		.stack_high = top,
	};

	if (tid && tid <= MAX_TID && size && size < top &&
	    !((java_thread | top | size) % 8))
		g_array_append_val(threads, thread);
}

static bool follow_links(struct jvm *jvm, GArray *threads)
{
	uint64_t count = memory_number(jvm->memory, jvm->fields.nr_threads, 4);
	uint64_t thread = jvm_word(jvm, jvm->fields.first_thread);

	for (size_t i = 0; thread && i < MIN(2 * count, MAX_THREADS); i++) {
		add_thread(jvm, threads, thread);
		thread = jvm_field(jvm, thread, jvm->fields.thread_next);
	}
	return threads->len == count;
}

/* HotSpot replaces the list whole, and frees the old one. */
static bool copy_list(struct jvm *jvm, GArray *threads)
{
	const struct vm_fields *fields = &jvm->fields;
	uint64_t list = jvm_word(jvm, fields->thread_list);
	uint64_t length = jvm_field(jvm, list, fields->list_length);
	size_t count = MIN(length, MAX_THREADS);
	g_autofree uint64_t *copy = memory_copy(
		jvm->memory, jvm_field(jvm, list, fields->list_threads),
		8 * count);

	for (size_t i = 0; copy && i < count; i++)
		add_thread(jvm, threads, copy[i]);
	memory_forget(jvm->memory);
	return jvm_word(jvm, fields->thread_list) == list;
}

int jvm_threads_compare(const void *a, const void *b)
{
	const struct jstack_thread *left = a, *right = b;

	return (left->own_tid > right->own_tid) -
	       (left->own_tid < right->own_tid);
}

const struct jstack_thread *jvm_threads_find(const GArray *threads,
					     uint32_t own_tid)
{
	const struct jstack_thread key = { .own_tid = own_tid };

	return threads->len ? bsearch(&key, threads->data, threads->len,
				      sizeof(key), jvm_threads_compare) :
			      NULL;
}

static void sort_uniquely(GArray *threads)
{
	struct jstack_thread *all = (void *)threads->data;
	size_t kept = 0;

	g_array_sort(threads, jvm_threads_compare);
	for (size_t i = 0; i < threads->len; i++)
		if (!kept || all[i].own_tid != all[kept - 1].own_tid)
			all[kept++] = all[i];
	g_array_set_size(threads, kept);
}

GArray *jvm_threads(struct jvm *jvm)
{
	GArray *threads =
		g_array_new(false, false, sizeof(struct jstack_thread));
	bool steady = jvm->stage == JVM_LOADING;

	for (int i = 0; i < ATTEMPTS && !steady; i++) {
		g_array_set_size(threads, 0);
		memory_forget(jvm->memory);
		steady = jvm->fields.thread_list ? copy_list(jvm, threads) :
						   follow_links(jvm, threads);
	}
	sort_uniquely(threads);
	return threads;
}

static uint64_t object_slot(struct jvm *jvm, uint64_t java_thread)
{
	return heap_root_slot(jvm, java_thread, "JavaThread::_threadObj");
}

static uint64_t object_at(struct jvm *jvm, uint64_t java_thread, uint64_t slot)
{
	uint64_t object, back;

	if (!heap_is_readable(jvm, NULL))
		return 0;
	object = heap_resolve(jvm, jvm_word(jvm, slot));
	/* A compacting collector changes references first; another Thread may be there. */
	back = heap_field(jvm, object, thread_class, "eetop");
	return back && jvm_word(jvm, back) == java_thread ? object : 0;
}

uint64_t jvm_thread_object_in_look(struct jvm *jvm, uint64_t java_thread)
{
	return object_at(jvm, java_thread, object_slot(jvm, java_thread));
}

uint64_t jvm_thread_object(struct jvm *jvm, uint64_t java_thread)
{
	memory_forget(jvm->memory);
	return jvm_thread_object_in_look(jvm, java_thread);
}

char *jvm_thread_object_name(struct jvm *jvm, uint64_t object)
{
	return heap_string(jvm, heap_follow_changing(jvm, object, thread_class,
						     "name"));
}

static char *read_name(struct jvm *jvm, uint64_t java_thread)
{
	return jvm_thread_object_name(jvm, jvm_thread_object(jvm, java_thread));
}

/* The collector may move objects as we read: believe what is read twice. */
char *jvm_thread_name(struct jvm *jvm, uint64_t java_thread)
{
	g_autofree char *last = read_name(jvm, java_thread);

	for (int i = 0; i < ATTEMPTS; i++) {
		char *name = read_name(jvm, java_thread);

		if (name && !g_strcmp0(name, last))
			return name;
		g_free(last);
		last = name;
	}
	return NULL;
}

/* @name was believed before, so this is its second reading. */
bool jvm_thread_is_named(struct jvm *jvm, uint64_t java_thread, uint64_t *slot,
			 const char *name, uint64_t *mark)
{
	g_autofree char *now = NULL;

	*mark = *mark ?: memory_mark(jvm->memory);
	memory_reuse_since(jvm->memory, *mark);
	*slot = *slot ?: object_slot(jvm, java_thread);
	now = jvm_thread_object_name(jvm, object_at(jvm, java_thread, *slot));
	memory_forget(jvm->memory);
	if (!now)
		*slot = 0;
	return now && g_str_equal(now, name);
}

uint64_t jvm_thread_id(struct jvm *jvm, uint64_t object)
{
	return jvm_word(jvm, heap_field(jvm, object, thread_class, "tid"));
}

uint64_t jvm_thread_mounted(struct jvm *jvm, uint64_t java_thread)
{
	uint64_t object = heap_root(jvm, java_thread, "JavaThread::_vthread");

	return heap_field(jvm, object, "java/lang/VirtualThread",
			  "carrierThread") ?
		       object :
		       0;
}

uint32_t jvm_thread_attribute(struct jvm *jvm, uint64_t object,
			      const char *name, size_t width)
{
	uint64_t field = heap_field(jvm, object, thread_class, name);

	/* From 19, what virtual threads lack is in an object of its own. */
	if (!field)
		field = heap_field(
			jvm, heap_follow(jvm, object, thread_class, "holder"),
			"java/lang/Thread$FieldHolder", name);
	return memory_number(jvm->memory, field, width);
}

const char *thread_status_name(uint32_t status)
{
	if (status & THREAD_RUNNABLE)
		return "RUNNABLE";
	if (status & THREAD_BLOCKED)
		return "BLOCKED";
	if (status & THREAD_WAITING)
		return "WAITING";
	return status & THREAD_TIMED_WAITING ? "TIMED_WAITING" : NULL;
}

const char *jvm_thread_state(struct jvm *jvm, uint64_t java_thread)
{
	return thread_status_name(jvm_thread_attribute(
		jvm, jvm_thread_object(jvm, java_thread), "threadStatus", 4));
}

enum thread_mode jvm_thread_mode(struct jvm *jvm, uint64_t java_thread)
{
	uint32_t state =
		jvm_member(jvm, java_thread, "JavaThread::_thread_state");

	if (state == vm_value(jvm->structs, "_thread_in_native"))
		return MODE_NATIVE;
	return state == vm_value(jvm->structs, "_thread_blocked") ?
		       MODE_BLOCKED :
		       MODE_ACTIVE;
}
