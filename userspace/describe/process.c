// SPDX-License-Identifier: GPL-2.0
/*
 * An open /proc/PID/mem or maps is tied to one address space, and reads as
 * empty once that has gone. process_vm_readv() would follow the pid instead,
 * and would wait for ever on a page that the target's userfaultfd holds back.
 */
#include "describe/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "describe/native/files.h"

/* A million mappings, as ZGC may make on a large heap, and then some. */
#define MAX_MAPS_BYTES (128 << 20)
#define MAX_AUXV_BYTES 1024
#define MAX_COMM_BYTES 64
#define EXEC_WAIT_MS 200

struct process {
	pid_t pid;
	int dirfd;
	int pidfd;
	int mem;
	int maps;
	GString *auxv;
	char *name;
};

GString *process_file(struct process *process, const char *name, size_t limit)
{
	return read_proc_file(process->dirfd, name, limit);
}

/* Address 0 gives EIO in a live address space, and end of file in a dead one. */
static bool has_memory(const struct process *process)
{
	char byte;

	return pread(process->mem, &byte, 1, 0) != 0;
}

bool process_is_current(struct process *process)
{
	g_autoptr(GString) auxv = NULL;

	if (!has_memory(process))
		return false;
	/* After a vfork, the old address space outlives the child's exec. */
	auxv = process_file(process, "auxv", MAX_AUXV_BYTES);
	return auxv && g_string_equal(auxv, process->auxv);
}

static void release_memory(struct process *process)
{
	if (process->mem >= 0)
		close(process->mem);
	if (process->maps >= 0)
		close(process->maps);
	if (process->auxv)
		g_string_free(process->auxv, TRUE);
	process->mem = process->maps = -1;
	process->auxv = NULL;
}

/* Gives 0 or an errno, which is EAGAIN in the middle of an exec. */
static int hold_memory(struct process *process)
{
	process->auxv = process_file(process, "auxv", MAX_AUXV_BYTES);
	if (!process->auxv)
		return errno;
	if (!process->auxv->len)
		return ESRCH;
	process->mem = openat(process->dirfd, "mem", O_RDONLY | O_CLOEXEC);
	if (process->mem < 0)
		return errno;
	process->maps = openat(process->dirfd, "maps", O_RDONLY | O_CLOEXEC);
	if (process->maps < 0)
		return errno;
	/* The vector is blank until the program and its loader are mapped. */
	return process->auxv->str[0] && process_is_current(process) ? 0 :
								      EAGAIN;
}

static int hold_memory_after_exec(struct process *process)
{
	int problem = hold_memory(process);

	for (int ms = 0; problem == EAGAIN && ms < EXEC_WAIT_MS; ms++) {
		release_memory(process);
		g_usleep(1000);
		problem = hold_memory(process);
	}
	return problem;
}

static bool explain(pid_t pid, int problem, GError **error)
{
	switch (problem) {
	case ENOENT:
		return fail(
			error,
			"no such process: %d; 'kjstack list' shows the JVMs",
			pid);
	case ESRCH:
		return fail(error,
			    "process %d has exited, or is a kernel thread",
			    pid);
	case EACCES:
	case EPERM:
		return fail(
			error,
			"no permission to read process %d; run kjstack as root",
			pid);
	default:
		return fail(error, "cannot read process %d: %s", pid,
			    g_strerror(problem));
	}
}

/* /proc has a directory for every thread too, although it lists none. */
static pid_t leader_of(struct process *process)
{
	g_autoptr(GString) status = process_file(process, "status", 1024);
	const char *line = status ? strstr(status->str, "\nTgid:") : NULL;

	return line ? (pid_t)strtol(line + strlen("\nTgid:"), NULL, 10) :
		      process->pid;
}

/* What opens through the directory proves that the pidfd is of its process. */
static bool hold(struct process *process, GError **error)
{
	g_autofree char *path = g_strdup_printf("/proc/%d", process->pid);
	pid_t pid = process->pid, leader;
	int problem;

	process->dirfd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (process->dirfd < 0)
		return explain(pid, errno, error);
	leader = leader_of(process);
	if (leader != pid)
		return fail(error, "%d is a thread; give its process, %d", pid,
			    leader);
	/* Valgrind has no pidfds, and poll() ignores a descriptor of -1. */
	process->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (process->pidfd < 0 && errno != ENOSYS)
		return explain(pid, errno, error);
	problem = hold_memory_after_exec(process);
	return !problem || explain(pid, problem, error);
}

static char *read_name(struct process *process)
{
	g_autoptr(GString) comm = process_file(process, "comm", MAX_COMM_BYTES);

	if (!comm || !comm->len)
		return g_strdup("");
	return g_utf8_make_valid(comm->str, (gssize)comm->len - 1);
}

struct process *process_open(pid_t pid, GError **error)
{
	struct process *process = g_new0(struct process, 1);

	process->pid = pid;
	process->dirfd = process->pidfd = process->mem = process->maps = -1;
	if (!hold(process, error)) {
		process_close(process);
		return NULL;
	}
	process->name = read_name(process);
	return process;
}

void process_close(struct process *process)
{
	if (!process)
		return;
	release_memory(process);
	if (process->pidfd >= 0)
		close(process->pidfd);
	if (process->dirfd >= 0)
		close(process->dirfd);
	g_free(process->name);
	g_free(process);
}

pid_t process_pid(const struct process *process)
{
	return process->pid;
}

int process_pidfd(const struct process *process)
{
	return process->pidfd;
}

int process_dirfd(const struct process *process)
{
	return process->dirfd;
}

const char *process_name(const struct process *process)
{
	return process->name;
}

bool process_read(struct process *process, uint64_t addr, void *to, size_t size)
{
	return !size ||
	       pread(process->mem, to, size, (off_t)addr) == (ssize_t)size;
}

/* sscanf() would cost ten times as much, and measure the whole text each line. */
static bool take_number(const char **at, unsigned int base, char separator,
			uint64_t *value)
{
	const char *start = *at;

	for (*value = 0; g_ascii_isxdigit(**at); ++*at)
		*value = *value * base + (**at & 0xf) + (**at > '9' ? 9 : 0);
	if (*at == start || **at != separator)
		return false;
	++*at;
	return true;
}

static char *take_path(const char *at, const char *end)
{
	static const char deleted[] = " (deleted)";
	const ptrdiff_t suffix = sizeof(deleted) - 1;

	at += strspn(at, " ");
	if (end - at > suffix && !memcmp(end - suffix, deleted, suffix))
		end -= suffix;
	return g_strndup(at, end - at);
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH" */
static bool parse_mapping(const char *at, const char *end,
			  struct mapping *mapping)
{
	uint64_t major, minor;

	if (!take_number(&at, 16, '-', &mapping->start) ||
	    !take_number(&at, 16, ' ', &mapping->end) || end - at < 5)
		return false;
	mapping->writable = at[1] == 'w';
	mapping->executable = at[2] == 'x';
	at += 5;
	if (!take_number(&at, 16, ' ', &mapping->offset) ||
	    !take_number(&at, 16, ':', &major) ||
	    !take_number(&at, 16, ' ', &minor) ||
	    !take_number(&at, 10, ' ', &mapping->inode))
		return false;
	mapping->device = makedev(major, minor);
	mapping->path = take_path(at, end);
	return true;
}

static void clear_mapping(gpointer mapping)
{
	g_free(((struct mapping *)mapping)->path);
}

/*
 * The kernel writes the text a page at a time, so a mapping that changed
 * meanwhile may overlap those before it. The later word is the newer.
 */
static void append_mapping(GArray *mappings, struct mapping *mapping)
{
	guint keep = mappings->len;

	if (mapping->start >= mapping->end) {
		clear_mapping(mapping);
		return;
	}
	while (keep && g_array_index(mappings, struct mapping, keep - 1).end >
			       mapping->start)
		keep--;
	g_array_set_size(mappings, keep);
	g_array_append_vals(mappings, mapping, 1);
}

GArray *mappings_parse(const char *text)
{
	GArray *mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
	struct mapping mapping;

	g_array_set_clear_func(mappings, clear_mapping);
	for (const char *end; (end = strchr(text, '\n')); text = end + 1)
		if (parse_mapping(text, end, &mapping))
			append_mapping(mappings, &mapping);
	return mappings;
}

GArray *process_mappings(struct process *process)
{
	g_autoptr(GString) text = read_up_to(process->maps, MAX_MAPS_BYTES);

	/* The text simply stops if the process goes while it is being read. */
	if (!text || !process_is_current(process))
		return NULL;
	return mappings_parse(text->str);
}

int process_open_mapping(struct process *process, const struct mapping *mapping)
{
	char name[64];
	int fd;

	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64,
		 mapping->start, mapping->end);
	fd = reopen_regular(openat(process->dirfd, name, O_PATH | O_CLOEXEC));
	/* Unlike mem and maps, map_files follows an exec. */
	if (fd >= 0 && !process_is_current(process)) {
		close(fd);
		return -1;
	}
	return fd;
}
