// SPDX-License-Identifier: GPL-2.0
#include "inspect/waits.h"

#include "describe/hotspot/heap.h"
#include "describe/hotspot/threads.h"

/* Values of ObjectMonitor::_owner that are nobody's address or id. */
#define ANONYMOUS_OWNER 1
#define DEFLATER_MARKER 2

#define LOCK_STACK_CAPACITY 8

static const char thread_class[] = "java/lang/Thread";

uint64_t thread_object_id(struct jvm *jvm, uint64_t object)
{
	return jvm_word(jvm, heap_field(jvm, object, thread_class, "tid"));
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

static void find_monitor_owner(struct jvm *jvm, const GArray *threads,
			       struct wait *wait)
{
	uint64_t owner =
		jvm_member(jvm, wait->monitor, "ObjectMonitor::_owner");
	struct owner_clues clues = { 0 };

	if (!owner || owner == DEFLATER_MARKER)
		return;
	if (owner == ANONYMOUS_OWNER) {
		clues.addr = jvm_member(jvm, wait->monitor,
					"ObjectMonitor::_stack_locker");
		clues.object = wait->object;
	} else if (vm_has(jvm->structs, "JavaThread::_monitor_owner_id")) {
		clues.id = owner;
	} else {
		clues.addr = owner;
	}
	for (size_t i = 0; i < threads->len && !wait->owner; i++) {
		const struct jstack_thread *thread =
			&g_array_index(threads, struct jstack_thread, i);

		if (fits(jvm, thread, &clues))
			wait->owner = thread->java_thread;
	}
	if (!wait->owner)
		wait->absent_owner = clues.id;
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
		wait->absent_owner = thread_object_id(jvm, owner);
}

static struct wait parked_wait(struct jvm *jvm, uint64_t java_thread,
			       uint64_t object)
{
	uint64_t mounted = heap_root(jvm, java_thread, "JavaThread::_vthread");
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

struct wait wait_of(struct jvm *jvm, const GArray *threads,
		    uint64_t java_thread)
{
	uint64_t object = jvm_thread_object(jvm, java_thread);
	uint32_t status = jvm_thread_attribute(jvm, object, "threadStatus", 4);
	uint64_t pending = jvm_member(
		jvm, java_thread,
		"JavaThread::_current_pending_monitor|Thread::_current_pending_monitor");
	uint64_t waiting = jvm_member(
		jvm, java_thread,
		"JavaThread::_current_waiting_monitor|Thread::_current_waiting_monitor");
	struct wait wait = { .monitor = waiting ? waiting : pending };

	if (status & THREAD_PARKED)
		return parked_wait(jvm, java_thread, object);
	if (!wait.monitor)
		return wait;
	wait.object = monitor_object(jvm, wait.monitor);
	if (waiting && !(status & THREAD_BLOCKED)) {
		wait.kind = WAIT_NOTIFY;
		return wait;
	}
	wait.kind = waiting ? WAIT_REENTER : WAIT_ENTER;
	find_monitor_owner(jvm, threads, &wait);
	return wait;
}
