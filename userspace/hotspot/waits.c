// SPDX-License-Identifier: GPL-2.0
/* Follows a thread to its ObjectMonitor or park blocker, and that to its owner. */
#include "hotspot/waits.h"

#include "hotspot/heap.h"
#include "hotspot/internal.h"
#include "hotspot/threads.h"

/* Values of ObjectMonitor::_owner that are nobody's address or id. */
#define ANONYMOUS_OWNER 1
#define DEFLATER_MARKER 2

#define LOCK_STACK_CAPACITY 8
/* Searching again for an owner that was not found takes one part in so many. */
#define SEARCH_SHARE 4

static const char thread_class[] = "java/lang/Thread";

/* What a search found, and how things stood when it began. */
struct finding {
	uint64_t owner; /* ObjectMonitor::_owner */
	struct collections collections;
	const struct jstack_thread *thread;
};

struct waits {
	struct jvm *jvm;
	const GArray *threads;
	GHashTable *findings; /* by monitor */
	/* Until then a failed search stands. Its owner may be mounted any time. */
	int64_t retry_us;
};

struct waits *waits_new(struct jvm *jvm, const GArray *threads)
{
	struct waits *waits = g_new(struct waits, 1);

	*waits = (struct waits){
		jvm, threads, g_hash_table_new_full(NULL, NULL, NULL, g_free)
	};
	return waits;
}

void waits_free(struct waits *waits)
{
	g_hash_table_unref(waits->findings);
	g_free(waits);
}

static uint64_t monitor_object(struct jvm *jvm, uint64_t monitor)
{
	uint64_t word = jvm_member(jvm, monitor, "ObjectMonitor::_object");

	/* It has been a weak handle since monitors came to be listed this way. */
	if (vm_has(jvm->structs, "ObjectSynchronizer::_in_use_list"))
		word = jvm_word(jvm, word);
	return heap_resolve(jvm, word);
}

/* From 21, a thread may list the objects that it has locked without a monitor. */
static bool has_on_lock_stack(struct jvm *jvm, uint64_t java_thread,
			      uint64_t object)
{
	uint64_t stack = vm_value(jvm->structs, "JavaThread::_lock_stack");
	uint64_t base = stack + vm_value(jvm->structs, "LockStack::_base[0]");
	uint64_t top; /* in bytes from the thread, as the other two */

	if (!stack || !object)
		return false;
	top = memory_number(jvm->memory,
			    java_thread + stack +
				    vm_value(jvm->structs, "LockStack::_top"),
			    4);
	top = MIN(top, base + 8ULL * LOCK_STACK_CAPACITY);
	for (uint64_t at = base; at < top; at += 8)
		if (heap_resolve_local(jvm, jvm_word(jvm, java_thread + at)) ==
		    object)
			return true;
	return false;
}

/* An ObjectMonitor names its owner in one of these ways. */
struct owner_clues {
	uint64_t id;	 /* from 24 */
	uint64_t addr;	 /* of a JavaThread, or of a lock in its stack */
	uint64_t object; /* on its lock stack */
};

static bool fits(struct jvm *jvm, const struct jstack_thread *thread,
		 const struct owner_clues *clues)
{
	if (clues->id)
		return jvm_member(jvm, thread->java_thread,
				  "JavaThread::_monitor_owner_id") == clues->id;
	if (clues->addr)
		return clues->addr == thread->java_thread ||
		       (clues->addr >= thread->stack_low &&
			clues->addr < thread->stack_high);
	return has_on_lock_stack(jvm, thread->java_thread, clues->object);
}

static bool still_holds(const struct waits *waits, const struct finding *last,
			const struct finding *now,
			const struct owner_clues *clues)
{
	if (last->owner != now->owner)
		return false;
	if (last->thread)
		return fits(waits->jvm, last->thread, clues);
	/* The object is a clue, and may have been on the move. */
	return !last->collections.is_under_way &&
	       last->collections.begun == now->collections.begun &&
	       g_get_monotonic_time() < waits->retry_us;
}

static const struct jstack_thread *search(struct waits *waits, uint64_t monitor,
					  struct finding now,
					  const struct owner_clues *clues)
{
	void *key = GSIZE_TO_POINTER(monitor);
	const struct finding *last = g_hash_table_lookup(waits->findings, key);
	int64_t start = g_get_monotonic_time();

	if (last && still_holds(waits, last, &now, clues))
		return last->thread;
	for (size_t i = 0; i < waits->threads->len && !now.thread; i++) {
		const struct jstack_thread *thread =
			&g_array_index(waits->threads, struct jstack_thread, i);

		if (fits(waits->jvm, thread, clues))
			now.thread = thread;
	}
	if (!now.thread)
		waits->retry_us =
			start + SEARCH_SHARE * (g_get_monotonic_time() - start);
	g_hash_table_insert(waits->findings, key, g_memdup2(&now, sizeof(now)));
	return now.thread;
}

static void find_monitor_owner(struct waits *waits, struct collections before,
			       struct wait *wait)
{
	struct jvm *jvm = waits->jvm;
	bool has_ids = vm_has(jvm->structs, "JavaThread::_monitor_owner_id");
	uint64_t owner =
		jvm_member(jvm, wait->monitor, "ObjectMonitor::_owner");
	const struct jstack_thread *thread;
	struct owner_clues clues = { 0 };

	if (!owner || owner == DEFLATER_MARKER)
		return;
	if (owner == ANONYMOUS_OWNER) {
		clues.addr = jvm_member(jvm, wait->monitor,
					"ObjectMonitor::_stack_locker");
		clues.object = wait->object;
	} else if (has_ids) {
		clues.id = owner;
	} else {
		clues.addr = owner;
	}
	thread = search(waits, wait->monitor, (struct finding){ owner, before },
			&clues);
	if (thread)
		wait->owner = thread->java_thread;
	else if (clues.id)
		wait->absent_owner = clues.id;
	else /* From 24, a virtual thread takes its lock stack away with it. */
		wait->has_nameless_owner = has_ids && wait->object;
}

static void find_blocker_owner(struct jvm *jvm, struct wait *wait)
{
	uint64_t owner = heap_follow(
		jvm, wait->object,
		"java/util/concurrent/locks/AbstractOwnableSynchronizer",
		"exclusiveOwnerThread");
	uint64_t carrier = heap_follow(jvm, owner, "java/lang/VirtualThread",
				       "carrierThread");

	wait->owner = jvm_word(jvm, heap_field(jvm, carrier ? carrier : owner,
					       thread_class, "eetop"));
	if (!wait->owner)
		wait->absent_owner = jvm_thread_id(jvm, owner);
}

static struct wait parked_wait(struct jvm *jvm, uint64_t java_thread,
			       uint64_t object)
{
	uint64_t mounted = jvm_thread_mounted(jvm, java_thread);
	struct wait wait = {
		.object = heap_follow(jvm, mounted ? mounted : object,
				      thread_class, "parkBlocker"),
	};

	if (wait.object) {
		wait.kind = WAIT_PARK;
		find_blocker_owner(jvm, &wait);
	}
	return wait;
}

struct wait wait_of(struct waits *waits, uint64_t java_thread)
{
	struct jvm *jvm = waits->jvm;
	uint64_t object = jvm_thread_object(jvm, java_thread);
	uint32_t status = jvm_thread_attribute(jvm, object, "threadStatus", 4);
	uint64_t pending = jvm_member(
		jvm, java_thread,
		"JavaThread::_current_pending_monitor|Thread::_current_pending_monitor");
	uint64_t waiting = jvm_member(
		jvm, java_thread,
		"JavaThread::_current_waiting_monitor|Thread::_current_waiting_monitor");
	struct wait wait = { .monitor = waiting ? waiting : pending };
	struct collections before;

	if (status & THREAD_PARKED)
		return parked_wait(jvm, java_thread, object);
	if (!wait.monitor)
		return wait;
	before = heap_collections(jvm);
	wait.object = monitor_object(jvm, wait.monitor);
	if (waiting && !(status & THREAD_BLOCKED)) {
		/* The VM's own use of a Java monitor leaves the status alone. */
		wait.kind = status & THREAD_RUNNABLE ? WAIT_CLASS : WAIT_NOTIFY;
		return wait;
	}
	wait.kind = waiting ? WAIT_REENTER : WAIT_ENTER;
	find_monitor_owner(waits, before, &wait);
	return wait;
}
