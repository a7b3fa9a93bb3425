/* SPDX-License-Identifier: GPL-2.0 */
/* The end of a thread dump: its deadlocks, in the JDK's words. */
#ifndef KJSTACK_INSPECT_DEADLOCK_REPORT_H
#define KJSTACK_INSPECT_DEADLOCK_REPORT_H

#include <stdio.h>

#include "hotspot/waits.h"

struct deadlock_report;

/* Looks for deadlocks now. Borrows @waits and @threads. */
struct deadlock_report *deadlock_report_new(struct jvm *jvm,
					    struct waits *waits,
					    const GArray *threads);
void deadlock_report_free(struct deadlock_report *deadlocks);

/* Keeps a copy of the lines of its stack, if the thread is deadlocked. */
void deadlock_report_offer(struct deadlock_report *deadlocks,
			   uint64_t java_thread, const char *frames);
void deadlock_report_print(const struct deadlock_report *deadlocks, FILE *to);

#endif
