// SPDX-License-Identifier: GPL-2.0
/* Shares out each tick's work among a process's threads. */
#include "record/wall.h"

#include "record/locks.h"
#include "record/watched.h"
#include "util/clock.h"

/* A thread is active until so many ticks have passed without its running. */
#define ACTIVE_TICKS 40
/* A thread keeps its place in the queue for so many walks in a row. */
#define MAX_TURNS 4
#define TICKS_PER_TURN 4
/* However fast threads come and go, listing them takes one part in so many. */
#define LISTING_SHARE 10
/* Reading the CPU clock costs about as much as a check. */
#define CHECKS_PER_READING 16
/* The module is asked about so many resting threads at once. */
#define RESTING_BATCH 512
/* Enough to meet the usual libraries, whose rules and names take long to read. */
#define FIRST_WALKS 64

static void free_watched(void *data)
{
	struct watched *thread = data;

	g_free(thread->lock_class);
	g_free(thread);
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

void wall_write_off(struct wall *wall, bool owed)
{
	GHashTableIter iter;
	void *thread;

	if (wall->locks)
		locks_retry(wall->locks, true);
	g_hash_table_iter_init(&iter, wall->threads);
	while (g_hash_table_iter_next(&iter, NULL, &thread)) {
		watched_miss_through(wall, thread, wall->tick);
		if (owed)
			watched_miss_owed(wall, thread);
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

/* ---- Ticks */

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

static struct watched *watch(struct wall *wall, pid_t tid, bool is_new)
{
	struct watched *thread = g_new0(struct watched, 1);

	thread->link.data = thread;
	thread->tid = tid;
	thread->counted = wall->tick - !!wall->tick;
	put_last(&wall->idle, thread);
	watched_check(wall, thread);
	if (thread->is_off_cpu && !is_new)
		put_last(&wall->idle, thread);
	return thread;
}

static void unwatch(void *tid, void *data, void *wall)
{
	struct watched *thread = data;

	watched_count_gone(wall, thread);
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
		watched_walk(wall, thread);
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

/* Returns how many it has settled; or -1 if the module cannot tell. */
static int count_resting(struct wall *wall, struct watched *const *threads,
			 const struct jstack_resting_thread *asked, int count)
{
	int settled = 0;

	for (int i = 0, resting; i < count; i += resting + 1) {
		resting = session_count_resting(wall->target->session,
						wall->target->cookie, asked + i,
						count - i);
		if (resting < 0)
			return -1;
		settled +=
			(int)watched_count_rested(wall, threads + i, resting);
	}
	return settled;
}

/* Returns whether it has settled them all. */
static bool settle_queue(struct wall *wall, GQueue *queue, int64_t deadline_us)
{
	struct jstack_resting_thread asked[RESTING_BATCH];
	struct watched *threads[RESTING_BATCH];
	const GList *link = queue->head;
	unsigned int left = queue->length;

	while (link && thread_cpu_us() < deadline_us) {
		size_t count = 0;
		int settled;

		for (; link && count < RESTING_BATCH; link = link->next) {
			struct watched *thread = link->data;

			if (!thread->has_stack)
				continue;
			threads[count] = thread;
			asked[count].tid = thread->tid;
			asked[count].reserved = 0;
			asked[count++].switches = thread->switches;
		}
		settled = count_resting(wall, threads, asked, (int)count);
		if (settled < 0)
			break;
		left -= settled;
	}
	return !left;
}

void wall_check_resting(struct wall *wall, int64_t deadline_us)
{
	settle_queue(wall, &wall->active, deadline_us);
	wall->idle_are_settled = settle_queue(wall, &wall->idle, deadline_us);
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
			watched_check(wall, thread);
		}
		if (wall->tick - thread->moved > ACTIVE_TICKS &&
		    !(thread->lock_class && records(wall, EVENT_HOLDER))) {
			put_last(&wall->idle, thread);
			wall->idle_are_settled &= is_settled(wall, thread);
		}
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
		watched_walk_on_kept_pages(wall, thread);
		if (!spend_turn(wall, thread))
			put_last(&wall->active, thread);
	}
}

void wall_sweep_idle(struct wall *wall, int64_t deadline_us)
{
	const GList *link = wall->idle.head;
	unsigned int checks = 0;

	if (wall->idle_are_settled)
		return;
	for (size_t n = wall->idle.length; n; n--) {
		struct watched *thread = link->data;

		link = link->next;
		if (is_settled(wall, thread))
			continue;
		if (is_past(deadline_us, &checks))
			return;
		put_last(&wall->idle, thread);
		watched_check(wall, thread);
		if (thread->queue == &wall->idle && needs_walk(wall, thread)) {
			watched_walk(wall, thread);
			checks = 0;
		}
	}
}

void wall_catch_up(struct wall *wall, int64_t deadline_us)
{
	GHashTableIter iter;
	void *thread;

	g_hash_table_iter_init(&iter, wall->threads);
	while (g_hash_table_iter_next(&iter, NULL, &thread))
		watched_catch_up(wall, thread, deadline_us);
}
