/* SPDX-License-Identifier: GPL-2.0 */
/* The threads of one target that have been seen, and the module's copy of them. */
#ifndef KJSTACK_TARGET_THREAD_TABLE_H
#define KJSTACK_TARGET_THREAD_TABLE_H

#include "proc/tasks.h"
#include "target/target.h"
#include "target/thread_name.h"

struct known_thread {
	struct jstack_thread thread; /* as the module has it */
	pid_t tid; /* in the reader's namespace; 0 until it is seen */
	char comm[COMM_BYTES];
	uint64_t comm_changed_ns;
	struct thread_name name;
	uint64_t named_ns;    /* @name is right for samples until then */
	uint64_t object_slot; /* for jvm_thread_is_named() */

	/* The recorder's, to save a look-up for each sample. */
	uint32_t origin;
	uint32_t origin_serial;
};

struct thread_table;

/* Borrows @target. */
struct thread_table *thread_table_new(struct target *target);
void thread_table_free(struct thread_table *table);

/* Reads the JVM's list of threads if it may have changed, and tells the module. */
void thread_table_sync(struct thread_table *table);
void thread_table_set_stale(struct thread_table *table);

/* The JVM's threads, as jvm_threads() last gave them. Each reading is a new array. */
GArray *thread_table_java(const struct thread_table *table);
/* NULL if it is not known. */
struct known_thread *thread_table_find(const struct thread_table *table,
				       uint32_t own_tid);
/* Adds the thread if it is new. The result lasts until the next sync. */
struct known_thread *thread_table_get(struct thread_table *table, pid_t tid,
				      uint32_t own_tid,
				      const char comm[COMM_BYTES]);

enum name_change {
	NAME_SAME,
	NAME_NEW,
	NAME_UNSTEADY, /* and its earlier samples should have this one too */
};

/* Makes @known's name right for a sample taken at @time_ns. */
enum name_change thread_table_name(struct thread_table *table,
				   struct known_thread *known,
				   uint64_t time_ns);
/* When more samples should be read, to see whether a new name is steady. */
int64_t thread_table_due_us(const struct thread_table *table);

#endif
