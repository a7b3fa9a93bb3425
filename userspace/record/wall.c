// SPDX-License-Identifier: GPL-2.0
#include "record/wall.h"

#include <errno.h>

#include "hotspot/heap.h"
#include "hotspot/threads.h"
#include "record/locks.h"
#include "target/off_cpu.h"
#include "util/clock.h"

/* A thread is active until so many ticks have passed without its running. */
#define ACTIVE_TICKS 40
/* A thread keeps its place in the queue for so many walks in a row. */
#define MAX_TURNS 4
#define TICKS_PER_TURN 4
/* There are several samples to a tick; a thread that is owed more gets none. */
#define MAX_OWED 8
/* However fast threads come and go, listing them takes one part in so many. */
#define LISTING_SHARE 10
/* Reading the CPU clock costs about as much as a check. */
#define CHECKS_PER_READING 16
/* The module is asked about so many resting threads at once. */
#define RESTING_BATCH 512
/* Enough to meet the usual libraries, whose rules and names take long to read. */
#define FIRST_WALKS 64
/* The ticks of a thread at rest are one sample, for up to this long. */
#define MAX_RUN_NS 2000000000

struct watched {
	GList link; /* in @queue */
	GQueue *queue;
	pid_t tid;
	uint32_t own_tid;
	uint64_t counted; /* the last tick that has been accounted for */
	uint64_t moved;	  /* the last tick at which it was found to have run */
	uint64_t rested;  /* the tick at which it has all its turns again */
	uint64_t switches; /* when checked, at or before the tick after @counted */
	bool is_off_cpu; /* it was off the CPU then */
	bool is_gone;
	bool has_contended;

	unsigned int owed;
	uint64_t owed_ns; /* since when */

	/* The last ticks that were counted, which are not in the profile yet. */
	uint64_t run_ticks;
	int64_t run_ns; /* the time of the first */

	/* What a walk found at @switches: */
	bool has_stack;
	bool wanted;
	uint64_t java_thread; /* or 0 */
	bool state_in_doubt;  /* a collection was moving its Thread object */
	uint32_t profile_nr;  /* of the aggregator */
	struct off_cpu_stamp stamp;
	uint32_t stack;
	char *lock_class; /* of the lock that it waits for, or NULL */
	uint32_t lock_stack;
};

struct wall {
	struct sampled_process *sampled;
	/* These three are @sampled's. */
	struct aggregator *aggregator;
	struct description *description;
	struct target *target;
	struct local_walk *walk;
	struct locks *locks; /* or NULL */
	GHashTable *threads; /* struct watched, by tid */
	GQueue active;	     /* those that often need a walk go to the back */
	GQueue idle; /* the one whose last check is oldest comes first */
	uint64_t tick;
	int64_t tick_ns; /* its time */
	uint64_t period_ns;
	int64_t next_list_us;
	bool relist;
};

static void free_watched(void *data)
{
	struct watched *thread = data;

	g_free(thread->lock_class);
	g_free(thread);
}

static bool records(const struct wall *wall, enum event_kind kind)
{
	return wall->aggregator->profiles[kind];
}

struct wall *wall_new(struct sampled_process *sampled)
{
	struct wall *wall = g_new0(struct wall, 1);

	wall->sampled = sampled;
	wall->aggregator = sampled->aggregator;
	wall->description = sampled->learner.description;
	wall->target = sampled->learner.target;
	wall->walk = local_walk_new(wall->description,
				    sampled->aggregator->options->depth);
	wall->threads = g_hash_table_new_full(NULL, NULL, NULL, free_watched);
	wall->period_ns = sampled->aggregator->options->tick_ns;
	if (records(wall, EVENT_LOCK) || records(wall, EVENT_HOLDER))
		wall->locks = locks_new(sampled, wall->walk);
	return wall;
}

void wall_free(struct wall *wall)
{
	wall_write_off(wall, true);
	g_hash_table_unref(wall->threads);
	g_clear_pointer(&wall->locks, locks_free);
	local_walk_free(wall->walk);
	g_free(wall);
}

static bool get_registers(const struct wall *wall, const struct watched *thread,
			  struct jstack_registers *registers)
{
	return session_registers(wall->target->session, wall->target->cookie,
				 thread->tid, registers);
}

static void put_last(GQueue *queue, struct watched *thread)
{
	if (thread->queue)
		g_queue_unlink(thread->queue, &thread->link);
	thread->queue = queue;
	g_queue_push_tail_link(queue, &thread->link);
}

static void activate(struct wall *wall, struct watched *thread)
{
	thread->moved = wall->tick;
	if (thread->queue == &wall->active)
		return;
	g_queue_unlink(thread->queue, &thread->link);
	thread->queue = &wall->active;
	g_queue_push_head_link(&wall->active, &thread->link);
}

/* ---- Accounting */

static bool wants_state(const struct wall *wall, const char *state)
{
	return records(wall, EVENT_WALL) &&
	       aggregator_wants_state(wall->aggregator, state);
}

static void end_run(struct wall *wall, struct watched *thread)
{
	struct sample sample = { thread->run_ns, thread->stack,
				 (double)thread->run_ticks,
				 thread->run_ticks * wall->period_ns };

	if (!thread->run_ticks)
		return;
	thread->run_ticks = 0;
	if (thread->wanted)
		sampled_process_count(wall->sampled, EVENT_WALL, sample);
	sample.stack = thread->lock_stack;
	if (thread->lock_class && records(wall, EVENT_LOCK))
		sampled_process_count(wall->sampled, EVENT_LOCK, sample);
}

/* A thread that has been walked, and never found waiting for a lock, is no loss. */
static void miss_for_locks(struct wall *wall, const struct watched *thread,
			   uint64_t ticks)
{
	if (thread->profile_nr && !thread->has_contended)
		return;
	aggregator_count_missed(wall->aggregator, EVENT_LOCK, ticks);
	aggregator_count_missed(wall->aggregator, EVENT_HOLDER, ticks);
}

static void miss_through(struct wall *wall, struct watched *thread,
			 uint64_t tick)
{
	end_run(wall, thread);
	if (thread->counted >= tick)
		return;
	if (!thread->is_gone) {
		aggregator_count_missed(wall->aggregator, EVENT_WALL,
					tick - thread->counted);
		miss_for_locks(wall, thread, tick - thread->counted);
	}
	thread->counted = tick;
}

/* It has run, and there is no telling where it was before this tick. */
static void lose_track(struct wall *wall, struct watched *thread)
{
	miss_through(wall, thread, wall->tick - !!wall->tick);
	thread->is_off_cpu = thread->has_stack = false;
}

static void miss_owed(struct wall *wall, struct watched *thread)
{
	aggregator_count_missed(wall->aggregator, EVENT_WALL, thread->owed);
	thread->owed = 0;
}

static void count_running(struct wall *wall, struct watched *thread)
{
	lose_track(wall, thread);
	activate(wall, thread);
	if (thread->counted == wall->tick)
		return;
	thread->counted = wall->tick;
	if (!wants_state(wall, STATE_RUNNABLE))
		return;
	if (thread->owed == MAX_OWED)
		miss_owed(wall, thread);
	if (!thread->owed++)
		thread->owed_ns = g_get_monotonic_time() * 1000;
}

static void count_off_cpu(struct wall *wall, struct watched *thread)
{
	uint64_t ticks = wall->tick - thread->counted;
	int64_t first_ns =
		wall->tick_ns - (int64_t)((ticks - 1) * wall->period_ns);

	if (!ticks)
		return;
	if (!thread->run_ticks)
		thread->run_ns = first_ns;
	thread->run_ticks += ticks;
	thread->counted = wall->tick;
	if (thread->run_ticks * wall->period_ns >= MAX_RUN_NS)
		end_run(wall, thread);
	if (thread->lock_class && records(wall, EVENT_HOLDER))
		locks_charge_holder(
			wall->locks, thread->java_thread, thread->lock_class,
			(struct sample){ first_ns, .count = (double)ticks });
}

/* It has ended; or it never has user registers, as an io_uring worker. */
static void count_gone(struct wall *wall, struct watched *thread)
{
	lose_track(wall, thread);
	miss_owed(wall, thread);
	thread->counted = wall->tick;
	wall->relist |= !thread->is_gone;
	thread->is_gone = true;
}

void wall_write_off(struct wall *wall, bool owed)
{
	GHashTableIter iter;
	void *thread;

	if (wall->locks)
		locks_retry(wall->locks, true);
	g_hash_table_iter_init(&iter, wall->threads);
	while (g_hash_table_iter_next(&iter, NULL, &thread)) {
		miss_through(wall, thread, wall->tick);
		if (owed)
			miss_owed(wall, thread);
	}
}

/* ---- CPU samples */

void wall_take_sample(struct wall *wall, struct known_thread *known,
		      struct raw_stack raw, uint64_t time_ns)
{
	struct watched *thread =
		g_hash_table_lookup(wall->threads, GINT_TO_POINTER(known->tid));
	struct sample sample = { (int64_t)time_ns, .count = 1 };

	if (wall->locks)
		locks_take_sample(wall->locks, known, raw, time_ns);
	wall->relist |= !thread;
	if (!thread)
		return;
	activate(wall, thread);
	/* A sample from before the tick would favour the start of a spell of work. */
	if (!thread->owed || time_ns < thread->owed_ns)
		return;
	thread->owed--;
	raw.origin = sampled_process_origin(wall->sampled, EVENT_WALL, known,
					    STATE_RUNNABLE, time_ns);
	sample.stack = sampled_process_stack(wall->sampled, EVENT_WALL, &raw);
	sampled_process_count(wall->sampled, EVENT_WALL, sample);
}

bool wall_awaits_samples(const struct wall *wall)
{
	for (const GList *link = wall->active.head; link; link = link->next)
		if (((const struct watched *)link->data)->owed)
			return true;
	return false;
}

bool wall_awaits_holders(struct wall *wall)
{
	return wall->locks && locks_retry(wall->locks, false);
}

/* ---- One thread */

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

	end_run(wall, thread);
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

/* Its last check must have come before the last local_walk_forget(). */
static void walk_on_kept_pages(struct wall *wall, struct watched *thread)
{
	struct off_cpu_thread walked = {
		.tid = thread->tid, .earlier_switches = &thread->switches
	};
	struct task_status status;
	struct known_thread *known = identify(wall, thread, &status);
	g_autofree char *lock_class = NULL;
	const char *state = NULL;

	if (!known) {
		count_gone(wall, thread);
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
			miss_for_locks(wall, thread, 1);
		count_running(wall, thread);
		return;
	}
	if (walked.stamp.switches != thread->switches) {
		lose_track(wall, thread);
		activate(wall, thread);
	}
	keep_stack(wall, thread, known, &walked, state, lock_class);
	count_off_cpu(wall, thread);
}

static void walk_thread(struct wall *wall, struct watched *thread)
{
	local_walk_forget(wall->walk);
	walk_on_kept_pages(wall, thread);
}

static bool is_java_now(const struct wall *wall, const struct watched *thread)
{
	const struct known_thread *known = thread_table_find(
		wall->sampled->learner.threads, thread->own_tid);

	return known && known->thread.java_thread;
}

/* Of a thread that has not run: would another walk find nothing better? */
static bool stack_holds(const struct wall *wall, const struct watched *thread)
{
	if (thread->state_in_doubt &&
	    !heap_collections(wall->description->jvm).is_under_way)
		return false;
	if (!thread->java_thread && is_java_now(wall, thread))
		return false;
	return thread->profile_nr == wall->aggregator->profile_nr &&
	       off_cpu_walk_holds(&thread->stamp, wall->description,
				  thread->switches);
}

static void check_thread(struct wall *wall, struct watched *thread)
{
	struct jstack_registers registers;

	if (!get_registers(wall, thread, &registers)) {
		if (errno == EBUSY)
			count_running(wall, thread);
		else
			count_gone(wall, thread);
		return;
	}
	if (!thread->is_off_cpu || registers.switches != thread->switches) {
		lose_track(wall, thread);
		activate(wall, thread);
		thread->switches = registers.switches;
		thread->is_off_cpu = true;
		thread->is_gone = false;
	}
	thread->has_stack = thread->has_stack && stack_holds(wall, thread);
	if (thread->has_stack)
		count_off_cpu(wall, thread);
}

/* Its walk is known to hold at this tick, so it needs no check of its own. */
static bool is_settled(const struct wall *wall, const struct watched *thread)
{
	return thread->has_stack && thread->counted == wall->tick;
}

static bool needs_walk(const struct wall *wall, const struct watched *thread)
{
	return thread->is_off_cpu && !thread->has_stack &&
	       thread->counted < wall->tick;
}

/* ---- All threads */

static struct watched *watch(struct wall *wall, pid_t tid, bool is_new)
{
	struct watched *thread = g_new0(struct watched, 1);

	thread->link.data = thread;
	thread->tid = tid;
	thread->counted = wall->tick - !!wall->tick;
	put_last(&wall->idle, thread);
	check_thread(wall, thread);
	if (thread->is_off_cpu && !is_new)
		put_last(&wall->idle, thread);
	return thread;
}

static void unwatch(void *tid, void *data, void *wall)
{
	struct watched *thread = data;

	count_gone(wall, thread);
	g_queue_unlink(thread->queue, &thread->link);
}

static void list_threads(struct wall *wall)
{
	int64_t start_us = g_get_monotonic_time(), used_us = thread_cpu_us();
	g_autoptr(GArray) tids = tasks_list(wall->description->process);
	g_autoptr(GHashTable) old = wall->threads;
	bool is_first = !wall->next_list_us;

	wall->threads = g_hash_table_new_full(NULL, NULL, NULL, free_watched);
	for (unsigned int i = 0; i < tids->len; i++) {
		void *tid = GINT_TO_POINTER(g_array_index(tids, pid_t, i));
		void *thread;

		if (g_hash_table_contains(wall->threads, tid))
			continue;
		if (!g_hash_table_steal_extended(old, tid, NULL, &thread))
			thread = watch(wall, GPOINTER_TO_INT(tid), !is_first);
		g_hash_table_insert(wall->threads, tid, thread);
	}
	g_hash_table_foreach(old, unwatch, wall);
	wall->relist = false;
	wall->next_list_us =
		start_us + LISTING_SHARE * (thread_cpu_us() - used_us);
}

void wall_prepare(struct wall *wall)
{
	list_threads(wall);
	for (size_t n = MIN(wall->idle.length, FIRST_WALKS); n; n--) {
		struct watched *thread = wall->idle.head->data;

		put_last(&wall->idle, thread);
		walk_thread(wall, thread);
	}
}

void wall_advance(struct wall *wall, uint64_t ticks)
{
	unsigned int count = tasks_count(wall->description->process);
	unsigned int known = g_hash_table_size(wall->threads);

	wall->tick += ticks;
	wall->tick_ns = g_get_monotonic_time() * 1000;
	if (!wall->relist && count == known)
		return;
	if (g_get_monotonic_time() >= wall->next_list_us)
		list_threads(wall);
	else if (count > known)
		aggregator_count_missed(wall->aggregator, EVENT_WALL,
					(count - known) * ticks);
}

/* Returns false if the module cannot tell. */
static bool count_resting(struct wall *wall, struct watched *const *threads,
			  const struct jstack_resting_thread *asked, int count)
{
	for (int i = 0; i < count; i++) {
		int resting = session_count_resting(wall->target->session,
						    wall->target->cookie,
						    asked + i, count - i);

		if (resting < 0)
			return false;
		for (int end = i + resting; i < end; i++)
			if (stack_holds(wall, threads[i]))
				count_off_cpu(wall, threads[i]);
	}
	return true;
}

static void settle_queue(struct wall *wall, GQueue *queue, int64_t deadline_us)
{
	struct jstack_resting_thread asked[RESTING_BATCH];
	struct watched *threads[RESTING_BATCH];
	const GList *link = queue->head;

	while (link && thread_cpu_us() < deadline_us) {
		int count = 0;

		for (; link && count < RESTING_BATCH; link = link->next) {
			struct watched *thread = link->data;

			if (!thread->has_stack)
				continue;
			threads[count] = thread;
			asked[count++] = (struct jstack_resting_thread){
				.tid = thread->tid, .switches = thread->switches
			};
		}
		if (!count_resting(wall, threads, asked, count))
			return;
	}
}

void wall_check_resting(struct wall *wall, int64_t deadline_us)
{
	settle_queue(wall, &wall->active, deadline_us);
	settle_queue(wall, &wall->idle, deadline_us);
}

static bool is_past(int64_t deadline_us, unsigned int *checks)
{
	return (*checks)++ % CHECKS_PER_READING == 0 &&
	       thread_cpu_us() >= deadline_us;
}

void wall_check_active(struct wall *wall, int64_t deadline_us)
{
	unsigned int checks = 0;

	for (GList *link = wall->active.head, *next; link; link = next) {
		struct watched *thread = link->data;

		next = link->next;
		if (!is_settled(wall, thread)) {
			if (is_past(deadline_us, &checks))
				return;
			check_thread(wall, thread);
		}
		if (wall->tick - thread->moved > ACTIVE_TICKS &&
		    !(thread->lock_class && records(wall, EVENT_HOLDER)))
			put_last(&wall->idle, thread);
	}
}

/* Returns whether it has any left. One comes back every few ticks. */
static bool spend_turn(const struct wall *wall, struct watched *thread)
{
	uint64_t limit = wall->tick + (uint64_t)MAX_TURNS * TICKS_PER_TURN;

	thread->rested = MAX(thread->rested, wall->tick) + TICKS_PER_TURN;
	thread->rested = MIN(thread->rested, limit);
	return thread->rested < limit;
}

/* If there is no time for all, those that need a walk most often go without. */
void wall_walk_active(struct wall *wall, int64_t deadline_us)
{
	local_walk_forget(wall->walk);
	for (GList *link = wall->active.head, *next; link; link = next) {
		struct watched *thread = link->data;

		next = link->next;
		if (!needs_walk(wall, thread))
			continue;
		if (thread_cpu_us() >= deadline_us)
			return;
		walk_on_kept_pages(wall, thread);
		if (!spend_turn(wall, thread))
			put_last(&wall->active, thread);
	}
}

void wall_sweep_idle(struct wall *wall, int64_t deadline_us)
{
	const GList *link = wall->idle.head;
	unsigned int checks = 0;

	for (size_t n = wall->idle.length; n; n--) {
		struct watched *thread = link->data;

		link = link->next;
		if (is_settled(wall, thread))
			continue;
		if (is_past(deadline_us, &checks))
			return;
		put_last(&wall->idle, thread);
		check_thread(wall, thread);
		if (thread->queue == &wall->idle && needs_walk(wall, thread)) {
			walk_thread(wall, thread);
			checks = 0;
		}
	}
}

/* No tick is due now, so a thread that has run gives nothing. */
static void catch_up_with(struct wall *wall, struct watched *thread,
			  int64_t deadline_us)
{
	struct jstack_registers registers;

	if (thread->counted == wall->tick || !thread->is_off_cpu ||
	    !get_registers(wall, thread, &registers) ||
	    registers.switches != thread->switches)
		return;
	if (thread->has_stack && stack_holds(wall, thread))
		count_off_cpu(wall, thread);
	else if (thread_cpu_us() < deadline_us)
		walk_thread(wall, thread);
}

void wall_catch_up(struct wall *wall, int64_t deadline_us)
{
	GHashTableIter iter;
	void *thread;

	g_hash_table_iter_init(&iter, wall->threads);
	while (g_hash_table_iter_next(&iter, NULL, &thread))
		catch_up_with(wall, thread, deadline_us);
}
