// SPDX-License-Identifier: GPL-2.0
/*
 * To read a process's maps is costly, and takes a lock that it needs. So a poll
 * asks three questions, each only if the answer to the one before has changed:
 * how many threads has it, how much library code, and is libjvm among it?
 */
#include "hotspot/discover.h"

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

struct sighting {
	ino_t inode; /* of its task directory; a reused pid gets another */
	nlink_t links;
	uint64_t library_kb;
	bool is_jvm;
};

struct discovery {
	DIR *proc;
	char *cgroup;	       /* or NULL */
	GHashTable *sightings; /* by pid, from the last poll */
	unsigned int polls;
};

static GHashTable *new_sightings(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

struct discovery *discovery_new(const char *cgroup, GError **error)
{
	g_autofree char *name = cgroup ? cgroup_resolve(cgroup, error) : NULL;
	struct discovery *discovery;
	DIR *proc;

	if (cgroup && !name)
		return NULL;
	proc = opendir("/proc");
	if (!proc) {
		fail(error, "cannot list /proc: %s; is it mounted?",
		     g_strerror(errno));
		return NULL;
	}
	discovery = g_new0(struct discovery, 1);
	discovery->proc = proc;
	discovery->cgroup = g_steal_pointer(&name);
	discovery->sightings = new_sightings();
	return discovery;
}

void discovery_free(struct discovery *discovery)
{
	if (!discovery)
		return;
	closedir(discovery->proc);
	g_hash_table_unref(discovery->sightings);
	g_free(discovery->cgroup);
	g_free(discovery);
}

static GString *read_file_of(struct discovery *discovery, pid_t pid,
			     const char *name, size_t limit)
{
	GString *text;
	char path[16];
	int dir;

	snprintf(path, sizeof(path), "%d", pid);
	dir = openat(dirfd(discovery->proc), path,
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

static uint64_t library_kb(struct discovery *discovery, pid_t pid)
{
	g_autoptr(GString) status =
		read_file_of(discovery, pid, "status", MAX_STATUS_BYTES);
	const char *line = status ? strstr(status->str, "\nVmLib:") : NULL;

	return line ? strtoull(line + strlen("\nVmLib:"), NULL, 10) : 0;
}

static bool is_wanted(struct discovery *discovery, pid_t pid)
{
	g_autoptr(GString) text = NULL;

	if (!discovery->cgroup)
		return true;
	text = read_file_of(discovery, pid, "cgroup", MAX_CGROUP_TEXT_BYTES);
	return text && cgroup_contains(discovery->cgroup, text->str);
}

const struct mapping *discover_libjvm(const GArray *mappings)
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

static void look_closer(struct discovery *discovery, pid_t pid,
			struct sighting *sighting)
{
	uint64_t kb = library_kb(discovery, pid);
	g_autoptr(GArray) mappings = NULL;
	struct process *process;

	if (kb == sighting->library_kb)
		return;
	process = process_open(pid, NULL);
	mappings = process ? process_mappings(process) : NULL;
	process_close(process);
	sighting->is_jvm = mappings && discover_libjvm(mappings);
	sighting->library_kb = mappings ? kb : 0;
}

/*
 * NULL for a process with one thread. That is no JVM, not even if it is a
 * JVM's child on its way to an exec.
 */
static struct sighting *look(struct discovery *discovery, pid_t pid)
{
	const struct sighting *last =
		g_hash_table_lookup(discovery->sightings, GINT_TO_POINTER(pid));
	struct sighting now = { 0 };
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "%d/task", pid);
	if (fstatat(dirfd(discovery->proc), path, &status, 0) ||
	    status.st_nlink <= DIRECTORY_LINKS + 1)
		return NULL;
	if (last && last->inode == status.st_ino)
		now = *last;
	if (now.links != status.st_nlink ||
	    (discovery->polls + pid) % RECHECK_POLLS == 0)
		look_closer(discovery, pid, &now);
	now.inode = status.st_ino;
	now.links = status.st_nlink;
	return g_memdup2(&now, sizeof(now));
}

GArray *discovery_poll(struct discovery *discovery)
{
	GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	GHashTable *sightings = new_sightings();
	const struct dirent *entry;

	/* The kernel lists processes in order of pid. */
	rewinddir(discovery->proc);
	while ((entry = readdir(discovery->proc))) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		struct sighting *sighting = pid > 0 ? look(discovery, pid) :
						      NULL;

		if (!sighting)
			continue;
		g_hash_table_insert(sightings, GINT_TO_POINTER(pid), sighting);
		if (sighting->is_jvm && is_wanted(discovery, pid))
			g_array_append_val(pids, pid);
	}
	g_hash_table_unref(discovery->sightings);
	discovery->sightings = sightings;
	discovery->polls++;
	return pids;
}
