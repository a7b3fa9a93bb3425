// SPDX-License-Identifier: GPL-2.0
/* Prints the deadlocks at the end of a thread dump. */
#include "inspect/deadlock_report.h"

#include <inttypes.h>

#include "inspect/lines.h"

#define MAX_KEPT_BYTES (16 << 20)

struct deadlock_report {
	const struct stack_reporter *reporter;
	struct wait_graph graph;
	GPtrArray *rings;
	GHashTable *frames; /* by each one's key; NULL until offered */
	size_t kept_bytes;
};

struct deadlock_report *
deadlock_report_new(const struct stack_reporter *reporter,
		    struct wait_graph graph)
{
	struct deadlock_report *deadlocks = g_new(struct deadlock_report, 1);

	*deadlocks = (struct deadlock_report){
		.reporter = reporter,
		.graph = graph,
		.rings = deadlocks_find(&graph),
		.frames = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	for (size_t i = 0; i < deadlocks->rings->len; i++) {
		const GArray *ring = deadlocks->rings->pdata[i];

		for (size_t j = 0; j < ring->len; j++)
			g_hash_table_insert(
				deadlocks->frames,
				GSIZE_TO_POINTER(
					g_array_index(ring, struct waiter, j)
						.key),
				NULL);
	}
	return deadlocks;
}

void deadlock_report_free(struct deadlock_report *deadlocks)
{
	g_hash_table_unref(deadlocks->frames);
	g_ptr_array_unref(deadlocks->rings);
	g_free(deadlocks);
}

bool deadlock_report_includes(const struct deadlock_report *deadlocks,
			      uint64_t key)
{
	return g_hash_table_contains(deadlocks->frames, GSIZE_TO_POINTER(key));
}

void deadlock_report_offer(struct deadlock_report *deadlocks, uint64_t key,
			   const char *entry)
{
	const char *frames = strchr(entry, '\t'), *end;

	if (!frames || !deadlock_report_includes(deadlocks, key))
		return;
	/* A carrier's own frames have no part in it, nor has what -l adds. */
	end = strstr(frames, "\n\tat jdk.internal.vm.Continuation.enterSpecial(") ?:
		      strstr(frames, "\n\n") ?:
					       strrchr(frames, '\n');
	deadlocks->kept_bytes += end - frames;
	g_hash_table_insert(
		deadlocks->frames, GSIZE_TO_POINTER(key),
		deadlocks->kept_bytes > MAX_KEPT_BYTES ?
			g_strdup("\t[too many stacks to repeat]\n") :
			g_strndup(frames, end + 1 - frames));
}

static void report_waiter(GString *report,
			  const struct deadlock_report *deadlocks,
			  const struct waiter *waiter)
{
	struct jvm *jvm = deadlocks->reporter->jvm;
	g_autofree char *owner = thread_title(
		deadlocks->reporter, waiter->wait.owner, waiter->wait.owner_id);
	/* The collector may have moved the object since the ring was found. */
	struct wait wait = waiter_wait(&deadlocks->graph, waiter);
	g_autofree char *class = wait.kind == WAIT_CLASS ?
					 heap_mirrored_name(jvm, wait.object) :
					 heap_class_name(jvm, wait.object);

	if (wait.kind == WAIT_CLASS)
		add_line(
			report,
			"  waiting on the Class initialization monitor for %s,",
			class ?: "?");
	else if (wait.kind == WAIT_PARK)
		add_line(report,
			 "  waiting for ownable synchronizer 0x%016" PRIx64
			 ", (a %s),",
			 wait.object, class ?: "?");
	else
		add_line(report,
			 "  waiting to lock monitor 0x%016" PRIx64
			 " (object 0x%016" PRIx64 ", a %s),",
			 wait.monitor, wait.object, class ?: "?");
	add_line(report, "  which is held by %s", owner);
	g_string_append_c(report, '\n');
}

static void print_ring(const struct deadlock_report *deadlocks,
		       const GArray *ring, FILE *to)
{
	g_autoptr(GString) waits = g_string_new(""), stacks = g_string_new("");

	for (size_t i = 0; i < ring->len; i++) {
		const struct waiter *waiter =
			&g_array_index(ring, struct waiter, i);
		g_autofree char *name = thread_title(
			deadlocks->reporter, waiter->java_thread, waiter->id);
		const char *frames = g_hash_table_lookup(
			deadlocks->frames, GSIZE_TO_POINTER(waiter->key));

		add_line(waits, "%s:", name);
		report_waiter(waits, deadlocks, waiter);
		add_line(stacks, "%s:", name);
		g_string_append(stacks, frames ? frames : "");
	}
	fprintf(to,
		"Found one Java-level deadlock:\n"
		"=============================\n"
		"%sJava stack information for the threads listed above:\n"
		"===================================================\n"
		"%s\n",
		waits->str, stacks->str);
}

void deadlock_report_print(const struct deadlock_report *deadlocks, FILE *to)
{
	unsigned int count = deadlocks->rings->len;

	for (size_t i = 0; i < count; i++)
		print_ring(deadlocks, deadlocks->rings->pdata[i], to);
	if (count)
		fprintf(to, "Found %u deadlock%s.\n\n", count,
			count > 1 ? "s" : "");
}
