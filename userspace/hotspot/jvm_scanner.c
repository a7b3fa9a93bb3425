// SPDX-License-Identifier: GPL-2.0
/*
 * To read a process's maps is costly, and takes a lock that it needs. So a poll
 * asks three questions, each only if the answer to the one before has changed:
 * how many threads has it, how much library code, and is libjvm among it?
 */
#include "hotspot/jvm_scanner.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proc/cgroup.h"
#include "proc/files.h"
#include "proc/live_thread.h"

/* Code may change while the number of threads does not. */
#define RECHECK_POLLS 16
#define MAX_STATUS_BYTES (1 << 20)
/* A task directory has a link for each thread, besides these. */
#define DIRECTORY_LINKS 2

struct scanned {
	ino_t inode; /* of its task directory; a reused pid gets another */
	nlink_t links;
	uint64_t library_kb;
	bool is_jvm;
};

struct jvm_scanner {
	DIR *proc;
	char *cgroup;	       /* or NULL */
	GHashTable *processes; /* by pid, from the last poll */
	unsigned int polls;
};

static GHashTable *new_processes(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

struct jvm_scanner *jvm_scanner_new(const char *cgroup, GError **error)
{
	g_autofree char *name = cgroup ? cgroup_resolve(cgroup, error) : NULL;
	struct jvm_scanner *scanner;
	DIR *proc;

	if (cgroup && !name)
		return NULL;
	proc = opendir("/proc");
	if (!proc) {
		fail(error, "cannot list /proc: %s; is it mounted?",
		     g_strerror(errno));
		return NULL;
	}
	scanner = g_new0(struct jvm_scanner, 1);
	scanner->proc = proc;
	scanner->cgroup = g_steal_pointer(&name);
	scanner->processes = new_processes();
	return scanner;
}

void jvm_scanner_free(struct jvm_scanner *scanner)
{
	if (!scanner)
		return;
	closedir(scanner->proc);
	g_hash_table_unref(scanner->processes);
	g_free(scanner->cgroup);
	g_free(scanner);
}

static GString *read_file_of(struct jvm_scanner *scanner, pid_t pid,
			     const char *name, size_t limit)
{
	GString *text;
	char path[16];
	int dir;

	snprintf(path, sizeof(path), "%d", pid);
	dir = openat(dirfd(scanner->proc), path,
		     O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir >= 0 && !proc_thread_is_live(dir)) {
		int leader = dir;

		dir = proc_open_live_thread(leader);
		close(leader);
	}
	if (dir < 0)
		return NULL;
	text = read_proc_file(dir, name, limit);
	close(dir);
	return text;
}

static uint64_t library_kb(struct jvm_scanner *scanner, pid_t pid)
{
	g_autoptr(GString) status =
		read_file_of(scanner, pid, "status", MAX_STATUS_BYTES);
	const char *line = status ? strstr(status->str, "\nVmLib:") : NULL;

	return line ? strtoull(line + strlen("\nVmLib:"), NULL, 10) : 0;
}

static bool is_wanted(struct jvm_scanner *scanner, pid_t pid)
{
	g_autoptr(GString) text = NULL;

	if (!scanner->cgroup)
		return true;
	text = read_file_of(scanner, pid, "cgroup", MAX_CGROUP_TEXT_BYTES);
	return text && cgroup_contains(scanner->cgroup, text->str);
}

const struct mapping *libjvm_mapping(const GArray *mappings)
{
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping =
			&g_array_index(mappings, struct mapping, i);

		if (mapping->executable &&
		    g_str_has_suffix(mapping->path, "/libjvm.so"))
			return mapping;
	}
	return NULL;
}

static void look_closer(struct jvm_scanner *scanner, pid_t pid,
			struct scanned *scanned)
{
	uint64_t kb = library_kb(scanner, pid);
	g_autoptr(GArray) mappings = NULL;
	struct process *process;

	if (kb == scanned->library_kb)
		return;
	process = process_open(pid, NULL);
	mappings = process ? process_mappings(process) : NULL;
	process_close(process);
	scanned->is_jvm = mappings && libjvm_mapping(mappings);
	scanned->library_kb = mappings ? kb : 0;
}

/*
 * NULL for a process with one thread. That is no JVM, not even if it is a
 * JVM's child on its way to an exec.
 */
static struct scanned *look(struct jvm_scanner *scanner, pid_t pid)
{
	const struct scanned *last =
		g_hash_table_lookup(scanner->processes, GINT_TO_POINTER(pid));
	struct scanned now = { 0 };
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "%d/task", pid);
	if (fstatat(dirfd(scanner->proc), path, &status, 0) ||
	    status.st_nlink <= DIRECTORY_LINKS + 1)
		return NULL;
	if (last && last->inode == status.st_ino)
		now = *last;
	if (now.links != status.st_nlink ||
	    (scanner->polls + pid) % RECHECK_POLLS == 0)
		look_closer(scanner, pid, &now);
	now.inode = status.st_ino;
	now.links = status.st_nlink;
	return g_memdup2(&now, sizeof(now));
}

GArray *jvm_scanner_poll(struct jvm_scanner *scanner)
{
	GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	GHashTable *processes = new_processes();
	const struct dirent *entry;

	/* The kernel lists processes in order of pid. */
	rewinddir(scanner->proc);
	while ((entry = readdir(scanner->proc))) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		struct scanned *scanned = pid > 0 ? look(scanner, pid) : NULL;

		if (!scanned)
			continue;
		g_hash_table_insert(processes, GINT_TO_POINTER(pid), scanned);
		if (scanned->is_jvm && is_wanted(scanner, pid))
			g_array_append_val(pids, pid);
	}
	g_hash_table_unref(scanner->processes);
	scanner->processes = processes;
	scanner->polls++;
	return pids;
}
