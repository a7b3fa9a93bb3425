// SPDX-License-Identifier: GPL-2.0
/* Allocation probes: where they are set, what they weigh, and when they go. */
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "support.h"

#ifdef __x86_64__
static const __u8 arguments[] = { 5, 1, 2 };
#define TRAP "int3"
#else
static const __u8 arguments[] = { 0, 2, 3 };
#define TRAP "brk 5"
#endif

#define KLASS 0x123450
#define KB 1024ULL
#define MAX_PROBES 256

/* What a test shares with its target. */
static volatile struct shared {
	__u64 buffer, size;
	__u64 wanted, calls;
	__u64 forks_wanted, forks;
	pid_t forked;
} * shared;

__attribute__((noipa)) static void report(__u64 klass, __u64 unused,
					  __u64 buffer, __u64 size)
{
	shared->calls++;
}

/* Places for more probes, 4 bytes apart. It is never run. */
extern const __u32 spare[MAX_PROBES + 1];
asm(".pushsection .text; .balign 4; .globl spare; spare: .rept 4 * 257; nop; .endr; .popsection");
extern const char __executable_start[], etext[];
/* The kernel will not probe this. */
extern const __u32 trap;
asm(".pushsection .text; .balign 4; .globl trap; trap: " TRAP "; .popsection");

static _Noreturn void serve(void)
{
	for (;;) {
		if (shared->forks < shared->forks_wanted) {
			pid_t pid = fork_child();

			if (!pid) {
				raise(SIGSTOP);
				report(KLASS, 0, 0, KB);
				pause();
			}
			MUST(waitpid(pid, NULL, WUNTRACED) == pid);
			shared->forked = pid;
			shared->forks++;
		} else if (shared->calls < shared->wanted) {
			report(KLASS, 0, shared->buffer, shared->size);
		} else {
			usleep(1000);
		}
	}
}

static pid_t start_target(void)
{
	pid_t pid;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(shared != MAP_FAILED);
	pid = fork_child();
	if (!pid)
		serve();
	return pid;
}

static void await_calls(__u64 calls)
{
	while (shared->calls < calls)
		usleep(1000);
}

static void allocate(__u64 times, __u64 buffer, __u64 size)
{
	shared->buffer = buffer;
	shared->size = size;
	shared->wanted = shared->calls + times;
	await_calls(shared->wanted);
}

static void allocate_for_ever(void)
{
	shared->size = KB;
	shared->wanted = -1;
}

static int open_proc(pid_t pid, const char *name)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	fd = open(path, O_RDONLY);
	MUST(fd >= 0);
	return fd;
}

static bool has_breakpoint_at(pid_t pid, const void *place)
{
	int mem = open_proc(pid, "mem");
	__u32 code;

	MUST(pread(mem, &code, sizeof(code), ADDRESS(place)) == sizeof(code));
	close(mem);
	return memcmp(&code, place, sizeof(code));
}

static bool has_breakpoint(pid_t pid)
{
	return has_breakpoint_at(pid, (const void *)report);
}

static struct jstack_probe probe_in(pid_t pid)
{
	return (struct jstack_probe){
		.cookie = COOKIE,
		.addr = ADDRESS(report),
		.period = 1,
		.mem_fd = open_proc(pid, "mem"),
		.class_register = arguments[0],
		.buffer_register = arguments[1],
		.size_register = arguments[2],
	};
}

/* With @period 0 it has no perf event. */
static int session_for(pid_t pid, struct jstack_config config, __u64 period)
{
	int fd;

	config.flags |= JSTACK_START_PROBES;
	config.period = period;
	fd = start_session(config);
	MUST(!add_target(fd, COOKIE, pid));
	describe_as_root(fd, 1);
	return fd;
}

static int add_probe(int fd, pid_t pid, __u64 period)
{
	struct jstack_probe probe = probe_in(pid);

	probe.period = period;
	MUST(!call(fd, JSTACK_ADD_PROBE, &probe));
	close(probe.mem_fd);
	return fd;
}

static int probe_at(int fd, pid_t pid, const void *place)
{
	struct jstack_probe probe = probe_in(pid);
	int result;

	probe.addr = ADDRESS(place);
	result = call(fd, JSTACK_ADD_PROBE, &probe);
	close(probe.mem_fd);
	return result;
}

static int start_probing(pid_t pid)
{
	return add_probe(session_for(pid, timer_config(0), 0), pid, 1);
}

static __u64 weigh(int fd, __u64 buffer, __u64 size)
{
	allocate(1, buffer, size);
	return weight_of(next_sample(fd));
}

TEST(a_hit_gives_a_class_a_stack_and_a_weight)
{
	pid_t pid = start_target();
	int fd = start_probing(pid);
	const struct jstack_sample *sample;

	EXPECT_TRUE(has_breakpoint(pid));
	allocate(1, 0, 5 * KB);
	sample = next_sample(fd);
	EXPECT_EQ(COOKIE, sample->cookie);
	EXPECT_EQ(5 * KB, weight_of(sample));
	EXPECT_EQ(JSTACK_END_ROOT, sample->end);
	ASSERT_EQ(2, sample->nr_frames);
	EXPECT_EQ(KLASS, frames_of(sample)[0].addr);
	EXPECT_EQ(ADDRESS(report), frames_of(sample)[1].addr);
	EXPECT_EQ(0, finish(fd).samples);
	EXPECT_FALSE(has_breakpoint(pid));
}

TEST(the_first_object_to_miss_a_buffer_stands_for_it)
{
	pid_t pid = start_target();
	int fd = start_probing(pid);

	EXPECT_EQ(16, weigh(fd, 100 * KB + 16, 16));
	EXPECT_EQ(500 * KB, weigh(fd, 0, 500 * KB));
	EXPECT_EQ(100 * KB, weigh(fd, 0, 8 * KB));
	EXPECT_EQ(8 * KB, weigh(fd, 0, 8 * KB));
	EXPECT_EQ(8 * KB, weigh(fd, 50 * KB, 16));
	EXPECT_EQ(50 * KB, weigh(fd, 50 * KB, 16));
	EXPECT_EQ(1ULL << 48, weigh(fd, -1, -1));
}

/* 1,000 samples are expected, give or take 27. */
TEST(thinning_keeps_the_total)
{
	pid_t pid = start_target();
	int fd = add_probe(session_for(pid, timer_config(0), 0), pid, 4 * KB);
	__u64 samples;

	allocate(4000, 0, KB);
	EXPECT_EQ(4 * KB, weight_of(next_sample(fd)));
	samples = finish(fd).samples;
	EXPECT_LT(800, samples);
	EXPECT_GT(1200, samples);
}

#define EXPECT_PROBE(result, change)                                   \
	do {                                                           \
		struct jstack_probe probe = probe_in(pid);             \
                                                                       \
		change;                                                \
		EXPECT_EQ(result, call(fd, JSTACK_ADD_PROBE, &probe)); \
	} while (0)

TEST(bad_requests_set_nothing)
{
	pid_t pid = start_target();
	int fd = open_session();

	ASSERT_EQ(0, add_target(fd, COOKIE, pid));
	EXPECT_PROBE(-EINVAL, (void)"not started");
	fd = start_session(timer_config(0));
	ASSERT_EQ(0, add_target(fd, COOKIE, pid));
	EXPECT_PROBE(-EINVAL, (void)"not asked for");

	fd = session_for(pid, timer_config(0), 0);
	EXPECT_PROBE(-ENOENT, probe.cookie++);
	EXPECT_PROBE(-EINVAL, probe.reserved = 1);
	EXPECT_PROBE(-EINVAL, probe.class_register = JSTACK_NO_REGISTER);
	EXPECT_PROBE(-EINVAL, probe.size_register = JSTACK_NO_REGISTER);
	EXPECT_PROBE(-EINVAL, probe.buffer_register = JSTACK_NO_REGISTER + 1);
	EXPECT_PROBE(-ERANGE, probe.period = 0);
	EXPECT_PROBE(-EINVAL, probe.addr = 0);
	EXPECT_PROBE(-EINVAL, probe.addr = KERNEL_ADDRESS);
	EXPECT_PROBE(-EINVAL, probe.addr = ADDRESS(shared));
	EXPECT_PROBE(-EINVAL, probe.addr = ADDRESS(&shared));
	EXPECT_PROBE(-EPERM, probe.mem_fd = -1);
	EXPECT_PROBE(-EPERM, probe.mem_fd = fd);
	EXPECT_PROBE(-EPERM, probe.mem_fd = open_proc(getpid(), "mem"));
	/* This one holds the same mm, but takes only the right to read. */
	EXPECT_PROBE(-EPERM, probe.mem_fd = open_proc(pid, "environ"));
	finish(fd);
	EXPECT_PROBE(-EINVAL, (void)"stopped");
	EXPECT_FALSE(has_breakpoint(pid));
}

TEST(probes_are_few_and_distinct)
{
	pid_t pid = start_target();
	int first = session_for(pid, timer_config(0), 0);
	int second = start_probing(pid);

	EXPECT_EQ(-EEXIST, probe_at(second, pid, (const void *)report));
	for (int i = 1; i < MAX_PROBES; i++)
		ASSERT_EQ(0, probe_at(first, pid, &spare[i]));
	EXPECT_EQ(-ENOSPC, probe_at(second, pid, spare));
	finish(first);
	for (int i = 0; i < MAX_PROBES; i++)
		EXPECT_FALSE(has_breakpoint_at(pid, &spare[i]));
	EXPECT_EQ(0, probe_at(second, pid, spare));
}

/* Gives the test mounts of its own, and an empty working directory. */
static void enter_scratch(void)
{
	MUST(!unshare(CLONE_NEWNS));
	MUST(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	MUST(!mount("scratch", "/tmp", "tmpfs", 0, NULL) && !chdir("/tmp"));
}

static void write_code(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0700);

	MUST(write(fd, spare, sizeof(spare)) == sizeof(spare));
	close(fd);
}

static const void *map_code(const char *path)
{
	int fd = open(path, O_RDONLY);
	void *code = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_EXEC,
			  MAP_PRIVATE, fd, 0);

	MUST(code != MAP_FAILED);
	close(fd);
	return code;
}

static int probe_file(const char *path, size_t offset)
{
	const char *code = map_code(path);
	pid_t pid = start_target();
	int fd = session_for(pid, timer_config(0), 0);
	int result = probe_at(fd, pid, code + offset);

	MUST(result || has_breakpoint_at(pid, code + offset));
	close(fd);
	return result;
}

TEST(only_a_local_file_is_probed)
{
	enter_scratch();
	MUST(!mkdir("local", 0700) && !mkdir("remote", 0700) &&
	     !mkdir("both", 0700));
	if (mount("scratch", "remote", "9p", 0, "trans=virtio"))
		SKIP(return, "there is no 9p export");
	write_code("local/near");
	write_code("remote/far");
	MUST(!mount("both", "both", "overlay", 0, "lowerdir=local:remote"));

	EXPECT_EQ(0, probe_file("local/near", 0));
	EXPECT_EQ(0, probe_file("both/near", 0));
	EXPECT_EQ(-EREMOTE, probe_file("remote/far", 0));
	EXPECT_EQ(-EREMOTE, probe_file("both/far", 0));
	EXPECT_EQ(-EINVAL, probe_file("local/near", getpagesize()));
	MUST(!mknod("zero", S_IFCHR | 0700, makedev(1, 5)));
	EXPECT_EQ(-EOPNOTSUPP, probe_file("zero", 0));
}

TEST(a_probe_that_fails_is_counted_and_left_off)
{
	const __u32 *code;
	pid_t pid;
	int fd;

	enter_scratch();
	write_code("code");
	code = map_code("code");
	pid = start_target();
	fd = start_probing(pid);
	ASSERT_EQ(0, probe_at(fd, pid, code + 1));
	EXPECT_EQ(-EOPNOTSUPP, probe_at(fd, pid, &trap));
	EXPECT_EQ(0, get_stats(fd).failed_probes);

	write_file(PARAMETERS "enabled", "0");
	MUST(!truncate("code", 2));
	write_file(PARAMETERS "enabled", "1");
	write_code("code");
	write_file(PARAMETERS "enabled", "1");
	EXPECT_EQ(1, get_stats(fd).failed_probes);
	EXPECT_FALSE(has_breakpoint_at(pid, code + 1));
	EXPECT_TRUE(has_breakpoint(pid));
}

TEST(other_processes_keep_their_code)
{
	pid_t before = start_target(), pid = start_target(), after;
	int fd = start_probing(pid);

	after = start_target();
	EXPECT_TRUE(has_breakpoint(pid));
	EXPECT_FALSE(has_breakpoint(before));
	EXPECT_FALSE(has_breakpoint(after));
	EXPECT_EQ(0, call(fd, JSTACK_REMOVE_TARGET, &(__u64){ COOKIE }));
	EXPECT_FALSE(has_breakpoint(pid));
}

static pid_t fork_target(void)
{
	shared->forks_wanted++;
	while (shared->forks < shared->forks_wanted)
		usleep(1000);
	return shared->forked;
}

TEST(a_forked_child_sheds_the_breakpoint)
{
	pid_t pid = start_target();
	int fd = start_probing(pid);
	pid_t caller = fork_target(), sleeper = fork_target();

	kill(caller, SIGCONT);
	await_calls(1);
	EXPECT_FALSE(has_breakpoint(caller));
	EXPECT_TRUE(has_breakpoint(pid));
	EXPECT_EQ(0, finish(fd).samples);
	EXPECT_FALSE(has_breakpoint(sleeper));
	kill(sleeper, SIGCONT);
	await_calls(2);
}

TEST(a_target_may_exit_in_mid_probe)
{
	pid_t pid = start_target();
	int fd = start_probing(pid);
	struct jstack_probe probe = probe_in(pid);

	allocate_for_ever();
	await_calls(100);
	end_child(pid);
	EXPECT_EQ(-ESRCH, call(fd, JSTACK_ADD_PROBE, &probe));
	EXPECT_LE(100, finish(fd).samples);
}

TEST(a_reader_may_be_killed_in_mid_probe)
{
	pid_t pid = start_target();

	allocate_for_ever();
	for (int i = 0; i < 10; i++) {
		pid_t reader = fork_child();

		if (!reader) {
			int fd = start_probing(pid);

			while (next_sample(fd))
				;
			abort();
		}
		while (!has_breakpoint(pid))
			usleep(100);
		usleep(i * 1000);
		end_child(reader);
		EXPECT_FALSE(has_breakpoint(pid));
		await_calls(shared->calls + 1);
	}
}

/* Lifting so many takes long enough for the signal to come in the midst of it. */
TEST(a_reader_may_be_killed_while_it_stops)
{
	const int count = 64;
	pid_t pid = start_target();

	for (int round = 0; round < 3; round++) {
		pid_t reader = fork_child();

		if (!reader) {
			int fd = session_for(pid, timer_config(0), 0);

			for (int i = 0; i < count; i++)
				MUST(!probe_at(fd, pid, &spare[i]));
			raise(SIGSTOP);
			finish(fd);
			pause();
		}
		MUST(waitpid(reader, NULL, WUNTRACED) == reader);
		kill(reader, SIGCONT);
		while (has_breakpoint_at(pid, &spare[0]) &&
		       has_breakpoint_at(pid, &spare[count - 1]))
			;
		end_child(reader);
		for (int i = 0; i < count; i++)
			EXPECT_FALSE(has_breakpoint_at(pid, &spare[i]));
	}
}

TEST(two_sessions_share_a_breakpoint)
{
	pid_t pid = start_target();
	int first = start_probing(pid), second = start_probing(pid);

	allocate(10, 0, KB);
	EXPECT_EQ(10, finish(first).samples);
	allocate(10, 0, KB);
	EXPECT_EQ(20, finish(second).samples);
	EXPECT_FALSE(has_breakpoint(pid));
}

/* The target does little but trap, so many interrupts come due in a probe's walk. */
static void count_beside(struct __test_metadata *_metadata,
			 struct jstack_config config)
{
	__u64 hits = 0, ticks = 0;
	pid_t pid = start_target();
	int fd = add_probe(session_for(pid, config, config.period), pid, 1);
	const struct jstack_record *record;

	allocate_for_ever();
	while ((record = next_record(fd))) {
		const struct jstack_lost *lost = (const void *)record;

		if (record->type == JSTACK_RECORD_LOST &&
		    lost->flags & JSTACK_LOST_PROBES)
			hits += lost->dropped + lost->skipped;
		if (record->type != JSTACK_RECORD_SAMPLE)
			continue;
		if (weight_of((const void *)record)) {
			EXPECT_EQ(KB, weight_of((const void *)record));
			hits++;
		} else if (++ticks == 200) {
			shared->wanted = 0;
			usleep(100000);
			allocate(1, 0, KB);
			ASSERT_EQ(0, call(fd, JSTACK_STOP, NULL));
		}
	}
	EXPECT_EQ(shared->calls, hits);
	if (config.event_type == PERF_TYPE_SOFTWARE)
		EXPECT_EQ(0, get_stats(fd).skipped);
}

TEST(a_timer_and_a_probe_lose_nothing_to_each_other)
{
	count_beside(_metadata, timer_config(JSTACK_START_KERNEL_FRAMES));
}

TEST(a_counters_interrupt_may_land_in_a_probe)
{
	struct jstack_config config = cycles_config(0);

	if (call(open_session(), JSTACK_START, &config))
		SKIP(return, "there is no PMU");
	count_beside(_metadata, config);
}

TEST(the_kill_switch_lifts_breakpoints)
{
	pid_t pid = start_target();
	int fd = start_probing(pid);

	write_file(PARAMETERS "enabled", "0");
	EXPECT_FALSE(has_breakpoint(pid));
	allocate(10, 0, KB);
	write_file(PARAMETERS "enabled", "1");
	allocate(3, 0, KB);
	EXPECT_EQ(3, finish(fd).samples);
}

/* The target does little but trap, so many ticks find it in the kernel, or stepping. */
TEST(a_tick_in_a_trap_has_the_targets_own_pc)
{
	pid_t pid = start_target();
	int fd = add_probe(session_for(pid, timer_config(0), PERIOD), pid,
			   1ULL << 48);
	int in_trap = 0;

	allocate_for_ever();
	await_calls(1);
	while (in_trap < 100) {
		__u64 pc = frames_of(fresh_sample(fd, pid))->addr;

		ASSERT_LE(ADDRESS(__executable_start), pc);
		ASSERT_GT(ADDRESS(etext), pc);
		in_trap += pc - ADDRESS(report) < 16;
	}
}

/* Returns once one of them has lost its spare breakpoint. */
static int await_backoff(pid_t pid, int sessions)
{
	for (int i = 0;; i = (i + 1) % sessions) {
		if (!has_breakpoint_at(pid, &spare[i]))
			return i;
		usleep(1000);
	}
}

/* At 1%, a CPU may take 5,000 traps a second. Emulated, it takes many sessions to get there. */
TEST(a_storm_of_traps_gets_a_backoff)
{
	pid_t pid = start_target();
	int fds[30], lifted;
	__u64 began, counted;
	char usual[16];

	snprintf(usual, sizeof(usual), "%ld",
		 read_number(PARAMETERS "duty_cycle_percent"));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		fds[i] = session_for(pid, timer_config(0), 0);
		add_probe(fds[i], pid, 1ULL << 48);
		ASSERT_EQ(0, probe_at(fds[i], pid, &spare[i]));
	}
	pin(pid, 0);
	write_file(PARAMETERS "duty_cycle_percent", "1");
	began = now_ns();
	allocate_for_ever();
	lifted = await_backoff(pid, ARRAY_SIZE(fds));
	shared->wanted = 0;
	write_file(PARAMETERS "duty_cycle_percent", usual);

	while (!has_breakpoint_at(pid, &spare[lifted]))
		usleep(1000);
	counted = get_stats(fds[lifted]).backoff_ns;
	EXPECT_LE(JSTACK_PROBE_BACKOFF_MS * MS * 9 / 10, counted);
	EXPECT_GE(now_ns() - began, counted);
}

TEST_HARNESS_MAIN
