// SPDX-License-Identifier: GPL-2.0
/* Reads the state of a java.lang.VirtualThread, and notices when it has run. */
#include "hotspot/virtual_state.h"

#include "hotspot/internal.h"
#include "hotspot/stack_chunk.h"
#include "hotspot/threads.h"
#include "util/hash.h"

#define ATTEMPTS 3
/* A thread that has run has changed its innermost frames, or nothing that shows. */
#define FINGERPRINT_BYTES 2048

static const char virtual_class[] = "java/lang/VirtualThread";

/* Their numbers vary by release, so they are read from the class's constants. */
static const struct {
	const char *name;
	uint32_t status;
} states[] = {
	{ "PARKED", THREAD_PARKED | THREAD_WAITING },
	{ "TIMED_PARKED", THREAD_PARKED | THREAD_TIMED_WAITING },
	{ "BLOCKED", THREAD_BLOCKED },
	{ "BLOCKING", THREAD_BLOCKED },
	{ "WAIT", THREAD_IN_OBJECT_WAIT | THREAD_WAITING },
	{ "TIMED_WAIT", THREAD_IN_OBJECT_WAIT | THREAD_TIMED_WAITING },
	{ "TERMINATED", 0 },
};

uint64_t virtual_continuation(struct jvm *jvm, uint64_t object)
{
	return heap_follow(jvm, object, virtual_class, "cont");
}

uint64_t virtual_carrier(struct jvm *jvm, uint64_t object)
{
	uint64_t carrier =
		heap_follow(jvm, object, virtual_class, "carrierThread");

	return jvm_word(jvm,
			heap_field(jvm, carrier, "java/lang/Thread", "eetop"));
}

/* They are kept once they have been read with no collection in the way. */
static void read_numbers(struct jvm *jvm, uint64_t klass)
{
	struct collections before = heap_collections(jvm);

	G_STATIC_ASSERT(G_N_ELEMENTS(states) ==
			G_N_ELEMENTS(jvm->virtual_states));
	for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
		jvm->virtual_states[i] = memory_number(
			jvm->memory,
			heap_static(jvm, klass, virtual_class, states[i].name),
			1);
	jvm->knows_virtual_states = jvm->virtual_states[0] &&
				    heap_unmoved_since(jvm, before);
}

static uint32_t status_of(struct jvm *jvm, uint64_t object)
{
	/* The bit above says that a debugger has suspended it. */
	uint8_t state = heap_int(jvm, object, virtual_class, "state");

	if (!jvm->knows_virtual_states)
		read_numbers(jvm, heap_klass(jvm, object));
	for (size_t i = 0; state && i < G_N_ELEMENTS(states); i++)
		if (state == jvm->virtual_states[i])
			return states[i].status;
	return THREAD_RUNNABLE;
}

uint64_t virtual_fingerprint(struct jvm *jvm, const struct virtual_state *state)
{
	struct stack_chunk chunk =
		stack_chunk_innermost(jvm, state->continuation);
	uint64_t sum = chunk.sp;

	for (uint64_t at = chunk.sp;
	     at < MIN(chunk.end, chunk.sp + FINGERPRINT_BYTES); at += 8)
		sum = sum * HASH_FACTOR + jvm_word(jvm, at);
	return sum;
}

static struct virtual_state read_state(const struct virtual_threads *list,
				       struct virtual_thread *thread)
{
	struct jvm *jvm = list->jvm;
	uint64_t object = virtual_thread_object(list, thread);
	struct virtual_state state = {
		.status = object ? status_of(jvm, object) : 0,
		.continuation = virtual_continuation(jvm, object),
		.carrier = virtual_carrier(jvm, object),
		.collections = thread->last_collections,
	};

	if (state.status)
		state.object = object;
	if (state.carrier)
		state.status = jvm_thread_attribute(
			jvm,
			heap_follow(jvm, object, virtual_class,
				    "carrierThread"),
			"threadStatus", 4);

	return state;
}

struct virtual_state virtual_state_read(const struct virtual_threads *list,
					struct virtual_thread *thread,
					int64_t *patience_us)
{
	struct virtual_state state = read_state(list, thread);

	/* To be missing, it may only have moved while it was being looked up. */
	for (int i = 0;
	     i < ATTEMPTS &&
	     (state.object ? state.collections.is_under_way :
			     !heap_unmoved_since(list->jvm, state.collections));
	     i++) {
		heap_await_collection(list->jvm, patience_us);
		state = read_state(list, thread);
	}
	return state;
}

bool virtual_state_holds(const struct virtual_threads *list,
			 struct virtual_thread *thread,
			 const struct virtual_state *then, uint64_t fingerprint)
{
	struct virtual_state now = read_state(list, thread);

	return now.object == then->object && now.carrier == then->carrier &&
	       now.status == then->status &&
	       virtual_fingerprint(list->jvm, &now) == fingerprint &&
	       now.collections.begun == then->collections.begun &&
	       now.collections.is_under_way == then->collections.is_under_way;
}
