/* SPDX-License-Identifier: GPL-2.0 */
/* The end of a thread dump: its deadlocks, in the JDK's words. */
#ifndef KJSTACK_INSPECT_DEADLOCK_REPORT_H
#define KJSTACK_INSPECT_DEADLOCK_REPORT_H

#include <stdio.h>

#include "inspect/deadlocks.h"
#include "inspect/stack_report.h"

struct deadlock_report;

/* Looks for deadlocks now. Borrows @reporter, and what @graph points to. */
struct deadlock_report *
deadlock_report_new(const struct stack_reporter *reporter,
		    struct wait_graph graph);
void deadlock_report_free(struct deadlock_report *deadlocks);

/* @key is as in struct waiter. */
bool deadlock_report_includes(const struct deadlock_report *deadlocks,
			      uint64_t key);
/* Keeps a copy of the stack in a thread's @entry, if the thread is deadlocked. */
void deadlock_report_offer(struct deadlock_report *deadlocks, uint64_t key,
			   const char *entry);
void deadlock_report_print(const struct deadlock_report *deadlocks, FILE *to);

#endif
