// SPDX-License-Identifier: GPL-2.0
/* Prints the deadlocks at the end of a thread dump. */
#include "inspect/deadlock_report.h"

#include <inttypes.h>

#include "hotspot/heap.h"
#include "inspect/deadlocks.h"
#include "inspect/lines.h"
#include "inspect/stack_report.h"

#define MAX_KEPT_BYTES (16 << 20)

struct deadlock_report {
	struct jvm *jvm;
	struct waits *waits;
	GPtrArray *rings;
	GHashTable
		*frames; /* of each deadlocked JavaThread; NULL until offered */
	size_t kept_bytes;
};

struct deadlock_report *
deadlock_report_new(struct jvm *jvm, struct waits *waits, const GArray *threads)
{
	struct deadlock_report *deadlocks = g_new(struct deadlock_report, 1);

	*deadlocks = (struct deadlock_report){
		.jvm = jvm,
		.waits = waits,
		.rings = deadlocks_find(waits, threads),
		.frames = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	for (size_t i = 0; i < deadlocks->rings->len; i++) {
		const GArray *ring = deadlocks->rings->pdata[i];

		for (size_t j = 0; j < ring->len; j++)
			g_hash_table_insert(
				deadlocks->frames,
				GSIZE_TO_POINTER(
					g_array_index(ring, struct waiter, j)
						.java_thread),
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

void deadlock_report_offer(struct deadlock_report *deadlocks,
			   uint64_t java_thread, const char *frames)
{
	void *key = GSIZE_TO_POINTER(java_thread);

	if (!frames || !g_hash_table_contains(deadlocks->frames, key))
		return;
	deadlocks->kept_bytes += strlen(frames);
	if (deadlocks->kept_bytes > MAX_KEPT_BYTES)
		frames = "\t[as shown above]\n";
	g_hash_table_insert(deadlocks->frames, key, g_strdup(frames));
}

static void report_waiter(GString *report,
			  const struct deadlock_report *deadlocks,
			  const struct waiter *waiter)
{
	struct jvm *jvm = deadlocks->jvm;
	g_autofree char *owner = quoted_thread_name(jvm, waiter->wait.owner);
	/* The collector may have moved the object since the ring was found. */
	struct wait wait = wait_of(deadlocks->waits, waiter->java_thread);
	g_autofree char *class = heap_class_name(jvm, wait.object);

	if (wait.kind == WAIT_PARK)
		add_line(report,
			 "  waiting for ownable synchronizer 0x%016" PRIx64
			 ", (a %s),",
			 wait.object, class ? class : "?");
	else
		add_line(report,
			 "  waiting to lock monitor 0x%016" PRIx64
			 " (object 0x%016" PRIx64 ", a %s),",
			 wait.monitor, wait.object, class ? class : "?");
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
		g_autofree char *name =
			quoted_thread_name(deadlocks->jvm, waiter->java_thread);
		const char *frames = g_hash_table_lookup(
			deadlocks->frames,
			GSIZE_TO_POINTER(waiter->java_thread));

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
