/* SPDX-License-Identifier: GPL-2.0 */
/* A JVM's Java threads. */
#ifndef KJSTACK_HOTSPOT_THREADS_H
#define KJSTACK_HOTSPOT_THREADS_H

#include "hotspot/jvm.h"

/* struct jstack_thread, sorted by own_tid, each tid once. The caller frees it. */
GArray *jvm_threads(struct jvm *jvm);
/* That order, for sorting and searching. */
int jvm_threads_compare(const void *a, const void *b);
/* In such an array; or NULL. */
const struct jstack_thread *jvm_threads_find(const GArray *threads,
					     uint32_t own_tid);

/* Its own tid, or 0. A JavaThread's address is reused once it has ended. */
uint32_t jvm_thread_tid(struct jvm *jvm, uint64_t java_thread);

/* The whole java.lang.Thread name as valid UTF-8, to be freed; or NULL. */
char *jvm_thread_name(struct jvm *jvm, uint64_t java_thread);

/*
 * Is that still @name? This is much cheaper. Calls that share a *@mark, which is
 * 0 at first, share what they read, and so answer as of the first of them.
 * *@slot, also 0 at first, keeps where this thread's object is referred to.
 */
bool jvm_thread_is_named(struct jvm *jvm, uint64_t java_thread, uint64_t *slot,
			 const char *name, uint64_t *mark);

/* "RUNNABLE", "BLOCKED", "WAITING" or "TIMED_WAITING", as Java has it; or NULL. */
const char *jvm_thread_state(struct jvm *jvm, uint64_t java_thread);

/* As HotSpot has it. A safepoint waits for active threads only. */
enum thread_mode {
	MODE_ACTIVE, /* in Java, in the VM, or between two modes */
	MODE_NATIVE,
	MODE_BLOCKED,
};

enum thread_mode jvm_thread_mode(struct jvm *jvm, uint64_t java_thread);

/* Bits of a thread's status, as JVMTI defines them. */
#define THREAD_RUNNABLE 0x4
#define THREAD_WAITING 0x10
#define THREAD_TIMED_WAITING 0x20
#define THREAD_SLEEPING 0x40
#define THREAD_IN_OBJECT_WAIT 0x100
#define THREAD_PARKED 0x200
#define THREAD_BLOCKED 0x400

/* As jvm_thread_state() gives. */
const char *thread_status_name(uint32_t status);

/* Its java.lang.Thread, or 0. Starts a new question: it forgets what was read. */
uint64_t jvm_thread_object(struct jvm *jvm, uint64_t java_thread);
/* The same during a heap_look: it forgets nothing. */
uint64_t jvm_thread_object_in_look(struct jvm *jvm, uint64_t java_thread);
/* The virtual thread that it carries, or 0. */
uint64_t jvm_thread_mounted(struct jvm *jvm, uint64_t java_thread);
/* The name of a java.lang.Thread, read once; to be freed. */
char *jvm_thread_object_name(struct jvm *jvm, uint64_t object);
/* Thread.threadId() of a java.lang.Thread. */
uint64_t jvm_thread_id(struct jvm *jvm, uint64_t object);
/* "threadStatus", "priority" or "daemon" of a java.lang.Thread, or 0. */
uint32_t jvm_thread_attribute(struct jvm *jvm, uint64_t object,
			      const char *name, size_t width);

#endif
