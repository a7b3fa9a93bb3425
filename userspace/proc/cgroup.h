/* SPDX-License-Identifier: GPL-2.0 */
/* What the text of /proc/PID/cgroup says of a process, under cgroup v1 or v2. */
#ifndef KJSTACK_PROC_CGROUP_H
#define KJSTACK_PROC_CGROUP_H

#include "util/error.h"

#define MAX_CGROUP_TEXT_BYTES 65536

/* Turns a cgroup's directory or name into its name, if there is such a group. */
char *cgroup_resolve(const char *given, GError **error);

/* Is the process in the group @name, or in one below it? */
bool cgroup_contains(const char *name, const char *text);

/* The short id or the name of its container, as valid UTF-8; or NULL. */
char *cgroup_container(const char *text);

#endif
