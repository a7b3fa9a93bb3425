/* SPDX-License-Identifier: GPL-2.0 */
/* One thread's frames, locks and locals, as lines of a thread dump. */
#ifndef KJSTACK_INSPECT_STACK_REPORT_H
#define KJSTACK_INSPECT_STACK_REPORT_H

#include "hotspot/java.h"
#include "hotspot/waits.h"
#include "inspect/known_lines.h"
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
	const struct virtual_threads *virtual;
	struct known_lines *known;
};

/* A thread that has not run since its stack was walked. */
struct resting_thread {
	uint64_t java_thread; /* 0 for a virtual thread that is not mounted */
	uint64_t id; /* these two: of a virtual thread, mounted or not; else 0 */
	uint64_t continuation;
	struct wait wait;
	bool is_from_snapshot; /* it has rested since before any thread was shown */
};

/* Locks and locals are shown only with @thread, which may be NULL. */
void stack_report(GString *report, const struct stack_reporter *reporter,
		  const struct local_stack *stack,
		  const struct resting_thread *thread);

/* What a thread's first line ends in, and what its second says. */
struct state_words {
	uint32_t bits;
	const char *summary;
	const char *name;
};

/* @status has THREAD_* bits. */
const struct state_words *state_words(uint32_t status);

/*
 * How a dump refers to a thread, to be freed: by @id, if that is not 0, as it is
 * for one that is virtual or has ended.
 */
char *thread_title(const struct stack_reporter *reporter, uint64_t java_thread,
		   uint64_t id);

#endif
