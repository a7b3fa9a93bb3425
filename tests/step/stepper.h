/* SPDX-License-Identifier: GPL-2.0 */
/* Steps one of a JVM's threads, and walks and judges its stack at each step. */
#ifndef STEP_STEPPER_H
#define STEP_STEPPER_H

#include "report.h"
#include "tracee.h"

/* Filled in by GOption, hence the types. */
struct stepper_options {
	int native_depth;
	int repeats;
	int no_rules;
	int lose_rules;
	int corrupt;
	char *thread; /* of some other program than Step, or NULL */
};

struct stepper {
	const struct stepper_options *options;
	struct description *description;
	struct local_walk *walk;
	struct places *places;
	uint64_t call_stub;
	struct jstack_thread thread;
	struct tracee tracee;
};

struct stepper *stepper_new(pid_t pid, const struct stepper_options *options);
/* Catches up with the JVM, and stops the thread. False if there is none. */
bool stepper_attach(struct stepper *stepper);
/* Goes on until Step.finish or @limit, and detaches. Returns the steps taken. */
unsigned int stepper_run(struct stepper *stepper, unsigned int limit);

#endif
