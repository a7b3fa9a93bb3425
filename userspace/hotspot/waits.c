// SPDX-License-Identifier: GPL-2.0
/* Follows a thread to its ObjectMonitor or park blocker, and that to its owner. */
#include "hotspot/waits.h"

#include "hotspot/metadata.h"
#include "hotspot/stack_chunk.h"
#include "hotspot/threads.h"

/* Values of ObjectMonitor::_owner that are nobody's address or id. */
#define ANONYMOUS_OWNER 1
#define DEFLATER_MARKER 2

#define LOCK_STACK_CAPACITY 8
/* Searching again for an owner that was not found takes one part in so many. */
#define SEARCH_SHARE 4

#define MAX_THREAD_WORDS 1024

/* In an ObjectWaiter, which is not exported; JDK 24 to 27. */
#define WAITER_VIRTUAL_THREAD 24
#define WAITER_MONITOR 32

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

	const struct virtual_threads *virtual;
	GHashTable *
		frozen_locks; /* struct virtual_thread, by what it has locked */
	int64_t frozen_retry_us;
};

struct waits *waits_new(struct jvm *jvm, const GArray *threads,
			const struct virtual_threads *virtual)
{
	struct waits *waits = g_new(struct waits, 1);

	*waits = (struct waits){
		.jvm = jvm,
		.threads = threads,
		.findings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.virtual = virtual,
		.frozen_locks = g_hash_table_new(NULL, NULL),
	};
	return waits;
}

void waits_free(struct waits *waits)
{
	g_hash_table_unref(waits->frozen_locks);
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
		if (heap_local_is(jvm, jvm_word(jvm, java_thread + at), object))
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

/* From 24, a virtual thread takes its lock stack along into its innermost chunk. */
static void note_frozen_locks(struct waits *waits,
			      struct virtual_thread *thread)
{
	struct jvm *jvm = waits->jvm;
	uint64_t object = virtual_thread_object(waits->virtual, thread);
	struct stack_chunk chunk =
		stack_chunk_innermost(jvm, virtual_continuation(jvm, object));
	size_t count = stack_chunk_nr_locks(jvm, &chunk);

	for (size_t i = 0; i < MIN(count, LOCK_STACK_CAPACITY); i++)
		g_hash_table_insert(waits->frozen_locks,
				    GSIZE_TO_POINTER(stack_chunk_load(
					    jvm, &chunk, chunk.start + 8 * i)),
				    thread);
}

/* The id of the thread that had @object when all were last read, if it has it still. */
static uint64_t confirm_frozen_owner(struct waits *waits, uint64_t object)
{
	void *key = GSIZE_TO_POINTER(object);
	struct virtual_thread *thread =
		g_hash_table_lookup(waits->frozen_locks, key);

	if (!thread)
		return 0;
	g_hash_table_remove(waits->frozen_locks, key);
	note_frozen_locks(waits, thread);
	return g_hash_table_contains(waits->frozen_locks, key) ? thread->id : 0;
}

static uint64_t find_frozen_owner(struct waits *waits, uint64_t object)
{
	uint64_t id = confirm_frozen_owner(waits, object);
	int64_t start = g_get_monotonic_time();

	if (id || !waits->virtual || start < waits->frozen_retry_us)
		return id;
	g_hash_table_remove_all(waits->frozen_locks);
	for (size_t i = 0; i < waits->virtual->all->len; i++)
		note_frozen_locks(waits, waits->virtual->all->pdata[i]);
	waits->frozen_retry_us =
		start + SEARCH_SHARE * (g_get_monotonic_time() - start);
	return confirm_frozen_owner(waits, object);
}

/* What a carrier seems to own is the mounted thread's. */
static void set_owner(struct jvm *jvm, struct wait *wait, uint64_t java_thread)
{
	wait->owner = java_thread;
	wait->owner_id =
		jvm_thread_id(jvm, jvm_thread_mounted(jvm, java_thread));
}

static void find_monitor_owner(struct waits *waits, struct collections before,
			       struct wait *wait)
{
	struct jvm *jvm = waits->jvm;
	bool has_ids = vm_has(jvm->structs, "JavaThread::_monitor_owner_id");
	uint64_t owner =
		jvm_member(jvm, wait->monitor, "ObjectMonitor::_owner");
	struct virtual_thread *virtual = has_ids && waits->virtual ?
						 virtual_threads_find(
							 waits->virtual,
							 owner) :
						 NULL;
	const struct jstack_thread *thread;
	struct owner_clues clues = { 0 };

	if (!owner || owner == DEFLATER_MARKER)
		return;
	if (virtual) {
		wait->owner = virtual_carrier(
			jvm, virtual_thread_object(waits->virtual, virtual));
		wait->owner_id = owner;
		return;
	}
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
	if (thread) {
		set_owner(jvm, wait, thread->java_thread);
	} else if (has_ids && (clues.id || clues.object)) {
		wait->owner_id = clues.id ?:
					 find_frozen_owner(waits, clues.object);
		wait->has_nameless_owner = !wait->owner_id;
	}
}

static struct wait monitor_wait(struct waits *waits, enum wait_kind kind,
				uint64_t monitor, const struct heap_look *look)
{
	struct collections before = look ? look->before :
					   heap_collections(waits->jvm);
	struct wait wait = { kind, monitor_object(waits->jvm, monitor),
			     monitor };

	if (kind == WAIT_NOTIFY)
		return wait;
	/* A carrier soon mounts another thread, so read owner and mount together. */
	if (vm_has(waits->jvm->structs, "JavaThread::_vthread"))
		memory_forget(waits->jvm->memory);
	find_monitor_owner(waits, before, &wait);
	return wait;
}

/* Readers own no lock, and nobody owns a StampedLock. */
static struct wait parked_wait(struct jvm *jvm, uint64_t thread)
{
	uint64_t blocker =
		heap_follow(jvm, thread, thread_class, "parkBlocker");
	uint64_t owner = heap_follow_changing(
		jvm, blocker,
		"java/util/concurrent/locks/AbstractOwnableSynchronizer",
		"exclusiveOwnerThread");
	struct wait wait = {
		.kind = blocker ? WAIT_PARK : WAIT_NONE,

		.object = blocker,
		.owner = jvm_word(jvm, heap_field(jvm, owner, thread_class,
						  "eetop")),
	};

	if (!wait.owner) {
		wait.owner = virtual_carrier(jvm, owner);
		wait.owner_id = jvm_thread_id(jvm, owner);
	}
	return wait;
}

/* The JavaThread that is initializing @klass, which may be any number; or 0. */
static uint64_t initializer_of(struct jvm *jvm, uint64_t klass)
{
	if (klass % 8 ||
	    jvm_field(jvm, klass, jvm->fields.klass_state) !=
		    vm_value(jvm->structs,
			     "InstanceKlass::being_initialized") ||
	    !klass_is_instance_klass(jvm, klass))
		return 0;
	return jvm_member(jvm, klass, "InstanceKlass::_init_thread");
}

/*
 * JavaThread::_class_to_be_initialized (JDK 12+) is not exported. It is the one
 * word of the thread that points to a class which another is initializing.
 */
static struct wait class_wait(struct jvm *jvm, uint64_t java_thread,
			      uint64_t monitor)
{
	struct wait wait = { monitor ? WAIT_CLASS : WAIT_NONE,
			     .monitor = monitor };
	size_t words =
		MIN(vm_value(jvm->structs, "JavaThread") / 8, MAX_THREAD_WORDS);
	uint64_t found = 0;

	for (size_t i = vm_value(jvm->structs, "Thread") / 8; i < words; i++) {
		uint64_t klass = jvm_word(jvm, java_thread + 8 * i);
		uint64_t initializer = initializer_of(jvm, klass);

		if (!initializer || initializer == java_thread ||
		    klass == found)
			continue;
		if (found)
			return wait;
		found = klass;
	}
	if (found) {
		wait.kind = WAIT_CLASS;
		wait.object = heap_root(jvm, found, "Klass::_java_mirror");
		set_owner(jvm, &wait, initializer_of(jvm, found));
	}
	return wait;
}

struct wait wait_of(struct waits *waits, uint64_t java_thread,
		    const struct heap_look *look)
{
	struct jvm *jvm = waits->jvm;
	uint64_t object = look ? jvm_thread_object_in_look(jvm, java_thread) :
				 jvm_thread_object(jvm, java_thread);
	uint32_t status = jvm_thread_attribute(jvm, object, "threadStatus", 4);
	uint64_t pending = jvm_member(
		jvm, java_thread,
		"JavaThread::_current_pending_monitor|Thread::_current_pending_monitor");
	uint64_t waiting = jvm_member(
		jvm, java_thread,
		"JavaThread::_current_waiting_monitor|Thread::_current_waiting_monitor");

	if (status & THREAD_PARKED)
		return parked_wait(jvm, jvm_thread_mounted(jvm, java_thread) ?:
						object);
	if (waiting && status & THREAD_BLOCKED)
		return monitor_wait(waits, WAIT_REENTER, waiting, look);
	/* The VM's own use of a Java monitor leaves the status alone. */
	if (waiting && status & THREAD_RUNNABLE)
		return class_wait(jvm, java_thread, waiting);
	if (waiting || pending)
		return monitor_wait(waits, waiting ? WAIT_NOTIFY : WAIT_ENTER,
				    waiting ?: pending, look);
	/* JDK 20 to 22 wait for a class on a lock of the VM's instead. */
	if (status & THREAD_RUNNABLE &&
	    vm_has(jvm->structs, "JavaThread::_vthread") &&
	    !vm_has(jvm->structs, "JavaThread::_monitor_owner_id") &&
	    jvm_thread_mode(jvm, java_thread) == MODE_BLOCKED &&
	    jvm_field(jvm, java_thread + jvm->layout.thread_anchor,
		      jvm->layout.anchor_sp))
		return class_wait(jvm, java_thread, 0);
	return (struct wait){ WAIT_NONE };
}

/* The VM injects the field into the thread, or in earlier updates into its chunk. */
static uint64_t awaited_monitor(struct jvm *jvm,
				const struct virtual_state *state)
{
	uint64_t chunk = stack_chunk_innermost(jvm, state->continuation).object;
	uint64_t waiter = jvm_word(
		jvm,
		heap_field(jvm, state->object, "java/lang/VirtualThread", "objectWaiter") ?:
			heap_field(jvm, chunk, "jdk/internal/vm/StackChunk",
				   "objectWaiter"));
	uint64_t handle = jvm_word(jvm, waiter + WAITER_VIRTUAL_THREAD);

	return heap_resolve(jvm, jvm_word(jvm, handle)) == state->object ?
		       jvm_word(jvm, waiter + WAITER_MONITOR) :
		       0;
}

struct wait wait_of_virtual(struct waits *waits,
			    const struct virtual_state *state)
{
	struct jvm *jvm = waits->jvm;
	uint64_t monitor;

	if (state->status & THREAD_PARKED)
		return parked_wait(jvm, state->object);
	monitor = state->status & (THREAD_BLOCKED | THREAD_IN_OBJECT_WAIT) ?
			  awaited_monitor(jvm, state) :
			  0;
	if (!monitor)
		return (struct wait){ WAIT_NONE };
	return monitor_wait(waits,
			    state->status & THREAD_BLOCKED ? WAIT_ENTER :
							     WAIT_NOTIFY,
			    monitor, NULL);
}
