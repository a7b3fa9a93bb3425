/* SPDX-License-Identifier: GPL-2.0 */
/* One process between two execs: its memory, mappings and files. */
#ifndef KJSTACK_PROC_PROCESS_H
#define KJSTACK_PROC_PROCESS_H

#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"

struct process;

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t inode; /* 0: anonymous */
	dev_t device;
	bool executable;
	bool writable;
	bool shared;
	char *path; /* the target's text, less " (deleted)"; never open it */
};

/* Its errors tell "no such process" from "no permission". */
struct process *process_open(pid_t pid, GError **error);
void process_close(struct process *process);

typedef struct process process_t; /* for g_autoptr() */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(process_t, process_close)

pid_t process_pid(const struct process *process);
/* Polls readable once the process has exited. */
int process_pidfd(const struct process *process);
/* /proc/PID, which a reused pid does not bring back to life. */
int process_leader_dirfd(const struct process *process);
/* The same, or a live thread's if the first has exited. Use it at once. */
int process_dirfd(struct process *process);
/* Had its first thread exited, when it was last found current? */
bool process_is_leaderless(const struct process *process);
/* False once it has exited or exec'd. */
bool process_is_current(struct process *process);
/* Its comm when it was opened, as valid UTF-8. */
const char *process_name(const struct process *process);

/* All of @size bytes or false, and never from a later exec's memory. */
bool process_read(struct process *process, uint64_t addr, void *to,
		  size_t size);

/* The one write that there is: only to a private, writable mapping. Sets errno. */
bool process_write_byte(struct process *process, uint64_t addr, uint8_t byte);

/* struct mapping, by address, as they are now; NULL if the process is gone. */
GArray *process_mappings(struct process *process);
/*
 * The regular file behind @mapping, deleted or not, through /proc; or -1. Then
 * errno is ENOENT, unless /proc led to such a file and that failed to open.
 */
int process_open_mapping(struct process *process,
			 const struct mapping *mapping);

/* At most @limit bytes of a file in process_dirfd(), or NULL. */
GString *process_file(struct process *process, const char *name, size_t limit);
/* The same of its command line, with a NUL after each argument. */
GString *process_arguments(struct process *process, size_t limit);

/* Parses the text of /proc/PID/maps, skipping any line that is not a mapping. */
GArray *mappings_parse(const char *text);

#endif
