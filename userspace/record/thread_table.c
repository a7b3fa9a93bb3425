// SPDX-License-Identifier: GPL-2.0
#include "record/thread_table.h"

#include <string.h>

#include "hotspot/jvm_list.h"
#include "hotspot/main_class.h"
#include "hotspot/threads.h"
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
	struct aggregator *aggregator;
	GHashTable *by_tid; /* by own_tid */
	struct known_thread *last;
	char *container;
	char *main; /* or NULL */
	bool asked_main;
	bool stale;
	GArray *listed; /* the JVM's threads, read but not yet uploaded */
	int64_t next_read_us;
};

static void free_member(void *data)
{
	struct known_thread *known = data;

	g_free(known->name);
	g_free(known);
}

struct thread_table *thread_table_new(struct target *target,
				      struct aggregator *aggregator)
{
	struct thread_table *table = g_new0(struct thread_table, 1);

	table->target = target;
	table->aggregator = aggregator;
	table->by_tid = g_hash_table_new_full(NULL, NULL, NULL, free_member);
	table->container = jvm_container(target->description->process);
	table->stale = true;
	return table;
}

void thread_table_free(struct thread_table *table)
{
	g_hash_table_unref(table->by_tid);
	g_clear_pointer(&table->listed, g_array_unref);
	g_free(table->container);
	g_free(table->main);
	g_free(table);
}

static struct known_thread *enrol(struct thread_table *table, uint32_t own_tid)
{
	struct known_thread *known =
		g_hash_table_lookup(table->by_tid, GUINT_TO_POINTER(own_tid));

	if (!known) {
		known = g_new0(struct known_thread, 1);
		known->thread.own_tid = own_tid;
		g_hash_table_insert(table->by_tid, GUINT_TO_POINTER(own_tid),
				    known);
		table->stale = true;
	}
	return known;
}

static void read_java_threads(struct thread_table *table, GArray *threads)
{
	for (unsigned int i = 0; i < threads->len; i++) {
		const struct jstack_thread *thread =
			&g_array_index(threads, struct jstack_thread, i);
		struct known_thread *known = enrol(table, thread->own_tid);

		if (known->thread.java_thread != thread->java_thread)
			known->profile_nr = 0;
		known->thread = *thread;
	}
}

static GArray *java_threads(const struct thread_table *table)
{
	const struct description *description = table->target->description;

	if (description_layout(description))
		return jvm_threads(description->jvm);
	return g_array_new(FALSE, FALSE, sizeof(struct jstack_thread));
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

static void list_threads(struct thread_table *table)
{
	int64_t start = g_get_monotonic_time();

	if (table->listed || start < table->next_read_us ||
	    !process_is_current(table->target->description->process))
		return;
	table->listed = java_threads(table);
	read_java_threads(table, table->listed);
	/* A short list is read whenever asked for, so that brief threads get names. */
	if (table->listed->len > MANY_THREADS)
		table->next_read_us =
			start +
			LISTING_SHARE * (g_get_monotonic_time() - start);
}

static void outdate_origin(void *own_tid, void *known, void *unused)
{
	((struct known_thread *)known)->profile_nr = 0;
}

static void learn_main(struct thread_table *table)
{
	const struct description *description = table->target->description;

	if (table->asked_main || !description_layout(description))
		return;
	table->asked_main = true;
	table->main = jvm_main_class(description->jvm);
	g_hash_table_foreach(table->by_tid, outdate_origin, NULL);
}

void thread_table_log_end(const struct thread_table *table)
{
	if (table->asked_main)
		notice("JVM %d (%s%s%s) has exited or crashed; its samples are kept",
		       process_pid(table->target->description->process),
		       table->main ?: "no main class",
		       table->container ? " in " : "", table->container ?: "");
}

void thread_table_catch_up(struct thread_table *table)
{
	learn_main(table);
	if (table->stale)
		list_threads(table);
	if (!table->listed)
		return;
	merge_others(table, table->listed);
	target_set_threads(table->target, table->listed);
	g_clear_pointer(&table->listed, g_array_unref);
	table->stale = false;
}

void thread_table_doubt(struct thread_table *table)
{
	table->stale = true;
}

bool thread_table_is_java(const struct thread_table *table, uint32_t own_tid)
{
	const struct known_thread *known =
		g_hash_table_lookup(table->by_tid, GUINT_TO_POINTER(own_tid));

	return known && known->thread.java_thread;
}

/* A new thread, a renamed one, or another one with an old tid. */
static void meet(struct thread_table *table, struct known_thread *known,
		 const char comm[COMM_BYTES])
{
	bool is_known = known->thread.java_thread && !known->comm[0];

	memcpy(known->comm, comm, COMM_BYTES);
	known->profile_nr = 0;
	if (is_known)
		return;
	table->stale = true;
	list_threads(table);
}

struct known_thread *thread_table_get(struct thread_table *table,
				      uint32_t own_tid,
				      const char comm[COMM_BYTES])
{
	if (!table->last || table->last->thread.own_tid != own_tid)
		table->last = enrol(table, own_tid);
	if (memcmp(table->last->comm, comm, COMM_BYTES) != 0)
		meet(table, table->last, comm);
	return table->last;
}

/* Once a thread has ended, the name that it had is still the best. */
static void rename_member(struct thread_table *table,
			  struct known_thread *known)
{
	struct jvm *jvm = table->target->description->jvm;
	uint64_t java_thread = known->thread.java_thread;
	char *name = java_thread ? jvm_thread_name(jvm, java_thread) : NULL;

	if (name && jvm_thread_tid(jvm, java_thread) != known->thread.own_tid)
		g_clear_pointer(&name, g_free);
	if (!name && java_thread && known->name)
		return;
	g_free(known->name);
	known->name = name  ?:
			      g_utf8_make_valid(known->comm,
						(gssize)strnlen(known->comm,
								COMM_BYTES));
}

uint32_t thread_table_origin(struct thread_table *table,
			     struct known_thread *known, pid_t tid,
			     const char *state, uint64_t now_ns)
{
	struct process *process = table->target->description->process;
	const struct aggregator *aggregator = table->aggregator;
	bool old_name =
		aggregator->wants_threads &&
		(!known->profile_nr || now_ns > known->named_ns + NAME_LIFE_NS);
	struct origin origin;

	if (known->profile_nr == aggregator->profile_nr && !old_name && !state)
		return known->origin;
	if (old_name) {
		rename_member(table, known);
		known->named_ns = now_ns;
	}
	origin = (struct origin){
		.pid = process_pid(process),
		.process = process_name(process),
		.container = table->container,
		.tid = aggregator->wants_threads ? tid : 0,
		.thread = known->name,
		.state = state,
		.main = table->main,
	};
	known->profile_nr = aggregator->profile_nr;
	known->origin = profile_origin(aggregator->profile, &origin);
	return known->origin;
}
