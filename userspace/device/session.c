// SPDX-License-Identifier: GPL-2.0
#include "device/session.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "device/tables.h"

/* Short reads keep most of the buffer untouched, and the rest in the cache. */
#define READ_BYTES ((size_t)128 << 10)
#define BUFFER_BYTES ((size_t)JSTACK_MAX_RECORD_SIZE)

static bool explain_open_failure(int cause, GError **error)
{
	switch (cause) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return fail(
			error,
			"the jstack module is not loaded (no " JSTACK_DEVICE
			"); run 'modprobe jstack' as root, or 'kjstack doctor'");
	case EACCES:
	case EPERM:
		return fail(
			error,
			"no permission to open " JSTACK_DEVICE
			"; run as root, or with CAP_PERFMON and CAP_SYS_PTRACE");
	case EUSERS:
		return fail(
			error,
			"too many jstack sessions are open; end one and try again");
	default:
		return fail(error, "cannot open " JSTACK_DEVICE ": %s",
			    g_strerror(cause));
	}
}

static bool shake_hands(struct session *session, GError **error)
{
	const struct jstack_info *info = &session->info;

	if (ioctl(session->fd, JSTACK_GET_INFO, &session->info) ||
	    info->abi_version < JSTACK_ABI_VERSION)
		return fail(
			error,
			"the loaded jstack module is older than this kjstack; "
			"run 'rmmod jstack && modprobe jstack'");
	if (info->oldest_abi_version > JSTACK_ABI_VERSION)
		return fail(
			error,
			"the loaded jstack module is too new; upgrade kjstack");
	return true;
}

int session_probe(struct jstack_info *info)
{
	int fd = open(JSTACK_DEVICE, O_RDONLY | O_CLOEXEC), cause;

	if (fd < 0)
		return errno;
	cause = ioctl(fd, JSTACK_GET_INFO, info) ? errno : 0;
	close(fd);
	return cause;
}

struct session *session_open(GError **error)
{
	int fd = open(JSTACK_DEVICE, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct session *session;

	if (fd < 0) {
		explain_open_failure(errno, error);
		return NULL;
	}
	session = g_new0(struct session, 1);
	session->fd = fd;
	session->buffer = g_malloc(BUFFER_BYTES);
	session->tables = tables_new(fd);
	if (!shake_hands(session, error))
		g_clear_pointer(&session, session_close);
	return session;
}

void session_close(struct session *session)
{
	if (session->pager)
		g_thread_pool_free(session->pager, FALSE, FALSE);
	tables_free(session->tables);
	close(session->fd);
	g_free(session->buffer);
	g_free(session);
}

static bool explain_start_failure(const struct session *session,
				  const struct jstack_config *config, int cause,
				  GError **error)
{
	bool timer = config->event_type == PERF_TYPE_SOFTWARE;
	bool probes = config->flags & JSTACK_START_PROBES;

	if (cause == EINVAL && probes)
		return fail(error,
			    "the loaded jstack module is too old for -e alloc; "
			    "run 'rmmod jstack && modprobe jstack'");
	if (cause == EOPNOTSUPP && probes && timer)
		return fail(error,
			    "-e alloc needs a kernel with CONFIG_UPROBES");
	if (cause == EOPNOTSUPP && !timer)
		return fail(
			error,
			"this machine has no PMU that can sample that event, "
			"as is usual in a virtual machine; use -e cpu");
	if (cause == ERANGE && timer)
		return fail(
			error,
			"the module takes no interval under %llu us; raise -i",
			session->info.min_period_ns / 1000);
	if (cause == ERANGE)
		return fail(
			error,
			"the module takes no interval as short as %llu events; raise -i",
			config->period);
	if (cause == ENODEV)
		return fail(error,
			    "none of the CPUs given to --cpus is online");
	return fail(error, "cannot start sampling: %s", g_strerror(cause));
}

/* After an upgrade, the module that is loaded may be too old for the flag. */
static bool start(const struct session *session, struct jstack_config *config)
{
	config->flags |= JSTACK_START_ABSENT_PAGES;
	if (!ioctl(session->fd, JSTACK_START, config))
		return true;
	config->flags &= ~JSTACK_START_ABSENT_PAGES;
	return errno == EINVAL && !ioctl(session->fd, JSTACK_START, config);
}

bool session_start(struct session *session, struct jstack_config *config,
		   GError **error)
{
	if (session->info.flags & JSTACK_INFO_DISABLED)
		return fail(error,
			    "sampling is switched off; run "
			    "'echo 1 > /sys/module/jstack/parameters/enabled'");
	config->abi_version = JSTACK_ABI_VERSION;
	if (!(session->info.flags & JSTACK_INFO_KERNEL_FRAMES))
		config->flags &= ~JSTACK_START_KERNEL_FRAMES;
	if (!start(session, config))
		return explain_start_failure(session, config, errno, error);
	return true;
}

void session_stop(struct session *session)
{
	ioctl(session->fd, JSTACK_STOP);
}

struct jstack_stats session_stats(struct session *session)
{
	struct jstack_stats stats = { 0 };

	ioctl(session->fd, JSTACK_GET_STATS, &stats);
	return stats;
}

bool session_is_enabled(const struct session *session)
{
	struct jstack_info info = { 0 };

	return !ioctl(session->fd, JSTACK_GET_INFO, &info) &&
	       !(info.flags & JSTACK_INFO_DISABLED);
}

bool session_name_kernel_pc(struct session *session,
			    struct jstack_kernel_symbol *symbol)
{
	return !ioctl(session->fd, JSTACK_NAME_KERNEL_PC, symbol);
}

uint64_t session_add_target(struct session *session, pid_t pid, GError **error)
{
	const struct jstack_target target = { ++session->last_cookie, pid };

	if (!ioctl(session->fd, JSTACK_ADD_TARGET, &target))
		return target.cookie;
	if (errno == ESRCH)
		fail(error, "process %d has exited, or is a kernel thread",
		     pid);
	else if (errno == EEXIST)
		fail(error, "process %d is given twice", pid);
	else if (errno == ENOSPC)
		fail(error, "cannot profile more than %u processes at once",
		     session->info.max_targets);
	else
		fail(error, "cannot profile process %d: %s", pid,
		     g_strerror(errno));
	return 0;
}

void session_remove_target(struct session *session, uint64_t cookie)
{
	ioctl(session->fd, JSTACK_REMOVE_TARGET, &cookie);
}

/* After an upgrade, the module that is loaded may be too old for stack chunks. */
bool session_set_map(struct session *session, const struct jstack_map *map)
{
	struct jstack_map older = *map;

	older.hotspot_size = offsetof(struct jstack_hotspot, chunks);
	return !ioctl(session->fd, JSTACK_SET_MAP, map) ||
	       (errno == E2BIG && !ioctl(session->fd, JSTACK_SET_MAP, &older));
}

/* If the module refuses them, walks only lose their fallback on the anchor. */
void session_set_threads(struct session *session, uint64_t cookie,
			 const GArray *threads)
{
	const struct jstack_threads request = {
		.cookie = cookie,
		.threads = (uintptr_t)threads->data,
		.nr_threads = MIN(threads->len, session->info.max_threads),
	};

	ioctl(session->fd, JSTACK_SET_THREADS, &request);
}

static const char *explain_probe_failure(int cause)
{
	if (cause == EREMOTE)
		return "its libjvm is on a network, FUSE or unknown filesystem, where a "
		       "probe could stall the host; run it from a copy of the JDK on a local disk";
	if (cause == ENOSPC)
		return "the module has as many probes as it allows; record fewer JVMs, "
		       "as with --cgroup";
	return g_strerror(cause);
}

bool session_add_probe(struct session *session, struct process *process,
		       struct jstack_probe *probe, GError **error)
{
	int cause;

	probe->mem_fd =
		openat(process_dirfd(process), "mem", O_RDONLY | O_CLOEXEC);
	if (probe->mem_fd < 0)
		return fail(error,
			    "-e alloc needs the right to trace process %d: %s",
			    process_pid(process), g_strerror(errno));
	cause = ioctl(session->fd, JSTACK_ADD_PROBE, probe) ? errno : 0;
	close(probe->mem_fd);
	return !cause ||
	       fail(error, "-e alloc cannot set a probe in process %d: %s",
		    process_pid(process), explain_probe_failure(cause));
}

bool session_registers(struct session *session, uint64_t cookie, pid_t tid,
		       struct jstack_registers *registers)
{
	*registers = (struct jstack_registers){ .cookie = cookie, .tid = tid };
	return !ioctl(session->fd, JSTACK_GET_REGISTERS, registers);
}

int session_count_resting(struct session *session, uint64_t cookie,
			  const struct jstack_resting_thread *threads,
			  uint32_t count)
{
	const struct jstack_resting request = { cookie, (uintptr_t)threads,
						count };

	return ioctl(session->fd, JSTACK_COUNT_RESTING, &request);
}

bool session_fill(struct session *session)
{
	size_t room;
	ssize_t got;

	session->filled -= session->taken;
	memmove(session->buffer, session->buffer + session->taken,
		session->filled);
	session->taken = 0;

	room = MIN(BUFFER_BYTES - session->filled, READ_BYTES);
	got = read(session->fd, session->buffer + session->filled, room);
	if (got > 0)
		session->filled += got;
	return got == (ssize_t)room;
}

const struct jstack_record *session_next(struct session *session)
{
	const struct jstack_record *record =
		(const void *)(session->buffer + session->taken);
	size_t left = session->filled - session->taken;

	if (left < sizeof(*record) || left < record->size)
		return NULL;
	session->taken += record->size;
	return record;
}

const struct jstack_section *sample_section(const struct jstack_sample *sample,
					    enum jstack_section_type type)
{
	const uint8_t *next =
		(const uint8_t *)(sample_frames(sample) + sample->nr_frames);
	const uint8_t *end = (const uint8_t *)sample + sample->record.size;

	while (next < end) {
		const struct jstack_section *section = (const void *)next;

		if (section->type == type)
			return section;
		next += section->size;
	}
	return NULL;
}
