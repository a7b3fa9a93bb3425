// SPDX-License-Identifier: GPL-2.0
/*
 * Everything at once, for a bounded time. Most of the verdict is the kernel's:
 * run it on the debug kernel, whose log must stay clean.
 */
#include "puppet.h"

#define STRESS_NS (8000 * MS)
#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"
#define WARNED (1 << 9)

static bool can_hotplug(void)
{
	return has_two_cpus() && !access(CPU1_ONLINE, W_OK);
}

static void nap(unsigned int at_most_ms)
{
	usleep(random() % (at_most_ms * 1000L));
}

static void *return_at_once(void *unused)
{
	return NULL;
}

/* Runs a little, makes threads, and then exits or execs. */
static _Noreturn void be_short_lived(void)
{
	pthread_t thread;

	for (long i = random() % 4; i; i--) {
		MUST(!pthread_create(&thread, NULL, return_at_once, NULL));
		pthread_join(thread, NULL);
	}
	if (random() % 2)
		execl("/bin/sh", "sh", "-c", ":", NULL);
	_exit(0);
}

static void watch_short_lived_target(int fd)
{
	struct jstack_registers registers = { .cookie = COOKIE };
	struct jstack_thread thread = {};
	pid_t pid;
	int err;

	random();
	pid = fork_child();
	if (!pid)
		be_short_lived();

	err = add_target(fd, COOKIE, pid);
	MUST(!err || err == -ESRCH);
	while (!waitpid(pid, NULL, WNOHANG)) {
		if (err)
			continue;
		describe_as_root(fd, 1);
		thread.own_tid = pid;
		MUST(!set_threads(fd, &thread, 1));
		for (registers.tid = pid; registers.tid < pid + 4U;
		     registers.tid++)
			call(fd, JSTACK_GET_REGISTERS, &registers);
		nap(2);
	}
	if (!err)
		MUST(!call(fd, JSTACK_REMOVE_TARGET, &(__u64){ COOKIE }));
}

static void *read_to_the_end(void *fd)
{
	while (next_record(*(int *)fd))
		;
	return NULL;
}

/* Lives until it is killed, which may be in any system call. */
static _Noreturn void be_reader(unsigned int seed)
{
	srandom(seed);
	for (;;) {
		__u32 flags = random() % 16;
		struct jstack_config config = cycles_config(flags);
		int fd = open_session();
		pthread_t thread;

		config.period = 10 * MS;
		if (random() % 2 || call(fd, JSTACK_START, &config)) {
			config = timer_config(flags);
			config.period = 5 * MS;
			MUST(!call(fd, JSTACK_START, &config));
		}
		MUST(!pthread_create(&thread, NULL, read_to_the_end, &fd));
		for (long i = random() % 4; i; i--)
			watch_short_lived_target(fd);
		MUST(!call(fd, JSTACK_STOP, NULL));
		pthread_join(thread, NULL);
		close(fd);
	}
}

static pid_t start_reader(void)
{
	unsigned int seed = random();
	pid_t pid = fork_child();

	if (!pid)
		be_reader(seed);
	return pid;
}

/* Anything but our own signal means that one of its checks failed. */
static bool kill_reader(pid_t pid)
{
	int status;

	kill(pid, SIGKILL);
	MUST(waitpid(pid, &status, 0) == pid);
	return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

static void flick(const char *path)
{
	write_file(path, "0");
	nap(20);
	write_file(path, "1");
}

FIXTURE(stress){};

FIXTURE_SETUP(stress)
{
	srandom(1);
}

FIXTURE_TEARDOWN(stress)
{
	if (!access(CPU1_ONLINE, W_OK))
		write_file(CPU1_ONLINE, "1");
	EXPECT_EQ(0, read_number("/proc/sys/kernel/tainted") & WARNED);
}

static void wait_for_sample_on(int fd, pid_t pid, __u32 cpu)
{
	pin(pid, (int)cpu);
	while (fresh_sample(fd, pid)->cpu != cpu)
		;
}

TEST_F(stress, sampling_survives_hotplug)
{
	pid_t pid = start_spinner();
	int fd;

	if (!can_hotplug())
		SKIP(return, "needs a second CPU that can go offline");
	write_file(CPU1_ONLINE, "0");
	fd = start_session(timer_config(0));
	ASSERT_EQ(0, add_target(fd, COOKIE, pid));
	for (int i = 0; i < 3; i++) {
		wait_for_sample_on(fd, pid, 0);
		write_file(CPU1_ONLINE, "1");
		wait_for_sample_on(fd, pid, 1);
		write_file(CPU1_ONLINE, "0");
	}
}

/* One session lives through it all, and its books must balance at the end. */
TEST_F(stress, everything_at_once)
{
	struct jstack_config config = timer_config(JSTACK_START_ALL_PROCESSES |
						   JSTACK_START_KERNEL_FRAMES);
	pid_t readers[] = { start_reader(), start_reader(), start_reader() };
	__u64 end = now_ns() + STRESS_NS;
	struct jstack_stats stats;
	struct totals totals;
	int fd, round;

	config.period = 10 * MS;
	fd = start_session(config);
	for (round = 0; round < 10 || now_ns() < end; round++) {
		pid_t *reader = &readers[random() % ARRAY_SIZE(readers)];

		nap(150);
		ASSERT_TRUE(kill_reader(*reader));
		*reader = start_reader();
		if (round % 5 == 1)
			flick(PARAMETERS "enabled");
		if (round % 5 == 3 && can_hotplug())
			flick(CPU1_ONLINE);
	}
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		EXPECT_TRUE(kill_reader(readers[i]));

	totals = finish(fd);
	stats = get_stats(fd);
	TH_LOG("%d readers killed; %llu samples", round, stats.samples);
	EXPECT_LT(0, stats.samples);
	EXPECT_EQ(stats.samples, totals.samples);
	EXPECT_EQ(stats.dropped, totals.dropped);
	EXPECT_EQ(stats.skipped, totals.skipped);
}

static int unload(void)
{
	return syscall(SYS_delete_module, "jstack", O_NONBLOCK) ? -errno : 0;
}

TEST_F(stress, load_and_unload)
{
	const char *path = getenv("JSTACK_KO");
	pid_t pid = start_spinner();
	char options[64];
	int module;

	if (!path)
		SKIP(return, "JSTACK_KO does not name the module's file");
	module = open(path, O_RDONLY);
	ASSERT_LE(0, module);
	snprintf(options, sizeof(options), "enabled=Y duty_cycle_percent=%ld",
		 read_number(PARAMETERS "duty_cycle_percent"));

	for (int i = 0; i < 8; i++) {
		int fd = start_session(timer_config(0));

		ASSERT_EQ(0, add_target(fd, COOKIE, pid));
		describe_as_root(fd, 1);
		fresh_sample(fd, pid);
		EXPECT_EQ(-EWOULDBLOCK, unload());

		/* Leave a hotplug worker and deferred frees to be waited for. */
		if (i % 4 == 0 && can_hotplug())
			flick(CPU1_ONLINE);
		describe_as_root(fd, 2);
		close(fd);
		/* Orphans of the test before may take a moment to die. */
		while (unload() == -EWOULDBLOCK)
			usleep(10000);
		ASSERT_EQ(-1, access(JSTACK_DEVICE, F_OK));
		ASSERT_EQ(0, syscall(SYS_finit_module, module, options, 0));
	}
}

TEST_HARNESS_MAIN
