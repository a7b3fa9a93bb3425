// SPDX-License-Identifier: GPL-2.0
/* Prints a virtual thread of a dump, and reads it again if it has run meanwhile. */
#include "inspect/thread_report.h"

#include <inttypes.h>

#include "hotspot/threads.h"
#include "inspect/lines.h"

#define ATTEMPTS 4

static void report_header(struct thread_reporter *reporter,
			  const struct virtual_thread *thread,
			  const struct virtual_state *state)
{
	g_autofree char *name =
		jvm_thread_object_name(reporter->stacks.jvm, state->object);
	const struct state_words *words = state_words(state->status);

	add_line(reporter->report, "\"%s\" #%" PRIu64 " virtual %s", name ?: "",
		 thread->id, words->summary);
	add_line(reporter->report, "   java.lang.Thread.State: %s",
		 words->name);
}

static void report_mounted(struct thread_reporter *reporter,
			   const struct virtual_state *state)
{
	g_autofree char *carrier =
		thread_title(&reporter->stacks, state->carrier, 0);

	add_line(reporter->report, "   Mounted on %s", carrier);
}

static void report_frozen(struct thread_reporter *reporter,
			  const struct virtual_thread *thread,
			  const struct virtual_state *state)
{
	struct local_stack stack = local_walk_from_continuation(
		reporter->walk, state->continuation);
	struct resting_thread resting = {
		.id = thread->id,
		.continuation = state->continuation,
		.wait = wait_of_virtual(reporter->waits, state),
	};

	stack_report(reporter->report, &reporter->stacks, &stack, &resting);
	if (state->collections.is_under_way)
		add_line(reporter->report, DURING_COLLECTION);
	if (reporter->synchronizers)
		thread_report_synchronizers(
			reporter, thread->id,
			synchronizers_saw(reporter->synchronizers, thread,
					  state));
}

void virtual_thread_report(struct thread_reporter *reporter,
			   struct virtual_thread *thread)
{
	const struct virtual_threads *list = reporter->stacks.virtual;
	struct virtual_state state;
	uint64_t fingerprint;

	reporter->key = thread->id;
	for (int attempt = 0; attempt <= ATTEMPTS; attempt++) {
		thread_report_discard(reporter);
		state = virtual_state_read(list, thread,
					   &reporter->patience_us);
		if (!state.object && state.collections.is_under_way)
			add_line(reporter->report,
				 "\"\" #%" PRIu64
				 " virtual [not found during a collection]",
				 thread->id);
		if (!state.object)
			return;
		report_header(reporter, thread, &state);
		if (state.carrier) {
			report_mounted(reporter, &state);
			return;
		}
		if (attempt == ATTEMPTS)
			break;
		fingerprint = virtual_fingerprint(list->jvm, &state);
		report_frozen(reporter, thread, &state);
		if (virtual_state_holds(list, thread, &state, fingerprint))
			return;
	}
	add_line(reporter->report, "\t[it ran or was moved during every walk]");
}
