/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the selftests share. Each test is a process of its own, so its files
 * and children go with it. Tests wait for conditions, never for a fixed time,
 * except to see that something does not happen.
 */
#ifndef JSTACK_SELFTESTS_SUPPORT_H
#define JSTACK_SELFTESTS_SUPPORT_H

#include <errno.h>
#include <fcntl.h>
#include <kselftest_harness.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

#include "uapi/jstack.h"

/* It only ends a test that hangs, and an emulated debug kernel is very slow. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 600

#define MS 1000000ULL
#define PERIOD (2 * MS)
#define COOKIE 0x1122334455667788ULL
#define KERNEL_ADDRESS 0xffff800000001000ULL
#define BAD_POINTER 8
#define PARAMETERS "/sys/module/jstack/parameters/"

#ifdef __x86_64__
#define THIS_ARCH JSTACK_ARCH_X86_64
#define SP 7
#define FP 6
#else
#define THIS_ARCH JSTACK_ARCH_AARCH64
#define SP 31
#define FP 29
#endif

#define ADDRESS(pointer) ((__u64)(uintptr_t)(pointer))

/* ASSERT, for helpers and children, which have no test at hand. */
#define MUST(condition) must(condition, #condition, __FILE__, __LINE__)

static inline void must(bool ok, const char *text, const char *file, int line)
{
	if (ok)
		return;
	fprintf(stderr, "# %s:%d: failed: %s (errno: %m)\n", file, line, text);
	abort();
}

static inline __u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static inline void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	MUST(fd >= 0);
	MUST(write(fd, text, strlen(text)) == (ssize_t)strlen(text));
	close(fd);
}

static inline long read_number(const char *path)
{
	char text[32] = "";
	int fd = open(path, O_RDONLY);

	MUST(fd >= 0 && read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return strtol(text, NULL, 10);
}

/* ---- Processes ---- */

/* As fork(), but the child has no session, and dies with the test. */
static inline pid_t fork_child(void)
{
	pid_t parent = getpid(), pid = fork();

	MUST(pid >= 0);
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		/* A short test may be over already. In a new pid namespace it is 0. */
		if (getppid() && getppid() != parent)
			_exit(0);
		close_range(3, ~0U, 0);
	}
	return pid;
}

static inline void pin(pid_t pid, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	MUST(!sched_setaffinity(pid, sizeof(set), &set));
}

static inline _Noreturn void spin(void)
{
	for (;;)
		asm volatile("");
}

static inline pid_t start_spinner(void)
{
	pid_t pid = fork_child();

	if (!pid)
		spin();
	return pid;
}

static inline void end_child(pid_t pid)
{
	kill(pid, SIGKILL);
	MUST(waitpid(pid, NULL, 0) == pid);
}

/* Returns once @pid has used @ns more of a CPU. */
static inline void let_run(pid_t pid, __u64 ns)
{
	struct timespec used;
	clockid_t clock;
	__u64 goal = 0, total;

	MUST(!clock_getcpuclockid(pid, &clock));
	do {
		usleep(5000);
		MUST(!clock_gettime(clock, &used));
		total = used.tv_sec * 1000 * MS + used.tv_nsec;
		goal = goal ?: total + ns;
	} while (total < goal);
}

static inline bool has_two_cpus(void)
{
	return sysconf(_SC_NPROCESSORS_ONLN) > 1;
}

/* ---- Sessions ---- */

/* The result, or minus the error. */
static inline int call(int fd, unsigned long command, const void *argument)
{
	int result = ioctl(fd, command, argument);

	return result < 0 ? -errno : result;
}

static inline int open_session(void)
{
	int fd = open(JSTACK_DEVICE, O_RDONLY | O_CLOEXEC);

	MUST(fd >= 0);
	return fd;
}

static inline void set_nonblocking(int fd)
{
	MUST(!fcntl(fd, F_SETFL, O_NONBLOCK));
}

static inline struct jstack_info get_info(int fd)
{
	struct jstack_info info;

	MUST(!call(fd, JSTACK_GET_INFO, &info));
	return info;
}

static inline struct jstack_stats get_stats(int fd)
{
	struct jstack_stats stats;

	MUST(!call(fd, JSTACK_GET_STATS, &stats));
	return stats;
}

static inline struct jstack_config timer_config(__u32 flags)
{
	return (struct jstack_config){
		.abi_version = JSTACK_ABI_VERSION,
		.flags = flags,
		.event_type = PERF_TYPE_SOFTWARE,
		.event_config = PERF_COUNT_SW_CPU_CLOCK,
		.period = PERIOD,
	};
}

static inline struct jstack_config cycles_config(__u32 flags)
{
	struct jstack_config config = timer_config(flags);

	config.event_type = PERF_TYPE_HARDWARE;
	config.event_config = PERF_COUNT_HW_CPU_CYCLES;
	return config;
}

static inline int start_session(struct jstack_config config)
{
	int fd = open_session();

	MUST(!call(fd, JSTACK_START, &config));
	return fd;
}

static inline int add_target(int fd, __u64 cookie, pid_t pid)
{
	struct jstack_target target = { .cookie = cookie, .pid = pid };

	return call(fd, JSTACK_ADD_TARGET, &target);
}

static inline int add_table(int fd, const struct jstack_row *rows,
			    __u32 nr_rows, const struct jstack_rule *rules,
			    __u32 nr_rules)
{
	struct jstack_table table = { ADDRESS(rows), ADDRESS(rules), nr_rows,
				      nr_rules };

	return call(fd, JSTACK_ADD_TABLE, &table);
}

/* A table that says of all code that it has no caller. */
static inline int add_root_table(int fd)
{
	const struct jstack_rule root = { .kind = JSTACK_RULE_ROOT };

	return add_table(fd, &(struct jstack_row){}, 1, &root, 1);
}

static inline int set_map(int fd, __u32 generation,
			  const struct jstack_range *ranges, __u32 nr_ranges,
			  const struct jstack_hotspot *hotspot)
{
	struct jstack_map map = {
		.cookie = COOKIE,
		.ranges = ADDRESS(ranges),
		.nr_ranges = nr_ranges,
		.hotspot = ADDRESS(hotspot),
		.hotspot_size = hotspot ? sizeof(*hotspot) : 0,
		.generation = generation,
	};

	return call(fd, JSTACK_SET_MAP, &map);
}

/* All of user space, as far as a test uses it. */
static inline struct jstack_range whole_range(int table)
{
	__u64 top = THIS_ARCH == JSTACK_ARCH_X86_64 ? (1ULL << 47) - 4096 :
						      1ULL << 48;

	return (struct jstack_range){ .end = top, .table = table };
}

/* After this, each walk ends at once, at its root, with nothing novel. */
static inline void describe_as_root(int fd, __u32 generation)
{
	struct jstack_range range = whole_range(add_root_table(fd));

	MUST(!set_map(fd, generation, &range, 1, NULL));
	MUST(!call(fd, JSTACK_REMOVE_TABLE, &range.table));
}

static inline int set_threads(int fd, const struct jstack_thread *threads,
			      __u32 count)
{
	struct jstack_threads request = { .cookie = COOKIE,
					  .threads = ADDRESS(threads),
					  .nr_threads = count };

	return call(fd, JSTACK_SET_THREADS, &request);
}

/* ---- The stream ---- */

static inline bool is_readable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1,
		    timeout_ms) == 1;
}

static inline const struct jstack_frame *
frames_of(const struct jstack_sample *sample)
{
	return (const void *)((const char *)sample + sample->frames_offset);
}

/* The first page in its section of absent ones, or 0 if it has none. */
static inline __u64 absent_page(const struct jstack_sample *sample)
{
	const struct jstack_absent_pages *absent =
		(const void *)(frames_of(sample) + sample->nr_frames);
	size_t size = ADDRESS(sample) + sample->record.size - ADDRESS(absent);

	if (!size)
		return 0;
	MUST(absent->section.type == JSTACK_SECTION_ABSENT_PAGES);
	MUST(absent->section.size == size && size > sizeof(*absent));
	MUST(size <= sizeof(*absent) + JSTACK_MAX_ABSENT_PAGES * sizeof(__u64));
	return absent->pages[0];
}

/* 0 unless it is a probe's. */
static inline __u64 weight_of(const struct jstack_sample *sample)
{
	const struct jstack_weight *weight =
		(const void *)(frames_of(sample) + sample->nr_frames);

	if (!sample->nr_frames || frames_of(sample)->kind != JSTACK_FRAME_CLASS)
		return 0;
	MUST(ADDRESS(weight + 1) == ADDRESS(sample) + sample->record.size);
	MUST(weight->section.type == JSTACK_SECTION_WEIGHT);
	MUST(weight->section.size == sizeof(*weight) && weight->bytes);
	return weight->bytes;
}

/* What holds for every sample, whatever its target does. */
static inline void check_sample(const struct jstack_sample *sample)
{
	const struct jstack_frame *frames = frames_of(sample);

	MUST(sample->record.size ==
		     sizeof(*sample) + sample->nr_frames * sizeof(*frames) ||
	     weight_of(sample) || absent_page(sample));
	MUST(sample->frames_offset == sizeof(*sample));
	MUST(sample->nr_frames <= JSTACK_MAX_DEPTH + JSTACK_MAX_KERNEL_DEPTH);
	MUST(sample->end <= JSTACK_END_BUDGET);
	MUST(!sample->reserved && !sample->comm[sizeof(sample->comm) - 1]);
	for (__u32 i = !!weight_of(sample); i < sample->nr_frames; i++)
		MUST(frames[i].kind >= JSTACK_FRAME_KERNEL &&
		     frames[i].kind <= JSTACK_FRAME_GAP);
}

static inline bool read_exactly(int fd, void *to, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = read(fd, (char *)to + done, size - done);

		MUST(got > 0 || (!done && (!got || errno == EAGAIN)));
		if (got <= 0)
			return false;
		done += got;
	}
	return true;
}

/* NULL at the end, or if it would block. It lasts until the next call. */
static inline const void *next_record(int fd)
{
	static __thread __u64 buffer[32 << 10];
	struct jstack_record *record = (void *)buffer;

	if (!read_exactly(fd, record, sizeof(*record)))
		return NULL;
	MUST(record->size > sizeof(*record) && record->size <= sizeof(buffer));
	MUST(record->size % 8 == 0 && !record->reserved);
	MUST(record->type >= JSTACK_RECORD_STREAM &&
	     record->type <= JSTACK_RECORD_LOST);
	MUST(read_exactly(fd, record + 1, record->size - sizeof(*record)));
	if (record->type == JSTACK_RECORD_SAMPLE)
		check_sample((const void *)record);
	return record;
}

static inline const struct jstack_sample *next_sample(int fd)
{
	const struct jstack_record *record;

	do
		record = next_record(fd);
	while (record && record->type != JSTACK_RECORD_SAMPLE);
	return (const void *)record;
}

/* The first sample of @pid that is taken from now on. */
static inline const struct jstack_sample *fresh_sample(int fd, pid_t pid)
{
	const struct jstack_sample *sample;
	__u64 start = now_ns();

	do {
		sample = next_sample(fd);
		MUST(sample);
	} while (sample->pid != (__u32)pid || sample->time_ns < start);
	return sample;
}

struct totals {
	__u64 samples;
	__u64 dropped;
	__u64 skipped;
};

/* Stops the session, and adds up what is left in its stream. */
static inline struct totals finish(int fd)
{
	const struct jstack_record *record;
	struct totals totals = {};

	MUST(!call(fd, JSTACK_STOP, NULL));
	while ((record = next_record(fd))) {
		const struct jstack_lost *lost = (const void *)record;

		totals.samples += record->type == JSTACK_RECORD_SAMPLE;
		if (record->type == JSTACK_RECORD_LOST) {
			totals.dropped += lost->dropped;
			totals.skipped += lost->skipped;
		}
	}
	return totals;
}

#endif
