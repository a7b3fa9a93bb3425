// SPDX-License-Identifier: GPL-2.0
#include "record/locks.h"

#include "hotspot/heap.h"
#include "hotspot/threads.h"
#include "hotspot/waits.h"
#include "target/off_cpu.h"

#define LOCKS "java/util/concurrent/locks/"
/* The longer it takes, the likelier that the holder let go and locked again. */
#define MAX_PENDING_US 10000

/* One tick of one waiter. */
struct charge {
	int64_t time_ns;
	int64_t asked_us;
	uint64_t waiter; /* these two are JavaThreads */
	uint64_t owner;
	uint32_t owner_tid; /* its own */
	uint32_t class;	    /* as in a raw_stack */
};

/* The last walk of a holder. */
struct holder {
	uint64_t switches;
	uint32_t class;
	uint32_t stack;
	int64_t walked_ns;
};

struct locks {
	struct sampled_process *sampled;
	struct description *description;
	struct local_walk *walk;
	GArray *threads; /* the JVM's, which @waits borrows */
	uint32_t profile_nr;
	struct waits *waits;
	GHashTable *holders; /* by own_tid */
	GArray *pending;     /* struct charge whose holder was running */
};

struct locks *locks_new(struct sampled_process *sampled,
			struct local_walk *walk)
{
	struct locks *locks = g_new(struct locks, 1);

	*locks = (struct locks){
		.sampled = sampled,
		.description = sampled->learner.description,
		.walk = walk,
		.holders = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.pending = g_array_new(FALSE, FALSE, sizeof(struct charge)),
	};
	return locks;
}

static void forget_threads(struct locks *locks)
{
	g_clear_pointer(&locks->waits, waits_free);
	g_clear_pointer(&locks->threads, g_array_unref);
	g_hash_table_remove_all(locks->holders);
}

void locks_free(struct locks *locks)
{
	forget_threads(locks);
	g_hash_table_unref(locks->holders);
	g_array_unref(locks->pending);
	g_free(locks);
}

/* What is remembered of monitors and holders goes with each profile and each list. */
static struct wait wait_now(struct locks *locks, uint64_t java_thread)
{
	const struct sampled_process *sampled = locks->sampled;
	GArray *threads = thread_table_java(sampled->learner.threads);

	if (threads != locks->threads ||
	    locks->profile_nr != sampled->aggregator->profile_nr) {
		forget_threads(locks);
		locks->threads = g_array_ref(threads);
		locks->profile_nr = sampled->aggregator->profile_nr;
		locks->waits =
			waits_new(locks->description->jvm, threads, NULL);
	}
	return wait_of(locks->waits, java_thread, NULL);
}

/* These may have no owner: readers own nothing, and a lock may be changing hands. */
static bool is_lock_class(const char *class)
{
	return class && (g_str_has_prefix(class, LOCKS "Reentrant") ||
			 g_str_equal(class, LOCKS "StampedLock"));
}

char *locks_awaited_class(struct locks *locks, uint64_t java_thread)
{
	struct jvm *jvm = locks->description->jvm;
	struct collections before = heap_collections(jvm);
	struct wait wait = wait_now(locks, java_thread);
	g_autofree char *class = NULL;

	if (wait.kind != WAIT_ENTER && wait.kind != WAIT_REENTER &&
	    wait.kind != WAIT_PARK)
		return NULL;
	class = heap_type_name(jvm, wait.object);
	if (wait.kind == WAIT_PARK && !wait.owner && !is_lock_class(class))
		return NULL;
	/* The object may have been on the move. */
	if (!class || before.is_under_way ||
	    heap_collections(jvm).begun != before.begun)
		return g_strdup(UNKNOWN_CLASS);
	return g_steal_pointer(&class);
}

static void count(struct locks *locks, uint32_t stack, int64_t time_ns,
		  uint64_t ticks)
{
	uint64_t period = locks->sampled->aggregator->options->tick_ns;

	sampled_process_count(locks->sampled, EVENT_HOLDER,
			      (struct sample){ time_ns, stack, (double)ticks,
					       ticks * period });
}

static void count_unknown(struct locks *locks, const struct charge *charge,
			  uint64_t ticks)
{
	static const struct symbol marker = { .name = "[holder:unknown]",
					      .bci = SYMBOL_NO_BCI,
					      .kind = SYMBOL_MARKER };
	struct profile *profile =
		locks->sampled->aggregator->profiles[EVENT_HOLDER];
	uint32_t ids[] = { charge->class - 1,
			   profile_symbol(profile, &marker) };
	uint32_t origin = sampled_process_origin(locks->sampled, EVENT_HOLDER,
						 NULL, NULL, 0);

	count(locks, profile_stack(profile, origin, ids, G_N_ELEMENTS(ids)),
	      charge->time_ns, ticks);
}

static uint32_t name_stack(struct locks *locks, const struct charge *charge,
			   struct known_thread *thread, const char *state,
			   struct raw_stack raw)
{
	raw.class = charge->class;
	raw.origin = sampled_process_origin(locks->sampled, EVENT_HOLDER,
					    thread, state,
					    g_get_monotonic_time() * 1000);
	return sampled_process_stack(locks->sampled, EVENT_HOLDER, &raw);
}

static bool has_same_owner(struct locks *locks, const struct charge *charge)
{
	return wait_now(locks, charge->waiter).owner == charge->owner;
}

static bool get_switches(const struct locks *locks, pid_t tid,
			 uint64_t *switches)
{
	const struct target *target = locks->sampled->learner.target;
	struct jstack_registers registers;
	bool is_off_cpu = session_registers(target->session, target->cookie,
					    tid, &registers);

	*switches = registers.switches;
	return is_off_cpu;
}

/* Returns NULL unless it stayed off the CPU, at @switches, while it had the lock. */
static const struct holder *walk_holder(struct locks *locks,
					const struct charge *charge,
					struct known_thread *thread,
					uint64_t switches)
{
	struct off_cpu_thread walked = { thread->tid, &thread->thread };
	struct holder holder = { switches, charge->class,
				 .walked_ns = g_get_monotonic_time() * 1000 };
	const char *state =
		jvm_thread_state(locks->description->jvm, charge->owner);

	if (!has_same_owner(locks, charge) ||
	    off_cpu_walk(locks->walk, locks->description,
			 locks->sampled->learner.target,
			 &walked) != THREAD_OFF_CPU ||
	    walked.stamp.switches != switches)
		return NULL;
	holder.stack =
		name_stack(locks, charge, thread, state,
			   (struct raw_stack){
				   walked.stack.frames, walked.stack.nr_frames,
				   walked.stack.end, walked.stamp.generation });
	g_hash_table_insert(locks->holders, GUINT_TO_POINTER(charge->owner_tid),
			    g_memdup2(&holder, sizeof(holder)));
	return g_hash_table_lookup(locks->holders,
				   GUINT_TO_POINTER(charge->owner_tid));
}

/* With @is_fresh, the owner has just been read, and so since any earlier walk. */
static const struct holder *
charge_off_cpu(struct locks *locks, const struct charge *charge, bool is_fresh)
{
	struct known_thread *thread = thread_table_find(
		locks->sampled->learner.threads, charge->owner_tid);
	const struct holder *holder = g_hash_table_lookup(
		locks->holders, GUINT_TO_POINTER(charge->owner_tid));
	uint64_t switches;

	if (!thread || !thread->tid ||
	    thread->thread.java_thread != charge->owner ||
	    !get_switches(locks, thread->tid, &switches))
		return NULL;
	if (!is_fresh || !holder || holder->switches != switches ||
	    holder->class != charge->class)
		holder = walk_holder(locks, charge, thread, switches);
	if (holder)
		count(locks, holder->stack, charge->time_ns, 1);
	return holder;
}

/* Returns the holder if it is off the CPU. Else the tick is unknown, or waits. */
static const struct holder *charge_tick(struct locks *locks,
					struct charge charge)
{
	const struct holder *holder;

	if (!charge.owner || charge.owner == charge.waiter) {
		count_unknown(locks, &charge, 1);
		return NULL;
	}
	charge.owner_tid =
		jvm_thread_tid(locks->description->jvm, charge.owner);
	holder = charge_off_cpu(locks, &charge, true);
	if (!holder)
		g_array_append_val(locks->pending, charge);
	return holder;
}

void locks_charge_holder(struct locks *locks, uint64_t waiter,
			 const char *class, struct sample sample)
{
	uint64_t earlier = (uint64_t)sample.count - 1;
	uint64_t period = locks->sampled->aggregator->options->tick_ns;
	struct charge charge = {
		.time_ns = sample.time_ns + (int64_t)(earlier * period),
		.asked_us = g_get_monotonic_time(),
		.waiter = waiter,
		.owner = wait_now(locks, waiter).owner,
		.class = sampled_process_class(locks->sampled, EVENT_HOLDER,
					       class),
	};
	const struct holder *holder = charge_tick(locks, charge);

	if (!earlier)
		return;
	/* A thread must run to take a lock, so one that has not run had it all along. */
	charge.time_ns = sample.time_ns;
	if (holder && holder->walked_ns <= sample.time_ns)
		count(locks, holder->stack, sample.time_ns, earlier);
	else
		count_unknown(locks, &charge, earlier);
}

void locks_take_sample(struct locks *locks, struct known_thread *thread,
		       struct raw_stack raw, uint64_t time_ns)
{
	for (unsigned int i = locks->pending->len; i--;) {
		const struct charge *charge =
			&g_array_index(locks->pending, struct charge, i);

		if (charge->owner_tid != thread->thread.own_tid ||
		    (int64_t)time_ns < charge->asked_us * 1000)
			continue;
		if (g_get_monotonic_time() <
			    charge->asked_us + MAX_PENDING_US &&
		    has_same_owner(locks, charge))
			count(locks,
			      name_stack(locks, charge, thread, STATE_RUNNABLE,
					 raw),
			      charge->time_ns, 1);
		else
			count_unknown(locks, charge, 1);
		g_array_remove_index_fast(locks->pending, i);
	}
}

bool locks_retry(struct locks *locks, bool is_last)
{
	for (unsigned int i = locks->pending->len; i--;) {
		const struct charge *charge =
			&g_array_index(locks->pending, struct charge, i);

		if (is_last ||
		    g_get_monotonic_time() >= charge->asked_us + MAX_PENDING_US)
			count_unknown(locks, charge, 1);
		else if (!charge_off_cpu(locks, charge, false))
			continue;
		g_array_remove_index_fast(locks->pending, i);
	}
	return locks->pending->len;
}
