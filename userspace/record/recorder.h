/* SPDX-License-Identifier: GPL-2.0 */
/* A recording: its set-up in recorder.c, and its main loop in loop.c. */
#ifndef KJSTACK_RECORD_RECORDER_H
#define KJSTACK_RECORD_RECORDER_H

#include "hotspot/jvm_scanner.h"
#include "record/launch.h"
#include "record/process_set.h"
#include "record/writer.h"

struct recorder {
	struct record_options *options;
	struct session *session;
	struct aggregator aggregator;
	struct process_set *processes;
	struct jvm_scanner *scanner; /* with --all-jvms */
	struct launch launch;	     /* with a command */
	struct writer writer;
	char *caption; /* says what is being profiled */
	int signal_fd;
	int stop_signal; /* that ended it, or 0 */
};

/* Returns the exit status. The process must then exit, which ends the session. */
int recorder_run(struct record_options *options, GError **error);
/* Records the pids in @options, and returns the profile instead of writing it. */
struct profile *recorder_take(struct record_options *options, GError **error);

/* Returns when the time is up, the processes are gone, or a signal has come. */
void recorder_loop(struct recorder *recorder);
void recorder_discover(struct recorder *recorder);
/* Closes the open profile, for writing, and begins the next. */
struct profile *recorder_rotate(struct recorder *recorder);

#endif
