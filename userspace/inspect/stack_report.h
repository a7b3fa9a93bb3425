/* SPDX-License-Identifier: GPL-2.0 */
/* One thread's frames, locks and locals, as lines of a thread dump. */
#ifndef KJSTACK_INSPECT_STACK_REPORT_H
#define KJSTACK_INSPECT_STACK_REPORT_H

#include "hotspot/java.h"
#include "hotspot/waits.h"
#include "inspect/owners.h"
#include "target/local_walk.h"
#include "target/namer.h"

struct stack_style {
	bool mixed; /* native, stub and kernel frames too */
	bool locals;
};

struct stack_reporter {
	struct jvm *jvm;
	struct java_names *names;
	struct namer *namer;
	struct stack_style style;
	struct owners *owners; /* or NULL */
};

/*
 * Locks and locals are shown only for a @java_thread other than 0, which has not
 * run since @stack was walked; @wait is then what it waits for.
 */
void stack_report(GString *report, const struct stack_reporter *reporter,
		  const struct local_stack *stack, uint64_t java_thread,
		  const struct wait *wait);

/* Its name in quotes, to be freed. */
char *quoted_thread_name(struct jvm *jvm, uint64_t java_thread);

#endif
