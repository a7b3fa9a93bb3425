// SPDX-License-Identifier: GPL-2.0
#include "record/roster.h"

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

struct roster {
	struct target *target;
	struct ledger *ledger;
	GHashTable *members; /* by own_tid */
	struct member *last;
	char *container;
	char *main; /* or NULL */
	bool asked_main;
	bool stale;
	GArray *listed; /* the JVM's threads, read but not yet uploaded */
	int64_t next_read_us;
};

static void free_member(void *data)
{
	struct member *member = data;

	g_free(member->name);
	g_free(member);
}

struct roster *roster_new(struct target *target, struct ledger *ledger)
{
	struct roster *roster = g_new0(struct roster, 1);

	roster->target = target;
	roster->ledger = ledger;
	roster->members = g_hash_table_new_full(NULL, NULL, NULL, free_member);
	roster->container = jvm_container(target->description->process);
	roster->stale = true;
	return roster;
}

void roster_free(struct roster *roster)
{
	g_hash_table_unref(roster->members);
	g_clear_pointer(&roster->listed, g_array_unref);
	g_free(roster->container);
	g_free(roster->main);
	g_free(roster);
}

static struct member *enrol(struct roster *roster, uint32_t own_tid)
{
	struct member *member =
		g_hash_table_lookup(roster->members, GUINT_TO_POINTER(own_tid));

	if (!member) {
		member = g_new0(struct member, 1);
		member->thread.own_tid = own_tid;
		g_hash_table_insert(roster->members, GUINT_TO_POINTER(own_tid),
				    member);
		roster->stale = true;
	}
	return member;
}

static void read_java_threads(struct roster *roster, GArray *threads)
{
	for (unsigned int i = 0; i < threads->len; i++) {
		const struct jstack_thread *thread =
			&g_array_index(threads, struct jstack_thread, i);
		struct member *member = enrol(roster, thread->own_tid);

		if (member->thread.java_thread != thread->java_thread)
			member->edition = 0;
		member->thread = *thread;
	}
}

static GArray *java_threads(const struct roster *roster)
{
	const struct description *description = roster->target->description;

	if (description_layout(description))
		return jvm_threads(description->jvm);
	return g_array_new(FALSE, FALSE, sizeof(struct jstack_thread));
}

/* Forgets the Java threads that have ended, and adds the others to @threads. */
static void merge_others(struct roster *roster, GArray *threads)
{
	unsigned int nr_java = threads->len;
	bool crowded = g_hash_table_size(roster->members) >
		       nr_java + MAX_OTHERS;
	GHashTableIter iter;
	void *value;

	g_hash_table_iter_init(&iter, roster->members);
	while (g_hash_table_iter_next(&iter, NULL, &value)) {
		const struct member *member = value;

		if (nr_java &&
		    bsearch(&member->thread, threads->data, nr_java,
			    sizeof(member->thread), jvm_threads_compare))
			continue;
		if (member->thread.java_thread || crowded)
			g_hash_table_iter_remove(&iter);
		else
			g_array_append_val(threads, member->thread);
	}
	g_array_sort(threads, jvm_threads_compare);
	roster->last = NULL;
}

static void list_threads(struct roster *roster)
{
	int64_t start = g_get_monotonic_time();

	if (roster->listed || start < roster->next_read_us ||
	    !process_is_current(roster->target->description->process))
		return;
	roster->listed = java_threads(roster);
	read_java_threads(roster, roster->listed);
	/* A short list is read whenever asked for, so that brief threads get names. */
	if (roster->listed->len > MANY_THREADS)
		roster->next_read_us =
			start +
			LISTING_SHARE * (g_get_monotonic_time() - start);
}

static void outdate_origin(void *own_tid, void *member, void *unused)
{
	((struct member *)member)->edition = 0;
}

static void learn_main(struct roster *roster)
{
	const struct description *description = roster->target->description;

	if (roster->asked_main || !description_layout(description))
		return;
	roster->asked_main = true;
	roster->main = jvm_main_class(description->jvm);
	g_hash_table_foreach(roster->members, outdate_origin, NULL);
}

void roster_log_end(const struct roster *roster)
{
	if (roster->asked_main)
		notice("JVM %d (%s%s%s) has exited or crashed; its samples are kept",
		       process_pid(roster->target->description->process),
		       roster->main ?: "no main class",
		       roster->container ? " in " : "",
		       roster->container ?: "");
}

void roster_catch_up(struct roster *roster)
{
	learn_main(roster);
	if (roster->stale)
		list_threads(roster);
	if (!roster->listed)
		return;
	merge_others(roster, roster->listed);
	target_set_threads(roster->target, roster->listed);
	g_clear_pointer(&roster->listed, g_array_unref);
	roster->stale = false;
}

void roster_doubt(struct roster *roster)
{
	roster->stale = true;
}

bool roster_is_java(const struct roster *roster, uint32_t own_tid)
{
	const struct member *member =
		g_hash_table_lookup(roster->members, GUINT_TO_POINTER(own_tid));

	return member && member->thread.java_thread;
}

/* A new thread, a renamed one, or another one with an old tid. */
static void meet(struct roster *roster, struct member *member,
		 const char comm[COMM_BYTES])
{
	bool is_known = member->thread.java_thread && !member->comm[0];

	memcpy(member->comm, comm, COMM_BYTES);
	member->edition = 0;
	if (is_known)
		return;
	roster->stale = true;
	list_threads(roster);
}

struct member *roster_member(struct roster *roster, uint32_t own_tid,
			     const char comm[COMM_BYTES])
{
	if (!roster->last || roster->last->thread.own_tid != own_tid)
		roster->last = enrol(roster, own_tid);
	if (memcmp(roster->last->comm, comm, COMM_BYTES) != 0)
		meet(roster, roster->last, comm);
	return roster->last;
}

/* Once a thread has ended, the name that it had is still the best. */
static void rename_member(struct roster *roster, struct member *member)
{
	struct jvm *jvm = roster->target->description->jvm;
	uint64_t java_thread = member->thread.java_thread;
	char *name = java_thread ? jvm_thread_name(jvm, java_thread) : NULL;

	if (name && jvm_thread_tid(jvm, java_thread) != member->thread.own_tid)
		g_clear_pointer(&name, g_free);
	if (!name && java_thread && member->name)
		return;
	g_free(member->name);
	member->name = name  ?:
			       g_utf8_make_valid(member->comm,
						 (gssize)strnlen(member->comm,
								 COMM_BYTES));
}

uint32_t roster_origin(struct roster *roster, struct member *member, pid_t tid,
		       const char *state, uint64_t now_ns)
{
	struct process *process = roster->target->description->process;
	const struct ledger *ledger = roster->ledger;
	bool old_name =
		ledger->wants_threads &&
		(!member->edition || now_ns > member->named_ns + NAME_LIFE_NS);
	struct origin origin;

	if (member->edition == ledger->edition && !old_name && !state)
		return member->origin;
	if (old_name) {
		rename_member(roster, member);
		member->named_ns = now_ns;
	}
	origin = (struct origin){
		.pid = process_pid(process),
		.process = process_name(process),
		.container = roster->container,
		.tid = ledger->wants_threads ? tid : 0,
		.thread = member->name,
		.state = state,
		.main = roster->main,
	};
	member->edition = ledger->edition;
	member->origin = profile_origin(ledger->profile, &origin);
	return member->origin;
}
