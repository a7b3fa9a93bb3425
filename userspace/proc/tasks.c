// SPDX-License-Identifier: GPL-2.0
#include "proc/tasks.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proc/files.h"
#include "proc/live_thread.h"

#define MAX_PROC_FILE (1 << 20)
/* Each thread is a subdirectory; "." and ".." are links too. */
#define DIRECTORY_LINKS 2

GArray *tasks_list(struct process *process)
{
	GArray *tids = proc_thread_ids(process_leader_dirfd(process));

	/* A first thread that has exited stays listed until the others have too. */
	if (tids->len && process_is_leaderless(process))
		g_array_remove_index(tids, 0);
	return tids;
}

unsigned int tasks_count(struct process *process)
{
	struct stat dir;

	if (fstatat(process_leader_dirfd(process), "task", &dir, 0) ||
	    dir.st_nlink <= DIRECTORY_LINKS)
		return 0;
	return dir.st_nlink - DIRECTORY_LINKS - process_is_leaderless(process);
}

bool task_exists(struct process *process, pid_t tid)
{
	return proc_has_thread(process_leader_dirfd(process), tid);
}

int task_open(struct process *process, pid_t tid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "task/%d/%s", tid, name);
	return openat(process_leader_dirfd(process), path,
		      O_RDONLY | O_CLOEXEC);
}

GString *task_file(struct process *process, pid_t tid, const char *name)
{
	return read_proc_record(task_open(process, tid, name), MAX_PROC_FILE);
}

GArray *tasks_children(struct process *process)
{
	GArray *children = g_array_new(FALSE, FALSE, sizeof(pid_t));
	g_autoptr(GArray) tids = tasks_list(process);

	for (unsigned int i = 0; i < tids->len; i++) {
		g_autofree char *path = g_strdup_printf(
			"task/%d/children", g_array_index(tids, pid_t, i));
		g_autoptr(GString) text = read_proc_file(
			process_leader_dirfd(process), path, MAX_PROC_FILE);
		char *at = text ? text->str : NULL;
		pid_t child;

		while (at && (child = (pid_t)g_ascii_strtoll(at, &at, 10)) > 0)
			g_array_append_val(children, child);
	}
	return children;
}

/* The line has an id for each pid namespace, from ours down to the process's. */
bool tasks_have_our_ids(struct process *process)
{
	g_autoptr(GString) text =
		task_file(process, process_pid(process), "status");
	g_autofree char *line =
		g_strdup_printf("\nNSpid:\t%d\n", process_pid(process));

	return text && strstr(text->str, line);
}

/* The last number on the line that begins with @label. */
static uint64_t last_number(const char *text, const char *label)
{
	const char *line = strstr(text, label);
	const char *number = line ? strchrnul(line + 1, '\n') : NULL;

	if (!line)
		return 0;
	while (g_ascii_isdigit(number[-1]))
		number--;
	return g_ascii_strtoull(number, NULL, 10);
}

/* The kernel escapes newlines in the name, so it cannot forge a later line. */
bool task_status(struct process *process, pid_t tid, struct task_status *status)
{
	g_autoptr(GString) text = task_file(process, tid, "status");
	const char *state = text ? strstr(text->str, "\nState:\t") : NULL;
	g_autofree char *escaped = NULL, *name = NULL;

	if (!state || !g_str_has_prefix(text->str, "Name:\t"))
		return false;
	*status = (struct task_status){
		.tid = tid,
		.own_tid = last_number(text->str, "\nNSpid:") ?: (uint64_t)tid,
		.state = state[strlen("\nState:\t")],
		.switches =
			last_number(text->str, "\nvoluntary_ctxt_switches:") +
			last_number(text->str, "\nnonvoluntary_ctxt_switches:"),
	};
	escaped = g_strndup(text->str, strcspn(text->str, "\n"));
	name = g_strcompress(escaped + strlen("Name:\t"));
	g_strlcpy(status->comm, name, sizeof(status->comm));
	return true;
}

/* The line ends in sp and pc, whether in a system call or not. */
bool task_position(struct process *process, pid_t tid, uint64_t *sp,
		   uint64_t *pc)
{
	g_autoptr(GString) text = task_file(process, tid, "syscall");
	char *last = text ? strrchr(text->str, ' ') : NULL;
	const char *before = last ? memrchr(text->str, ' ', last - text->str) :
				    NULL;

	if (!before)
		return false;
	*sp = g_ascii_strtoull(before, NULL, 16);
	*pc = g_ascii_strtoull(last, NULL, 16);
	return *sp;
}
