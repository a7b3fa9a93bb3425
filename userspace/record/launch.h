/* SPDX-License-Identifier: GPL-2.0 */
/* A command that the reader starts, with all its descendants. */
#ifndef KJSTACK_RECORD_LAUNCH_H
#define KJSTACK_RECORD_LAUNCH_H

#include <sys/types.h>

#include "device/session.h"

struct launch {
	pid_t pid;
	GArray *inherited; /* pids of the children that the reader had before */
	bool exited;
	int status; /* as a shell would give it */
};

/* Does ahead of time what would make the first samples of @command wait. */
void launch_prepare(struct session *session, char **command);
bool launch_start(struct launch *launch, char **command, GError **error);
/* Collects those that have ended. Returns whether any is left. */
bool launch_reap(struct launch *launch);

#endif
