// SPDX-License-Identifier: GPL-2.0
#include "record/wall.h"

#include <errno.h>

#include "describe/hotspot/heap.h"
#include "describe/hotspot/threads.h"
#include "session/still.h"

struct watched {
	pid_t tid;
	uint64_t owed;
	bool was_running; /* at the last tick */
	/* What its last walk found, which holds until it runs: */
	struct still_stamp stamp;
	uint32_t edition; /* of the ledger; 0 if there was no walk */
	struct named_stack stack;
	bool wanted;
	bool state_in_doubt; /* a collection was moving its Thread object */
};

struct wall {
	struct subject *subject;
	struct local_walk *walk;
	GHashTable *threads; /* struct watched, by tid */
	bool relist;
};

struct wall *wall_new(struct subject *subject)
{
	struct wall *wall = g_new0(struct wall, 1);

	wall->subject = subject;
	wall->walk = local_walk_new(subject->description,
				    subject->ledger->options->depth);
	wall->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return wall;
}

void wall_free(struct wall *wall)
{
	g_hash_table_unref(wall->threads);
	local_walk_free(wall->walk);
	g_free(wall);
}

static bool is_wanted(const struct wall *wall, const char *state)
{
	return ledger_wants_state(wall->subject->ledger, state);
}

uint64_t wall_claim(struct wall *wall, pid_t tid)
{
	struct watched *thread =
		g_hash_table_lookup(wall->threads, GINT_TO_POINTER(tid));
	uint64_t owed = thread ? thread->owed : 0;

	if (thread)
		thread->owed = 0;
	return is_wanted(wall, STATE_RUNNABLE) ? owed : 0;
}

static void list_threads(struct wall *wall)
{
	g_autoptr(GArray) tids =
		tasks_list(wall->subject->description->process);
	g_autoptr(GHashTable) old = wall->threads;

	wall->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	for (unsigned int i = 0; i < tids->len; i++) {
		pid_t tid = g_array_index(tids, pid_t, i);
		void *thread;

		if (!g_hash_table_steal_extended(old, GINT_TO_POINTER(tid),
						 NULL, &thread))
			thread = g_memdup2(&(struct watched){ .tid = tid },
					   sizeof(struct watched));
		g_hash_table_insert(wall->threads, GINT_TO_POINTER(tid),
				    thread);
	}
	wall->relist = false;
}

/* A Java thread's own, as a thread dump has it; else the scheduler's. */
static const char *state_of(const struct wall *wall, struct watched *thread,
			    const struct member *member,
			    const struct task_status *status)
{
	struct jvm *jvm = wall->subject->description->jvm;
	uint64_t java_thread = member->thread.java_thread;
	const char *state = java_thread ? jvm_thread_state(jvm, java_thread) :
					  NULL;

	thread->state_in_doubt = java_thread && !state &&
				 heap_collections(jvm).is_under_way;
	return state ?: status->state == 'R' ? STATE_RUNNABLE : "WAITING";
}

static bool walk_again(struct wall *wall, struct watched *thread,
		       uint64_t switches)
{
	struct subject *subject = wall->subject;
	struct process *process = subject->description->process;
	struct still_thread still = { .tid = thread->tid };
	struct task_status status;
	struct member *member;
	struct raw_stack raw;
	const char *state;

	if (!task_status(process, thread->tid, &status))
		return false;
	member = roster_member(subject->roster, status.own_tid, status.comm);
	state = state_of(wall, thread, member, &status);
	still.java = &member->thread;
	if (still_walk(wall->walk, subject->description, subject->target,
		       &still) != THREAD_STILL)
		return false;
	/* The state goes with the stack only if it has not run in between. */
	if (still.stamp.switches != switches)
		state = state_of(wall, thread, member, &status);

	thread->stamp = still.stamp;
	subject->sample_generation = still.stamp.generation;
	thread->wanted = is_wanted(wall, state);
	raw = (struct raw_stack){
		still.stack.frames, still.stack.nr_frames, still.stack.end,
		roster_origin(subject->roster, member, thread->tid, state,
			      g_get_monotonic_time() * 1000)
	};
	if (thread->wanted)
		thread->stack = subject_name_stack(subject, &raw);
	thread->edition = subject->ledger->edition;
	return true;
}

static void credit(struct wall *wall, struct watched *thread, uint64_t ticks)
{
	struct subject *subject = wall->subject;

	if (thread->was_running)
		thread->owed += ticks;
	else if (thread->wanted && ticks)
		ledger_count(subject->ledger, subject_pid(subject),
			     thread->stack, thread->stamp.end, ticks);
}

static bool is_unmoved(const struct wall *wall, const struct watched *thread,
		       uint64_t switches)
{
	const struct subject *subject = wall->subject;

	if (thread->state_in_doubt &&
	    !heap_collections(subject->description->jvm).is_under_way)
		return false;
	return thread->edition == subject->ledger->edition &&
	       still_holds(&thread->stamp, subject->description, switches);
}

/*
 * The reader falls behind when the target is busy, so missed ticks must not all
 * go to what comes after. Half go to what the thread was last seen doing.
 */
static void tick_thread(struct wall *wall, struct watched *thread,
			uint64_t ticks)
{
	bool was_seen = thread->was_running ||
			thread->edition == wall->subject->ledger->edition;
	uint64_t earlier = was_seen ? ticks / 2 : 0;
	struct jstack_registers registers;
	bool is_off_cpu = target_registers(wall->subject->target, thread->tid,
					   &registers);

	if (!is_off_cpu && errno != EBUSY) {
		wall->relist = true;
		return;
	}
	credit(wall, thread, earlier);
	thread->was_running = !is_off_cpu ||
			      !(is_unmoved(wall, thread, registers.switches) ||
				walk_again(wall, thread, registers.switches));
	credit(wall, thread, ticks - earlier);
}

void wall_tick(struct wall *wall, uint64_t ticks)
{
	GHashTableIter iter;
	void *thread;

	if (wall->relist || tasks_count(wall->subject->description->process) !=
				    g_hash_table_size(wall->threads))
		list_threads(wall);
	g_hash_table_iter_init(&iter, wall->threads);
	while (g_hash_table_iter_next(&iter, NULL, &thread))
		tick_thread(wall, thread, ticks);
}
