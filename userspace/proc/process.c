// SPDX-License-Identifier: GPL-2.0
/*
 * An open /proc/PID/mem or maps is tied to one address space, and reads as
 * empty once that has gone. process_vm_readv() would follow the pid instead,
 * and would wait for ever on a page that the target's userfaultfd holds back.
 */
#include "proc/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "proc/files.h"
#include "proc/live_thread.h"

/* A million mappings, as ZGC may make on a large heap, and then some. */
#define MAX_STAT_BYTES 4096
/* Field 48 of /proc/PID/stat, if the comm, which is the second, counts as 0. */
#define STAT_ARG_START 46
#define MAX_MAPS_BYTES (128 << 20)
#define MAX_AUXV_BYTES 1024
#define MAX_COMM_BYTES 64
#define EXEC_WAIT_MS 200
/* A thread may exit as soon as it is chosen, and so may the next. */
#define MAX_THREAD_CHANGES 16

struct process {
	pid_t pid;
	int dirfd;
	int thread_dirfd; /* -1 while the first thread lives */
	int pidfd;
	int mem;
	int maps;
	GString *auxv;
	char *name;
};

static int current_dirfd(const struct process *process)
{
	return process->thread_dirfd < 0 ? process->dirfd :
					   process->thread_dirfd;
}

/* Returns whether the thread in use had exited, and another has its place. */
static bool change_thread(struct process *process)
{
	int fd = proc_thread_is_live(current_dirfd(process)) ?
			 -1 :
			 proc_open_live_thread(process->dirfd);

	if (fd < 0)
		return false;
	if (process->thread_dirfd >= 0)
		close(process->thread_dirfd);
	process->thread_dirfd = fd;
	return true;
}

int process_dirfd(struct process *process)
{
	change_thread(process);
	return current_dirfd(process);
}

GString *process_file(struct process *process, const char *name, size_t limit)
{
	return read_proc_file(process_dirfd(process), name, limit);
}

/*
 * Before Linux 6.6, a read of /proc/PID/cmdline takes a NUMA hinting fault, which
 * draws the page to our node. A read of /proc/PID/mem does not.
 */
GString *process_arguments(struct process *process, size_t limit)
{
	g_autoptr(GString) stat = process_file(process, "stat", MAX_STAT_BYTES);
	const char *comm_end = stat ? strrchr(stat->str, ')') : NULL;
	g_auto(GStrv) fields = g_strsplit(comm_end ?: "", " ", 0);
	g_autoptr(GString) text = g_string_new(NULL);
	uint64_t start, end;

	if (g_strv_length(fields) <= STAT_ARG_START + 1)
		return NULL;
	start = g_ascii_strtoull(fields[STAT_ARG_START], NULL, 10);
	end = g_ascii_strtoull(fields[STAT_ARG_START + 1], NULL, 10);
	g_string_set_size(text, MIN(end - start, limit));
	return process_read(process, start, text->str, text->len) ?
		       g_steal_pointer(&text) :
		       NULL;
}

static GString *read_auxv(const struct process *process)
{
	return read_proc_file(current_dirfd(process), "auxv", MAX_AUXV_BYTES);
}

/* Address 0 gives EIO in a live address space, and end of file in a dead one. */
static bool has_memory(const struct process *process)
{
	char byte;

	return pread(process->mem, &byte, 1, 0) != 0;
}

/* After a vfork, the old address space outlives the child's exec. */
static bool has_same_auxv(const struct process *process)
{
	g_autoptr(GString) auxv = read_auxv(process);

	return auxv && g_string_equal(auxv, process->auxv);
}

bool process_is_current(struct process *process)
{
	for (int i = 0; i < MAX_THREAD_CHANGES && has_memory(process); i++) {
		if (has_same_auxv(process))
			return true;
		if (!change_thread(process))
			break;
	}
	return false;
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
	int dir = current_dirfd(process);

	process->auxv = read_auxv(process);
	if (!process->auxv)
		return errno;
	if (!process->auxv->len)
		return ESRCH;
	process->mem = openat(dir, "mem", O_RDONLY | O_CLOEXEC);
	if (process->mem < 0)
		return errno;
	process->maps = openat(dir, "maps", O_RDONLY | O_CLOEXEC);
	if (process->maps < 0)
		return errno;
	/* The vector is blank until the program and its loader are mapped. */
	return process->auxv->str[0] && process_is_current(process) ? 0 :
								      EAGAIN;
}

static int hold_memory_patiently(struct process *process)
{
	int problem = hold_memory(process);

	for (int i = 0;
	     problem && i < MAX_THREAD_CHANGES && change_thread(process); i++) {
		release_memory(process);
		problem = hold_memory(process);
	}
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
	g_autoptr(GString) status =
		read_proc_file(process->dirfd, "status", 1024);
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
	problem = hold_memory_patiently(process);
	return !problem || explain(pid, problem, error);
}

static char *read_name(struct process *process)
{
	g_autoptr(GString) comm =
		read_proc_file(process->dirfd, "comm", MAX_COMM_BYTES);

	if (!comm || !comm->len)
		return g_strdup("");
	return g_utf8_make_valid(comm->str, (gssize)comm->len - 1);
}

struct process *process_open(pid_t pid, GError **error)
{
	struct process *process = g_new0(struct process, 1);

	process->pid = pid;
	process->dirfd = process->thread_dirfd = process->pidfd = -1;
	process->mem = process->maps = -1;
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
	if (process->thread_dirfd >= 0)
		close(process->thread_dirfd);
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

int process_leader_dirfd(const struct process *process)
{
	return process->dirfd;
}

bool process_is_leaderless(const struct process *process)
{
	return process->thread_dirfd >= 0;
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
	mapping->shared = at[3] == 's';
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

/* Unlike mem, an open maps ends with the thread that it was opened through. */
static GString *read_maps(struct process *process)
{
	GString *text = read_up_to(process->maps, MAX_MAPS_BYTES);

	if (text || errno != ESRCH)
		return text;
	text = process_file(process, "maps", MAX_MAPS_BYTES);
	if (text && !text->len) {
		g_string_free(text, TRUE);
		return NULL;
	}
	return text;
}

GArray *process_mappings(struct process *process)
{
	g_autoptr(GString) text = read_maps(process);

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
	fd = reopen_regular(
		openat(process_dirfd(process), name, O_PATH | O_CLOEXEC));
	/* Unlike mem and maps, map_files follows an exec. */
	if (fd >= 0 && !process_is_current(process)) {
		close(fd);
		errno = ENOENT;
		return -1;
	}
	return fd;
}

/* /proc/PID/mem would write to code too, and through a shared mapping to a file. */
static bool is_private_data(struct process *process, uint64_t addr)
{
	g_autoptr(GArray) mappings = process_mappings(process);

	for (guint i = 0; mappings && i < mappings->len; i++) {
		const struct mapping *mapping =
			&g_array_index(mappings, struct mapping, i);

		if (addr >= mapping->start && addr < mapping->end)
			return mapping->writable && !mapping->shared;
	}
	return false;
}

bool process_write_byte(struct process *process, uint64_t addr, uint8_t byte)
{
	int fd = openat(process_dirfd(process), "mem", O_WRONLY | O_CLOEXEC);
	int cause = EFAULT;

	if (fd < 0)
		return false;
	/* That also proves that @fd is of this program, and not of a later exec. */
	if (is_private_data(process, addr))
		cause = pwrite(fd, &byte, 1, (off_t)addr) == 1 ? 0 : errno;
	close(fd);
	errno = cause;
	return !cause;
}
