/* SPDX-License-Identifier: GPL-2.0 */
/* One thread's entry in a dump: its header, state, stack and locks. */
#ifndef KJSTACK_INSPECT_THREAD_REPORT_H
#define KJSTACK_INSPECT_THREAD_REPORT_H

#include "hotspot/synchronizers.h"
#include "inspect/inspection.h"
#include "inspect/stack_report.h"
#include "target/snapshot.h"

struct thread_reporter {
	const struct inspection *inspection;
	struct process *process;
	struct stack_reporter stacks;
	GArray *threads; /* struct jstack_thread */
	struct waits *waits;
	struct synchronizers *synchronizers; /* or NULL, to show none */
	struct local_walk *walk;
	struct heap_look look;
	int runs_fd;	     /* task_runs_open() of the thread in hand, or -1 */
	int64_t patience_us; /* left, for collections to end */
	int64_t wakeful_us; /* left, for threads that have woken to sleep again */

	GString *report; /* of one thread */
	uint64_t key; /* its JavaThread; or the id of the virtual thread shown */
};

/* These replace @reporter->report. The second leaves it empty if the thread has ended. */
void thread_report(struct thread_reporter *reporter,
		   struct thread_stack *stack);
void virtual_thread_report(struct thread_reporter *reporter,
			   struct virtual_thread *thread);

/* For both. */
void thread_report_discard(struct thread_reporter *reporter);
/* @is_fresh: the thread, whose id is @id, has not run since the heap was searched. */
void thread_report_synchronizers(struct thread_reporter *reporter, uint64_t id,
				 bool is_fresh);

#define DURING_COLLECTION \
	"\t[read during a collection; objects and their owners may be wrong]"

#endif
