/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the Names workload on this machine's JDK: $JAVA_HOME's, else PATH's. */
#ifndef KJSTACK_TESTS_LIVE_JVM_H
#define KJSTACK_TESTS_LIVE_JVM_H

#include <stdio.h>

#include "target/local_walk.h"

struct live_jvm {
	pid_t pid;
	int input;
	FILE *output;
	char line[256]; /* the last that it printed */
	struct description *description;
	struct jvm *jvm;
};

/* @arguments are JVM options, "Names" and a mode. Aborts if it cannot run. */
void live_jvm_spawn(struct live_jvm *live, const char *arguments);
/* Waits until it stands at its next stop. False if it has exited. */
bool live_jvm_wait(struct live_jvm *live);
/* Both of those, then describes it. False if it has exited. */
bool live_jvm_start(struct live_jvm *live, const char *arguments);
/* Does the JDK say that it does not know, or was built without, one of these? */
bool live_jvm_lacks_option(const char *options);
/* Lets it run to its next stop. */
void live_jvm_step(struct live_jvm *live);
/* Its description stays. */
void live_jvm_kill(struct live_jvm *live);
void live_jvm_finish(struct live_jvm *live);

struct jstack_thread live_jvm_main_thread(struct live_jvm *live);
/* The main thread's struct jstack_frame, innermost first. */
GArray *live_jvm_frames(struct live_jvm *live);

#endif
