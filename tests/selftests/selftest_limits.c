// SPDX-License-Identifier: GPL-2.0
/* The stated limits, and what an operator can turn: parameters, CPUs, cgroups. */
#include <sys/stat.h>

#include "puppet.h"

#define MIB (1 << 20)
#define CGROUP "/sys/fs/cgroup/jstack-selftest"

FIXTURE(limits)
{
	int fd;
	struct jstack_info info;
};

FIXTURE_SETUP(limits)
{
	self->fd = open_session();
	self->info = get_info(self->fd);
}

static void write_number(const char *path, __u64 number)
{
	char text[32];

	snprintf(text, sizeof(text), "%llu", number);
	write_file(path, text);
}

FIXTURE_TEARDOWN(limits)
{
	close(self->fd);
	write_file(PARAMETERS "enabled", "Y");
	write_number(PARAMETERS "max_memory_mb", self->info.max_memory / MIB);
	write_number(PARAMETERS "duty_cycle_percent",
		     self->info.duty_cycle_percent);
	if (!access(CGROUP, F_OK)) {
		write_file("/sys/fs/cgroup/cgroup.procs", "0");
		rmdir(CGROUP);
	}
}

static int try_start(__u64 period, __u32 max_depth, __u32 ring_bytes)
{
	struct jstack_config config = timer_config(0);
	int fd = open_session(), err;

	config.period = period;
	config.max_depth = max_depth;
	config.ring_bytes = ring_bytes;
	/* Timers at the highest rate would swamp an emulator. */
	write_file(PARAMETERS "enabled", "N");
	err = call(fd, JSTACK_START, &config);
	close(fd);
	return err;
}

TEST_F(limits, rate_depth_and_ring)
{
	const struct jstack_info *info = &self->info;

	EXPECT_EQ(0, try_start(info->min_period_ns, info->max_depth, 0));
	EXPECT_EQ(-ERANGE, try_start(info->min_period_ns - 1, 0, 0));
	EXPECT_EQ(-ERANGE, try_start(0, 0, 0));
	EXPECT_EQ(-ERANGE, try_start(1ULL << 63, 0, 0));
	EXPECT_EQ(-ERANGE, try_start(PERIOD, info->max_depth + 1, 0));
	EXPECT_EQ(-ERANGE, try_start(PERIOD, 0, 2 * info->max_ring_bytes));
	EXPECT_EQ(-ERANGE, try_start(PERIOD, 0, 1U << 31));
	EXPECT_EQ(-ERANGE, try_start(PERIOD, 0, 4096));
}

/* A count at its limit gets as far as the pointer; one past it does not. */
TEST_F(limits, counts)
{
	const struct jstack_info *info = &self->info;
	void *bad = (void *)KERNEL_ADDRESS;
	int fd = self->fd;

	ASSERT_EQ(0, add_target(fd, COOKIE, getpid()));
	for (__u32 past = 0; past < 2; past++) {
		int error = past ? -ERANGE : -EFAULT;

		EXPECT_EQ(error,
			  add_table(fd, bad, info->max_rows + past, bad, 1));
		EXPECT_EQ(error,
			  add_table(fd, bad, 1, bad, info->max_rules + past));
		EXPECT_EQ(error,
			  set_map(fd, 1, bad, info->max_ranges + past, NULL));
		EXPECT_EQ(error,
			  set_threads(fd, bad, info->max_threads + past));
	}
	EXPECT_EQ(-ERANGE, add_table(fd, bad, ~0U, bad, ~0U));
}

TEST_F(limits, sessions)
{
	int last = -1;

	for (__u32 i = 1; i < self->info.max_sessions; i++)
		last = open_session();
	EXPECT_EQ(-1, open(JSTACK_DEVICE, O_RDONLY));
	EXPECT_EQ(EUSERS, errno);
	close(last);
	EXPECT_LE(0, open(JSTACK_DEVICE, O_RDONLY));
}

static int wait_to_be_killed(void *unused)
{
	return syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
}

/* A target outlives its process, so one child at a time will do. */
static int add_short_lived_target(int fd, __u64 cookie)
{
	static _Alignas(16) char stack[65536];
	pid_t pid = clone(wait_to_be_killed, stack + sizeof(stack),
			  CLONE_VM | SIGCHLD, NULL);
	int err = add_target(fd, cookie, pid);

	end_child(pid);
	return err;
}

TEST_F(limits, targets)
{
	for (__u32 i = 1; i <= self->info.max_targets; i++)
		ASSERT_EQ(0, add_short_lived_target(self->fd, i));
	EXPECT_EQ(-ENOSPC, add_target(self->fd, COOKIE, getpid()));
	ASSERT_EQ(0, call(self->fd, JSTACK_REMOVE_TARGET, &(__u64){ 1 }));
	EXPECT_EQ(0, add_target(self->fd, COOKIE, getpid()));
}

TEST_F(limits, tables)
{
	int id = 0;

	for (__u32 i = 0; i < self->info.max_tables; i++) {
		id = add_root_table(self->fd);
		ASSERT_LT(0, id);
	}
	EXPECT_EQ(-ENOSPC, add_root_table(self->fd));
	ASSERT_EQ(0, call(self->fd, JSTACK_REMOVE_TABLE, &id));
	EXPECT_LT(0, add_root_table(self->fd));
}

static int add_mebibyte(int fd)
{
	static const struct jstack_rule rules[MIB / sizeof(struct jstack_rule)];

	return add_table(fd, &(struct jstack_row){}, 1, rules,
			 ARRAY_SIZE(rules));
}

TEST_F(limits, memory)
{
	struct jstack_config config = timer_config(0);
	struct jstack_range range = whole_range(0);
	int fd = self->fd;

	write_file(PARAMETERS "max_memory_mb", "2");
	EXPECT_EQ(2 * MIB, get_info(fd).max_memory);
	config.ring_bytes = 2 * MIB;
	EXPECT_EQ(-EDQUOT, call(fd, JSTACK_START, &config));

	range.table = add_mebibyte(fd);
	EXPECT_LT(MIB, get_stats(fd).memory);
	EXPECT_EQ(-EDQUOT, add_mebibyte(fd));

	/* A map keeps its table charged, and only until it is replaced. */
	ASSERT_EQ(0, add_target(fd, COOKIE, getpid()));
	ASSERT_EQ(0, set_map(fd, 1, &range, 1, NULL));
	ASSERT_EQ(0, call(fd, JSTACK_REMOVE_TABLE, &range.table));
	EXPECT_EQ(-EDQUOT, add_mebibyte(fd));
	ASSERT_EQ(0, set_map(fd, 2, NULL, 0, NULL));
	EXPECT_LT(0, add_mebibyte(fd));
}

TEST_F(limits, what_the_allocator_rounds_up_is_charged)
{
	static const struct jstack_rule
		rules[33 * 1024 / sizeof(struct jstack_rule)];
	__u64 before = get_stats(self->fd).memory;

	ASSERT_LT(0, add_table(self->fd, &(struct jstack_row){}, 1, rules,
			       ARRAY_SIZE(rules)));
	EXPECT_LE(before + 64 * 1024, get_stats(self->fd).memory);
}

TEST_F(limits, the_callers_cgroup_pays)
{
	struct jstack_config config = timer_config(0);
	long before;
	int result;

	write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	ASSERT_EQ(0, mkdir(CGROUP, 0700));
	write_file(CGROUP "/cgroup.procs", "0");
	ASSERT_LT(0, add_mebibyte(self->fd));

	before = read_number(CGROUP "/memory.current");
	config.ring_bytes = 4 * MIB;
	config.period = 1000 * MS;
	ASSERT_EQ(0, call(self->fd, JSTACK_START, &config));
	EXPECT_LT(before + 3 * MIB, read_number(CGROUP "/memory.current"));

	/* Past the cgroup's limit the call fails, and nobody is killed. */
	write_number(CGROUP "/memory.max",
		     read_number(CGROUP "/memory.current") + 4 * MIB);
	for (int i = 0; i < 8 && (result = add_mebibyte(self->fd)) > 0; i++)
		;
	EXPECT_EQ(-ENOMEM, result);
}

/* Bit n: CPU n has a cpu-clock timer. */
static __u64 cpus_in_timer_list(void)
{
	FILE *list = fopen("/proc/timer_list", "r");
	__u64 cpus = 0, bit = 0;
	char line[256];

	MUST(list);
	while (fgets(line, sizeof(line), list)) {
		if (!strncmp(line, "cpu: ", 5))
			bit = 1ULL << strtol(line + 5, NULL, 10) % 64;
		if (strstr(line, "perf_swevent_hrtimer"))
			cpus |= bit;
	}
	fclose(list);
	return cpus;
}

/* The list leaves a timer out if an earlier one fires while it is printed. */
static __u64 cpus_with_timers(void)
{
	__u64 cpus = 0;

	for (int i = 0; i < 5; i++)
		cpus |= cpus_in_timer_list();
	return cpus;
}

TEST_F(limits, other_cpus_get_no_timer)
{
	struct jstack_config config = timer_config(0);
	__u64 mask[128] = { 1 << 1, [127] = ~0ULL };

	if (!has_two_cpus())
		SKIP(return, "needs two CPUs");
	config.period = 60000 * MS;
	config.cpus = ADDRESS(mask);
	config.cpus_bytes = sizeof(mask);
	ASSERT_EQ(0, call(self->fd, JSTACK_START, &config));
	EXPECT_EQ(1 << 1, cpus_with_timers());
	ASSERT_EQ(0, call(self->fd, JSTACK_STOP, NULL));
	EXPECT_EQ(0, cpus_with_timers());
}

TEST_F(limits, the_switch_stops_all_sampling)
{
	int old = start_session(timer_config(JSTACK_START_ALL_PROCESSES)), new;
	pid_t pid = start_spinner();
	__u64 samples, before, after, off;

	fresh_sample(old, pid);
	EXPECT_EQ(0, get_stats(old).disabled_ns);
	EXPECT_EQ(0, get_stats(old).unsampled_cpus);
	before = now_ns();
	write_file(PARAMETERS "enabled", "N");
	after = now_ns();
	samples = get_stats(old).samples;
	new = start_session(timer_config(JSTACK_START_ALL_PROCESSES));
	EXPECT_TRUE(get_info(new).flags & JSTACK_INFO_DISABLED);
	EXPECT_EQ(0, cpus_with_timers());
	let_run(pid, 50 * PERIOD);
	EXPECT_EQ(samples, get_stats(old).samples);
	EXPECT_EQ(0, get_stats(new).samples);

	off = now_ns() - after;
	EXPECT_LE(off, get_stats(old).disabled_ns);
	write_file(PARAMETERS "enabled", "Y");
	off = get_stats(old).disabled_ns;
	EXPECT_GE(now_ns() - before, off);
	fresh_sample(old, pid);
	fresh_sample(new, pid);
	EXPECT_EQ(off, get_stats(old).disabled_ns);
	EXPECT_LT(0, get_stats(new).disabled_ns);
}

TEST_F(limits, bad_parameters)
{
	int fd = open(PARAMETERS "duty_cycle_percent", O_WRONLY);

	EXPECT_EQ(-1, write(fd, "0", 1));
	EXPECT_EQ(-1, write(fd, "101", 3));
	EXPECT_EQ(-1, write(fd, "-1", 2));
	EXPECT_EQ(self->info.duty_cycle_percent,
		  get_info(self->fd).duty_cycle_percent);
}

/* At least this much was charged. At 1%, one sample counts for 5 ms at most. */
static __u64 time_charged(const struct jstack_stats *stats)
{
	__u64 total = 0;

	for (int i = 0; i < JSTACK_TIME_BUCKETS; i++)
		total += stats->times[i] *
			 (1ULL << i < 5 * MS ? 1ULL << i : 5 * MS);
	return total;
}

TEST_F(limits, the_breaker_trips_and_recovers)
{
	struct jstack_config config = timer_config(JSTACK_START_ALL_PROCESSES);
	struct stage *stage = make_stage();
	__u64 start = now_ns(), cpu0 = 1;
	struct jstack_stats stats;
	int fd = self->fd;

	chain_frames(stage, JSTACK_MAX_DEPTH);
	pin(start_puppet(stage, ADDRESS(stage->stack), ADDRESS(stage->stack)),
	    0);
	write_file(PARAMETERS "duty_cycle_percent", "1");
	config.period = MS / 2;
	config.max_depth = JSTACK_MAX_DEPTH;
	config.ring_bytes = 16 * MIB;
	config.cpus = ADDRESS(&cpu0);
	config.cpus_bytes = sizeof(cpu0);
	ASSERT_EQ(0, call(fd, JSTACK_START, &config));

	do {
		usleep(10000);
		stats = get_stats(fd);
	} while (stats.skipped < 200);
	while (get_stats(fd).samples == stats.samples)
		usleep(10000);

	struct totals totals = finish(fd);

	stats = get_stats(fd);
	EXPECT_EQ(stats.skipped, totals.skipped);
	EXPECT_EQ(stats.samples, totals.samples);
	/* The credit is half a second, and the last sample may double it. */
	EXPECT_GE((now_ns() - start + 1000 * MS) / 100, time_charged(&stats));
}

TEST_HARNESS_MAIN
