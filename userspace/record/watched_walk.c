// SPDX-License-Identifier: GPL-2.0
/* Checks whether a thread has run, and walks one that is off the CPU. */
#include "record/watched.h"

#include <errno.h>

#include "hotspot/heap.h"
#include "hotspot/threads.h"
#include "record/locks.h"
#include "util/clock.h"

static bool get_registers(const struct wall *wall, const struct watched *thread,
			  struct jstack_registers *registers)
{
	return session_registers(wall->target->session, wall->target->cookie,
				 thread->tid, registers);
}

/* A Java thread's own, as a thread dump has it; else the scheduler's. */
static const char *state_of(const struct wall *wall, struct watched *thread,
			    uint64_t java_thread,
			    const struct task_status *status)
{
	struct jvm *jvm = wall->description->jvm;
	const char *state = java_thread ? jvm_thread_state(jvm, java_thread) :
					  NULL;

	thread->state_in_doubt = java_thread && !state &&
				 heap_collections(jvm).is_under_way;
	return state ?: status->state == 'R' ? STATE_RUNNABLE : "WAITING";
}

static bool rests_since_walk(const struct wall *wall,
			     const struct watched *thread,
			     const struct off_cpu_thread *walked)
{
	struct jstack_registers now;

	return get_registers(wall, thread, &now) &&
	       now.switches == walked->stamp.switches;
}

/* The state and lock that go with the walk; NULL if the thread has run since. */
static const char *state_at(const struct wall *wall, struct watched *thread,
			    const struct off_cpu_thread *walked,
			    const struct task_status *status, char **lock_class)
{
	const struct jstack_frame *leaf = walked->stack.frames;
	uint64_t java_thread = walked->java->java_thread;
	const char *state;

	/* Only native code, the VM's, takes a thread out of this state and back. */
	thread->state_in_doubt = false;
	if (walked->stack.nr_frames && (leaf->kind == JSTACK_FRAME_COMPILED ||
					leaf->kind == JSTACK_FRAME_INTERPRETED))
		return STATE_RUNNABLE;
	state = state_of(wall, thread, java_thread, status);
	if (wall->locks && java_thread && !g_str_equal(state, STATE_RUNNABLE)) {
		thread->state_in_doubt |=
			heap_collections(wall->description->jvm).is_under_way;
		*lock_class = locks_awaited_class(wall->locks, java_thread);
	}
	return rests_since_walk(wall, thread, walked) ? state : NULL;
}

static uint32_t name_stack(struct wall *wall, enum event_kind kind,
			   struct known_thread *known, const char *state,
			   struct raw_stack raw)
{
	raw.origin = sampled_process_origin(wall->sampled, kind, known, state,
					    g_get_monotonic_time() * 1000);
	return sampled_process_stack(wall->sampled, kind, &raw);
}

static void keep_stack(struct wall *wall, struct watched *thread,
		       struct known_thread *known,
		       const struct off_cpu_thread *walked, const char *state,
		       const char *lock_class)
{
	struct raw_stack raw = { walked->stack.frames, walked->stack.nr_frames,
				 walked->stack.end, walked->stamp.generation };

	watched_end_run(wall, thread);
	thread->is_off_cpu = thread->has_stack = true;
	thread->switches = walked->stamp.switches;
	thread->stamp = walked->stamp;
	thread->profile_nr = wall->aggregator->profile_nr;
	thread->own_tid = known->thread.own_tid;
	thread->java_thread = known->thread.java_thread;
	thread->wanted = wants_state(wall, state);
	thread->has_contended |= !!lock_class;
	g_free(thread->lock_class);
	thread->lock_class = g_strdup(lock_class);
	thread->is_plain = thread->java_thread && !thread->state_in_doubt &&
			   !lock_class &&
			   thread->stamp.end <= JSTACK_END_TRUNCATED;
	if (thread->wanted)
		thread->stack = name_stack(wall, EVENT_WALL, known, state, raw);
	if (lock_class && records(wall, EVENT_LOCK)) {
		raw_stack_trim_to_java(&raw);
		raw.class = sampled_process_class(wall->sampled, EVENT_LOCK,
						  lock_class);
		thread->lock_stack =
			name_stack(wall, EVENT_LOCK, known, state, raw);
	}
}

/* Without -e wall, only a thread that waits for a lock is worth a walk. */
static const char *state_unless_contended(const struct wall *wall,
					  struct watched *thread,
					  struct off_cpu_thread *unwalked,
					  const struct task_status *status)
{
	g_autofree char *lock_class = NULL;
	const char *state;

	unwalked->stamp.switches = thread->switches;
	state = state_at(wall, thread, unwalked, status, &lock_class);
	return lock_class ? NULL : state;
}

/* NULL if it has gone. */
static struct known_thread *identify(struct wall *wall,
				     const struct watched *thread,
				     struct task_status *status)
{
	if (!task_status(wall->description->process, thread->tid, status))
		return NULL;
	return thread_table_get(wall->sampled->learner.threads, thread->tid,
				status->own_tid, status->comm);
}

/* A thread that has run since its check may have another name by the time of its walk. */
static bool name_fits_walk(struct wall *wall, const struct watched *thread,
			   const struct off_cpu_thread *walked,
			   struct task_status *status)
{
	return walked->stamp.switches == thread->switches ||
	       (identify(wall, thread, status) &&
		rests_since_walk(wall, thread, walked));
}

void watched_walk_on_kept_pages(struct wall *wall, struct watched *thread)
{
	struct off_cpu_thread walked = {
		.tid = thread->tid, .earlier_switches = &thread->switches
	};
	struct task_status status;
	struct known_thread *known = identify(wall, thread, &status);
	g_autofree char *lock_class = NULL;
	const char *state = NULL;

	if (!known) {
		watched_count_gone(wall, thread);
		return;
	}
	walked.java = &known->thread;
	if (!records(wall, EVENT_WALL))
		state = state_unless_contended(wall, thread, &walked, &status);
	if (!state &&
	    off_cpu_walk(wall->walk, wall->description, wall->target,
			 &walked) == THREAD_OFF_CPU &&
	    name_fits_walk(wall, thread, &walked, &status))
		state = state_at(wall, thread, &walked, &status, &lock_class);
	if (!state) {
		if (thread->has_contended && thread->counted < wall->tick)
			watched_miss_for_locks(wall, thread, 1);
		watched_count_running(wall, thread);
		return;
	}
	if (walked.stamp.switches != thread->switches) {
		watched_lose_track(wall, thread);
		activate(wall, thread);
	}
	keep_stack(wall, thread, known, &walked, state, lock_class);
	watched_count_off_cpu(wall, thread);
}

void watched_walk(struct wall *wall, struct watched *thread)
{
	local_walk_forget(wall->walk);
	watched_walk_on_kept_pages(wall, thread);
}

void watched_check(struct wall *wall, struct watched *thread)
{
	struct jstack_registers registers;

	if (!get_registers(wall, thread, &registers)) {
		if (errno == EBUSY)
			watched_count_running(wall, thread);
		else
			watched_count_gone(wall, thread);
		return;
	}
	if (!thread->is_off_cpu || registers.switches != thread->switches) {
		watched_lose_track(wall, thread);
		activate(wall, thread);
		thread->switches = registers.switches;
		thread->is_off_cpu = true;
		thread->is_gone = false;
	}
	thread->has_stack = thread->has_stack &&
			    watched_stack_holds(wall, thread);
	if (thread->has_stack)
		watched_count_off_cpu(wall, thread);
}

void watched_catch_up(struct wall *wall, struct watched *thread,
		      int64_t deadline_us)
{
	struct jstack_registers registers;

	if (thread->counted == wall->tick || !thread->is_off_cpu ||
	    !get_registers(wall, thread, &registers) ||
	    registers.switches != thread->switches)
		return;
	if (thread->has_stack && watched_stack_holds(wall, thread))
		watched_count_off_cpu(wall, thread);
	else if (thread_cpu_us() < deadline_us)
		watched_walk(wall, thread);
}
