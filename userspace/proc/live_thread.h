/* SPDX-License-Identifier: GPL-2.0 */
/*
 * /proc/PID shows the first thread. If that exits before the others, it shows
 * no memory, mappings, root or arguments; but /proc/TID of any other still does.
 */
#ifndef KJSTACK_PROC_LIVE_THREAD_H
#define KJSTACK_PROC_LIVE_THREAD_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Each takes a descriptor of a directory /proc/ID. */

/* The pid_t of every thread of its process, oldest first, exited or not. */
GArray *proc_thread_ids(int dir_fd);
/* Is @tid one of those? */
bool proc_has_thread(int dir_fd, pid_t tid);
/* Has its thread an address space? Anyone may ask. */
bool proc_thread_is_live(int dir_fd);
/* Opens /proc/TID of the oldest thread of its process that has one; or -1. */
int proc_open_live_thread(int dir_fd);

#endif
