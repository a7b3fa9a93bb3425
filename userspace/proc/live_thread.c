// SPDX-License-Identifier: GPL-2.0
#include "proc/live_thread.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "proc/files.h"

GArray *proc_thread_ids(int dir_fd)
{
	GArray *tids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	int fd = openat(dir_fd, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	if (!dir)
		return tids;
	while ((entry = readdir(dir))) {
		pid_t tid = (pid_t)g_ascii_strtoll(entry->d_name, NULL, 10);

		if (tid)
			g_array_append_val(tids, tid);
	}
	closedir(dir);
	return tids;
}

bool proc_has_thread(int dir_fd, pid_t tid)
{
	char path[32];

	snprintf(path, sizeof(path), "task/%d", tid);
	return !faccessat(dir_fd, path, F_OK, 0);
}

/* The file begins with the size of the address space. */
bool proc_thread_is_live(int dir_fd)
{
	g_autoptr(GString) size = read_proc_file(dir_fd, "statm", 1);

	return size && size->len && size->str[0] != '0';
}

/* /proc/PID/task/TID would need no check, but it has no map_files. */
static int open_thread(int dir_fd, pid_t tid)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d", tid);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	/* The id may have gone to a thread of another process. */
	if (proc_has_thread(dir_fd, tid) && proc_thread_is_live(fd))
		return fd;
	close(fd);
	return -1;
}

int proc_open_live_thread(int dir_fd)
{
	g_autoptr(GArray) tids = proc_thread_ids(dir_fd);
	int fd = -1;

	for (guint i = 0; fd < 0 && i < tids->len; i++)
		fd = open_thread(dir_fd, g_array_index(tids, pid_t, i));
	return fd;
}
