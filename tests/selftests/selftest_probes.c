// SPDX-License-Identifier: GPL-2.0
/* Allocation probes: where they are set, what they weigh, and when they go. */
#include "support.h"

#ifdef __x86_64__
static const __u8 arguments[] = { 5, 1, 2 };
#else
static const __u8 arguments[] = { 0, 2, 3 };
#endif

#define KLASS 0x123450
#define KB 1024ULL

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

static bool has_breakpoint(pid_t pid)
{
	int mem = open_proc(pid, "mem");
	__u32 code;

	MUST(pread(mem, &code, sizeof(code), ADDRESS(report)) == sizeof(code));
	close(mem);
	return memcmp(&code, (const void *)report, sizeof(code));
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

/* At 1%, a CPU may take 5,000 traps a second. Emulated, it takes many probes to get there. */
TEST(a_storm_of_traps_gets_a_rest)
{
	pid_t pid = start_target();
	int fd = session_for(pid, timer_config(0), 0);
	char usual[16];

	snprintf(usual, sizeof(usual), "%ld",
		 read_number(PARAMETERS "duty_cycle_percent"));
	for (int i = 0; i < 200; i++)
		add_probe(fd, pid, 1ULL << 48);
	pin(pid, 0);
	write_file(PARAMETERS "duty_cycle_percent", "1");
	allocate_for_ever();
	while (has_breakpoint(pid))
		usleep(1000);
	shared->wanted = 0;
	write_file(PARAMETERS "duty_cycle_percent", usual);
	EXPECT_LE(1, get_stats(fd).probe_rests);
	while (!has_breakpoint(pid))
		usleep(1000);
}

TEST_HARNESS_MAIN
