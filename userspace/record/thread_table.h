/* SPDX-License-Identifier: GPL-2.0 */
/* The threads of one process that samples have come from, and their names. */
#ifndef KJSTACK_RECORD_THREAD_TABLE_H
#define KJSTACK_RECORD_THREAD_TABLE_H

#include "proc/tasks.h"
#include "record/aggregator.h"
#include "target/target.h"

struct known_thread {
	struct jstack_thread thread; /* as the module has it */
	char comm[COMM_BYTES];
	uint32_t origin;
	uint32_t profile_nr; /* of the aggregator, when @origin was made */
	uint64_t named_ns;
	char *name;
};

struct thread_table;

/* Borrows both. */
struct thread_table *thread_table_new(struct target *target,
				      struct aggregator *aggregator);
void thread_table_free(struct thread_table *table);

/* Reads the JVM's list of threads if it may have changed, and tells the module. */
void thread_table_catch_up(struct thread_table *table);
void thread_table_doubt(struct thread_table *table);
/* Says who it was, if it was a JVM. */
void thread_table_log_end(const struct thread_table *table);

/* Was it among the JVM's threads when they were last read? */
bool thread_table_is_java(const struct thread_table *table, uint32_t own_tid);
/* The result lasts until the table next catches up. */
struct known_thread *thread_table_get(struct thread_table *table,
				      uint32_t own_tid,
				      const char comm[COMM_BYTES]);
/* @state may be NULL. @now_ns is CLOCK_MONOTONIC. */
uint32_t thread_table_origin(struct thread_table *table,
			     struct known_thread *known, pid_t tid,
			     const char *state, uint64_t now_ns);

#endif
