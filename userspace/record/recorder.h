/* SPDX-License-Identifier: GPL-2.0 */
/* A recording: its set-up in recorder.c, and its main loop in loop.c. */
#ifndef KJSTACK_RECORD_RECORDER_H
#define KJSTACK_RECORD_RECORDER_H

#include "hotspot/jvm_scanner.h"
#include "record/drain.h"
#include "record/launch.h"
#include "record/writer.h"

struct recorder {
	const struct record_options *options;
	struct session *session;
	struct aggregator aggregator;
	struct process_set processes;
	struct drain drain;
	struct jvm_scanner *scanner; /* with --all-jvms */
	struct launch launch;	     /* with a command */
	struct writer writer;
	char *caption; /* says what is being profiled */
	int signal_fd;
	int stop_signal; /* that ended it, or 0 */
};

/* Returns the exit status. The process must then exit, which ends the session. */
int recorder_run(const struct record_options *options, GError **error);
/* Records the pids in @options, and returns the profile instead of writing it. */
struct profile *recorder_take(const struct record_options *options,
			      GError **error);

/*
 * Returns the last profile, when the time is up, the processes are gone, or a
 * signal has come.
 */
struct profile *recorder_loop(struct recorder *recorder);

#endif
