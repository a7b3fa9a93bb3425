/* SPDX-License-Identifier: GPL-2.0 */
/* The threads of one target that have been seen, and the module's copy of them. */
#ifndef KJSTACK_TARGET_THREAD_TABLE_H
#define KJSTACK_TARGET_THREAD_TABLE_H

#include "proc/tasks.h"
#include "target/target.h"

struct known_thread {
	struct jstack_thread thread; /* as the module has it */
	pid_t tid; /* in the reader's namespace; 0 until it is seen */
	char comm[COMM_BYTES];
	char *name;
	uint64_t named_ns; /* 0: @name may be another thread's */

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

/* Was it among the JVM's threads when they were last read? */
bool thread_table_is_java(const struct thread_table *table, uint32_t own_tid);
/* Adds the thread if it is new. The result lasts until the next sync. */
struct known_thread *thread_table_get(struct thread_table *table, pid_t tid,
				      uint32_t own_tid,
				      const char comm[COMM_BYTES]);
/* Returns whether @known's name was old, and has been read again. */
bool thread_table_update_name(struct thread_table *table,
			      struct known_thread *known, uint64_t now_ns);

#endif
