// SPDX-License-Identifier: GPL-2.0
#include "target/thread_table.h"

#include <string.h>

#include "hotspot/threads.h"
#include "util/clock.h"
#include "util/parse.h"

/* Threads that are not Java's are remembered until there are this many. */
#define MAX_OTHERS 4096
/* However fast threads come and go, listing them takes one part in so many. */
#define LISTING_SHARE 50
#define MANY_THREADS 64
/* A thread can be renamed without its comm changing. */
#define NAME_LIFE_NS NS_PER_SECOND

struct thread_table {
	struct target *target;
	GHashTable *by_tid; /* struct known_thread, by own_tid */
	struct known_thread *last;
	bool stale;
	GArray *listed; /* the JVM's threads, read but not yet uploaded */
	int64_t next_read_us;
};

static void free_thread(void *data)
{
	struct known_thread *known = data;

	g_free(known->name);
	g_free(known);
}

struct thread_table *thread_table_new(struct target *target)
{
	struct thread_table *table = g_new0(struct thread_table, 1);

	table->target = target;
	table->by_tid = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
	table->stale = true;
	return table;
}

void thread_table_free(struct thread_table *table)
{
	g_hash_table_unref(table->by_tid);
	g_clear_pointer(&table->listed, g_array_unref);
	g_free(table);
}

static struct known_thread *find_or_add(struct thread_table *table,
					uint32_t own_tid)
{
	void *key = GUINT_TO_POINTER(own_tid);
	struct known_thread *known = g_hash_table_lookup(table->by_tid, key);

	if (!known) {
		known = g_new0(struct known_thread, 1);
		known->thread.own_tid = own_tid;
		g_hash_table_insert(table->by_tid, key, known);
		table->stale = true;
	}
	return known;
}

static void list_java_threads(struct thread_table *table)
{
	const struct description *description = table->target->description;
	int64_t start = g_get_monotonic_time();

	if (table->listed || start < table->next_read_us ||
	    !process_is_current(description->process))
		return;
	table->listed = description_java_threads(description);
	for (unsigned int i = 0; i < table->listed->len; i++) {
		const struct jstack_thread *thread =
			&g_array_index(table->listed, struct jstack_thread, i);
		struct known_thread *known =
			find_or_add(table, thread->own_tid);

		if (known->thread.java_thread != thread->java_thread)
			known->named_ns = 0;
		known->thread = *thread;
	}
	/* A short list is read whenever asked for, so that brief threads get names. */
	if (table->listed->len > MANY_THREADS)
		table->next_read_us = throttle(start, LISTING_SHARE);
}

/* Forgets the Java threads that have ended, and adds the others to @threads. */
static void merge_others(struct thread_table *table, GArray *threads)
{
	unsigned int nr_java = threads->len;
	bool crowded = g_hash_table_size(table->by_tid) > nr_java + MAX_OTHERS;
	GHashTableIter iter;
	void *value;

	g_hash_table_iter_init(&iter, table->by_tid);
	while (g_hash_table_iter_next(&iter, NULL, &value)) {
		const struct known_thread *known = value;

		if (nr_java &&
		    bsearch(&known->thread, threads->data, nr_java,
			    sizeof(known->thread), jvm_threads_compare))
			continue;
		if (known->thread.java_thread || crowded)
			g_hash_table_iter_remove(&iter);
		else
			g_array_append_val(threads, known->thread);
	}
	g_array_sort(threads, jvm_threads_compare);
	table->last = NULL;
}

void thread_table_sync(struct thread_table *table)
{
	if (table->stale)
		list_java_threads(table);
	if (!table->listed)
		return;
	merge_others(table, table->listed);
	session_set_threads(table->target->session, table->target->cookie,
			    table->listed);
	g_clear_pointer(&table->listed, g_array_unref);
	table->stale = false;
}

void thread_table_set_stale(struct thread_table *table)
{
	table->stale = true;
}

bool thread_table_is_java(const struct thread_table *table, uint32_t own_tid)
{
	const struct known_thread *known =
		g_hash_table_lookup(table->by_tid, GUINT_TO_POINTER(own_tid));

	return known && known->thread.java_thread;
}

/* It is a new thread, a renamed one, or another one with an old tid. */
static void change_comm(struct thread_table *table, struct known_thread *known,
			const char comm[COMM_BYTES])
{
	bool is_just_listed = known->thread.java_thread && !known->comm[0];

	memcpy(known->comm, comm, COMM_BYTES);
	known->named_ns = 0;
	if (is_just_listed)
		return;
	table->stale = true;
	list_java_threads(table);
}

struct known_thread *thread_table_get(struct thread_table *table, pid_t tid,
				      uint32_t own_tid,
				      const char comm[COMM_BYTES])
{
	if (!table->last || table->last->thread.own_tid != own_tid)
		table->last = find_or_add(table, own_tid);
	table->last->tid = tid;
	if (memcmp(table->last->comm, comm, COMM_BYTES) != 0)
		change_comm(table, table->last, comm);
	return table->last;
}

bool thread_table_update_name(struct thread_table *table,
			      struct known_thread *known, uint64_t now_ns)
{
	struct jvm *jvm = table->target->description->jvm;
	uint64_t java_thread = known->thread.java_thread;
	char *name;

	if (known->named_ns && now_ns <= known->named_ns + NAME_LIFE_NS)
		return false;
	known->named_ns = now_ns;
	name = java_thread ? jvm_thread_name(jvm, java_thread) : NULL;
	if (name && jvm_thread_tid(jvm, java_thread) != known->thread.own_tid)
		g_clear_pointer(&name, g_free);
	/* Once a thread has ended, the name that it had is still the best. */
	if (name || !java_thread || !known->name) {
		g_free(known->name);
		known->name = name ?: comm_to_utf8(known->comm);
	}
	return true;
}
