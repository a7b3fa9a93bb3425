// SPDX-License-Identifier: GPL-2.0
#include "target/thread_table.h"

#include <string.h>

#include "hotspot/threads.h"
#include "util/clock.h"

/* Threads that are not Java's are remembered until there are this many. */
#define MAX_OTHERS 4096
/* However fast threads come and go, listing them takes one part in so many. */
#define LISTING_SHARE 50
#define MANY_THREADS 64
/* A name that fits in its comm changes unseen only if another thread sets it. */
#define COMM_NAME_LIFE_NS 100000000
/* For so long after a change, a comm may be changing too fast to check. */
#define COMM_RESTLESS_NS 2000000000

struct thread_table {
	struct target *target;
	GHashTable *by_tid; /* struct known_thread, by own_tid */
	struct known_thread *last;
	bool stale;
	GPtrArray *newcomers; /* first met in a sample since the last sync */
	GArray *java;	      /* the JVM's threads, as last read */
	GArray *listed;	      /* a copy, until it is uploaded */
	int64_t next_read_us;
	int64_t due_us;
	/* Names that are checked together share their reads, which began then. */
	uint64_t mark;
	uint64_t marked_ns;
};

static void free_thread(void *data)
{
	struct known_thread *known = data;

	thread_name_clear(&known->name);
	g_free(known);
}

struct thread_table *thread_table_new(struct target *target)
{
	struct thread_table *table = g_new0(struct thread_table, 1);

	table->target = target;
	table->by_tid = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
	table->java = g_array_new(FALSE, FALSE, sizeof(struct jstack_thread));
	table->newcomers = g_ptr_array_new();
	table->stale = true;
	table->due_us = G_MAXINT64;
	return table;
}

void thread_table_free(struct thread_table *table)
{
	g_hash_table_unref(table->by_tid);
	g_ptr_array_unref(table->newcomers);
	g_array_unref(table->java);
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
	g_array_unref(table->java);
	table->java = description_java_threads(description);
	table->listed = g_array_copy(table->java);
	for (unsigned int i = 0; i < table->listed->len; i++) {
		const struct jstack_thread *thread =
			&g_array_index(table->listed, struct jstack_thread, i);
		struct known_thread *known =
			find_or_add(table, thread->own_tid);

		if (known->thread.java_thread != thread->java_thread) {
			thread_name_clear(&known->name);
			known->named_ns = 0;
		}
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

		if (jvm_threads_find(table->java, known->thread.own_tid))
			continue;
		if (known->thread.java_thread || crowded)
			g_hash_table_iter_remove(&iter);
		else
			g_array_append_val(threads, known->thread);
	}
	g_array_sort(threads, jvm_threads_compare);
	table->last = NULL;
}

static bool has_ended(const struct thread_table *table,
		      const struct known_thread *known)
{
	return !task_exists(table->target->description->process, known->tid);
}

/* A brief thread is in no list, and would stay as one that is not Java's. */
static void forget_brief_threads(struct thread_table *table)
{
	for (unsigned int i = 0; i < table->newcomers->len; i++) {
		const struct known_thread *known = table->newcomers->pdata[i];

		if (!known->thread.java_thread && has_ended(table, known))
			g_hash_table_remove(
				table->by_tid,
				GUINT_TO_POINTER(known->thread.own_tid));
	}
	g_ptr_array_set_size(table->newcomers, 0);
	table->last = NULL;
}

void thread_table_sync(struct thread_table *table)
{
	if (table->newcomers->len)
		forget_brief_threads(table);
	if (table->due_us <= g_get_monotonic_time())
		table->due_us = G_MAXINT64;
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

GArray *thread_table_java(const struct thread_table *table)
{
	return table->java;
}

struct known_thread *thread_table_find(const struct thread_table *table,
				       uint32_t own_tid)
{
	return g_hash_table_lookup(table->by_tid, GUINT_TO_POINTER(own_tid));
}

/* It is a new thread, a renamed one, or another one with an old tid. */
static void change_comm(struct thread_table *table, struct known_thread *known,
			const char comm[COMM_BYTES])
{
	bool is_just_listed = known->thread.java_thread && !known->comm[0];
	g_autofree char *text = comm_to_utf8(comm);

	memcpy(known->comm, comm, COMM_BYTES);
	known->named_ns = 0;
	if (known->name.shown) {
		known->comm_changed_ns = g_get_monotonic_time() * 1000;
		thread_name_restart(&known->name, text, known->comm_changed_ns);
	}
	if (is_just_listed || has_ended(table, known))
		return;
	table->stale = true;
	list_java_threads(table);
}

struct known_thread *thread_table_get(struct thread_table *table, pid_t tid,
				      uint32_t own_tid,
				      const char comm[COMM_BYTES])
{
	struct known_thread *known = table->last;
	bool is_new;

	if (!known || known->thread.own_tid != own_tid)
		known = table->last = find_or_add(table, own_tid);
	is_new = !known->tid && !known->thread.java_thread;
	known->tid = tid;
	if (is_new)
		g_ptr_array_add(table->newcomers, known);
	if (is_new || memcmp(known->comm, comm, COMM_BYTES) != 0)
		change_comm(table, known, comm);
	return known;
}

/* Some comms are never set: the main thread's, and all before JDK 9. */
static bool was_renamed_since(const struct thread_table *table,
			      const struct known_thread *known,
			      const char *name, uint64_t now_ns)
{
	struct task_status now;

	if (!strncmp(name, known->comm, COMM_BYTES - 1))
		return false;
	if (known->comm_changed_ns &&
	    now_ns < known->comm_changed_ns + COMM_RESTLESS_NS)
		return true;
	return g_strcmp0(name, known->name.last) != 0 &&
	       task_status(table->target->description->process, known->tid,
			   &now) &&
	       strncmp(now.comm, known->comm, COMM_BYTES) != 0;
}

/* Checks it against memory that was read after @time_ns. */
static bool has_last_name(struct thread_table *table,
			  struct known_thread *known, uint64_t time_ns,
			  uint64_t now_ns)
{
	if (!known->name.last)
		return false;
	if (time_ns > table->marked_ns) {
		table->mark = 0;
		table->marked_ns = now_ns;
	}
	return jvm_thread_is_named(table->target->description->jvm,
				   known->thread.java_thread,
				   &known->object_slot, known->name.last,
				   &table->mark);
}

/* NULL if it has ended. */
static char *read_new_name(struct jvm *jvm, const struct jstack_thread *thread)
{
	char *name = jvm_thread_name(jvm, thread->java_thread);

	if (name && jvm_thread_tid(jvm, thread->java_thread) != thread->own_tid)
		g_clear_pointer(&name, g_free);
	return name;
}

/*
 * NULL if it has ended, or has been renamed since it had its comm. *@read_ns is
 * the present, and is moved back to when the name was read.
 */
static char *read_java_name(struct thread_table *table,
			    struct known_thread *known, uint64_t time_ns,
			    uint64_t *read_ns)
{
	uint64_t now_ns = *read_ns;
	char *name;

	if (has_last_name(table, known, time_ns, now_ns)) {
		name = g_strdup(known->name.last);
		*read_ns = table->marked_ns;
	} else {
		name = read_new_name(table->target->description->jvm,
				     &known->thread);
	}
	if (name && was_renamed_since(table, known, name, now_ns))
		g_clear_pointer(&name, g_free);
	return name;
}

static enum name_change read_name(struct thread_table *table,
				  struct known_thread *known, uint64_t time_ns)
{
	int64_t now_us = g_get_monotonic_time();
	uint64_t now_ns = now_us * 1000, read_ns = now_ns, gap_ns;
	g_autofree char *comm = comm_to_utf8(known->comm);
	char *read = known->thread.java_thread ?
			     read_java_name(table, known, time_ns, &read_ns) :
			     NULL;
	bool is_comm = !read || (strlen(read) < COMM_BYTES - 1 &&
				 g_str_equal(read, comm));

	known->named_ns = read_ns + (is_comm ? COMM_NAME_LIFE_NS : 0);
	/* Once a thread has ended, the name that it had is still the best. */
	if (!read && known->name.shown)
		return NAME_NEW;
	if (thread_name_add(&known->name, read ?: g_strdup(comm), comm, now_ns))
		return NAME_UNSTEADY;
	gap_ns = is_comm ? 0 : thread_name_next_reading(&known->name, now_ns);
	if (gap_ns)
		table->due_us =
			MIN(table->due_us, now_us + (int64_t)gap_ns / 1000);
	return NAME_NEW;
}

enum name_change thread_table_name(struct thread_table *table,
				   struct known_thread *known, uint64_t time_ns)
{
	return time_ns <= known->named_ns ? NAME_SAME :
					    read_name(table, known, time_ns);
}

int64_t thread_table_due_us(const struct thread_table *table)
{
	return table->due_us;
}
