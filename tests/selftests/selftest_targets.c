// SPDX-License-Identifier: GPL-2.0
/* Who is sampled, and what a sample says of them. */
#include <linux/sched.h>

#include "support.h"

static void *shared_page(void)
{
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	MUST(page != MAP_FAILED);
	return page;
}

static pid_t wait_for_id(const pid_t *id)
{
	while (!__atomic_load_n(id, __ATOMIC_ACQUIRE))
		usleep(1000);
	return *id;
}

/* How many samples the session takes while @pid runs for a while. */
static __u64 samples_while_running(int fd, pid_t pid)
{
	__u64 before = get_stats(fd).samples;

	let_run(pid, 50 * PERIOD);
	return get_stats(fd).samples - before;
}

static void *spin_named(void *tid)
{
	prctl(PR_SET_NAME, "fifteen letters");
	__atomic_store_n((pid_t *)tid, gettid(), __ATOMIC_RELEASE);
	spin();
}

TEST(a_thread_whose_leader_has_exited)
{
	int fd = start_session(timer_config(0));
	pid_t *tid = shared_page(), pid = fork_child();
	const struct jstack_sample *sample;
	pthread_t thread;

	if (!pid) {
		pthread_create(&thread, NULL, spin_named, tid);
		syscall(SYS_exit, 0);
	}
	pin(wait_for_id(tid), 0);
	let_run(pid, 50 * MS);
	EXPECT_EQ(-ESRCH, add_target(fd, COOKIE, *tid));
	EXPECT_EQ(0, add_target(fd, COOKIE, pid));

	sample = fresh_sample(fd, pid);
	EXPECT_EQ(COOKIE, sample->cookie);
	EXPECT_EQ((__u32)*tid, sample->tid);
	EXPECT_EQ((__u32)*tid, sample->own_tid);
	EXPECT_EQ(0, sample->cpu);
	EXPECT_GE(now_ns(), sample->time_ns);
	EXPECT_STREQ("fifteen letters", sample->comm);
	end_child(pid);
}

TEST(a_targets_life)
{
	int fd = start_session(timer_config(0));
	const struct jstack_sample *sample;
	pid_t pid = start_spinner();

	EXPECT_EQ(0, samples_while_running(fd, pid));

	ASSERT_EQ(0, add_target(fd, COOKIE, pid));
	sample = fresh_sample(fd, pid);
	EXPECT_EQ(JSTACK_END_STARTING, sample->end);
	EXPECT_EQ(0, sample->generation);

	/* Its table's id has gone by now, and the map keeps the table. */
	describe_as_root(fd, 7);
	EXPECT_EQ(-EFAULT, set_map(fd, 8, (void *)BAD_POINTER, 1, NULL));
	let_run(pid, 50 * MS);
	sample = fresh_sample(fd, pid);
	EXPECT_EQ(JSTACK_END_ROOT, sample->end);
	EXPECT_EQ(7, sample->generation);
	EXPECT_EQ(1, sample->nr_frames);

	ASSERT_EQ(0, call(fd, JSTACK_REMOVE_TARGET, &(__u64){ COOKIE }));
	let_run(pid, 5 * PERIOD);
	EXPECT_EQ(0, samples_while_running(fd, pid));
}

TEST(exec_ends_a_target)
{
	int fd = start_session(timer_config(0));
	const struct jstack_sample *sample;
	pid_t pid = fork_child();

	if (!pid) {
		raise(SIGSTOP);
		execl("/bin/sh", "sh", "-c",
		      "kill -STOP $$; while :; do :; done", NULL);
		abort();
	}
	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	ASSERT_EQ(0, add_target(fd, 1, pid));
	kill(pid, SIGCONT);
	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	kill(pid, SIGCONT);
	EXPECT_EQ(0, samples_while_running(fd, pid));

	ASSERT_EQ(0, add_target(fd, 2, pid));
	sample = fresh_sample(fd, pid);
	EXPECT_EQ(2, sample->cookie);
}

TEST(a_reused_pid_is_no_target)
{
	int fd = start_session(timer_config(0));
	pid_t pid = start_spinner(), twin;
	struct clone_args args = { .exit_signal = SIGCHLD,
				   .set_tid = ADDRESS(&pid),
				   .set_tid_size = 1 };

	ASSERT_EQ(0, add_target(fd, COOKIE, pid));
	fresh_sample(fd, pid);
	end_child(pid);

	twin = syscall(SYS_clone3, &args, sizeof(args));
	if (!twin)
		spin();
	ASSERT_EQ(pid, twin);
	EXPECT_EQ(0, samples_while_running(fd, twin));
	end_child(twin);
}

static int spin_in_parents_memory(void *unused)
{
	spin();
}

TEST(sharing_an_address_space_is_not_enough)
{
	static _Alignas(16) char stack[65536];
	int fd = start_session(timer_config(0));
	const struct jstack_sample *sample;
	pid_t child;

	ASSERT_EQ(0, add_target(fd, COOKIE, getpid()));
	child = clone(spin_in_parents_memory, stack + sizeof(stack),
		      CLONE_VM | SIGCHLD, NULL);
	let_run(child, 50 * PERIOD);
	end_child(child);

	ASSERT_EQ(0, call(fd, JSTACK_STOP, NULL));
	while ((sample = next_sample(fd)))
		ASSERT_EQ((__u32)getpid(), sample->pid);
}

/* The session's starter is a child, so that it has a sibling to leave out. */
TEST(descendants)
{
	pid_t sibling = start_spinner(), starter = fork_child();
	int status;

	if (!starter) {
		int fd = start_session(timer_config(JSTACK_START_DESCENDANTS));
		pid_t *grandchild = shared_page();

		if (!fork_child()) {
			__atomic_store_n(grandchild, start_spinner(),
					 __ATOMIC_RELEASE);
			pause();
		}
		wait_for_id(grandchild);
		let_run(sibling, 50 * PERIOD);
		for (int seen = 0; seen < 30;) {
			const struct jstack_sample *sample = next_sample(fd);

			MUST(sample->pid != (__u32)sibling &&
			     sample->pid != (__u32)getpid());
			MUST(!sample->cookie &&
			     sample->end == JSTACK_END_STARTING);
			seen += sample->pid == (__u32)*grandchild;
		}
		_exit(0);
	}
	ASSERT_EQ(starter, waitpid(starter, &status, 0));
	EXPECT_EQ(0, status);
}

TEST(sessions_do_not_see_each_other)
{
	pid_t pids[2] = { start_spinner(), start_spinner() };
	int fds[2] = { start_session(timer_config(0)),
		       start_session(timer_config(0)) };
	int table = add_root_table(fds[0]);

	EXPECT_EQ(-ENOENT, call(fds[1], JSTACK_REMOVE_TABLE, &table));
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, add_target(fds[i], COOKIE, pids[i]));
	for (int i = 0; i < 40; i++)
		ASSERT_EQ((__u32)pids[i % 2], next_sample(fds[i % 2])->pid);

	close(fds[0]);
	fresh_sample(fds[1], pids[1]);
}

TEST(a_target_in_a_pid_namespace)
{
	int fd = start_session(timer_config(0));
	const struct jstack_sample *sample;
	pid_t pid;

	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	pid = start_spinner();
	ASSERT_EQ(0, add_target(fd, COOKIE, pid));
	sample = next_sample(fd);
	EXPECT_EQ((__u32)pid, sample->pid);
	EXPECT_EQ((__u32)pid, sample->tid);
	EXPECT_EQ(1, sample->own_tid);
}

TEST(a_reader_in_a_pid_namespace)
{
	pid_t outsider = start_spinner(), reader;
	int status;

	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	reader = fork_child();
	if (!reader) {
		int fd =
			start_session(timer_config(JSTACK_START_ALL_PROCESSES));

		MUST(add_target(fd, COOKIE, outsider) == -ESRCH);
		MUST(start_spinner() == 2);
		for (int seen = 0; seen < 50;) {
			__u32 pid = next_sample(fd)->pid;

			MUST(pid == 1 || pid == 2);
			seen += pid == 2;
		}
		_exit(0);
	}
	ASSERT_EQ(reader, waitpid(reader, &status, 0));
	EXPECT_EQ(0, status);
}

static pid_t start_system_caller(int fd)
{
	pid_t pid = fork_child();

	if (!pid) {
		static char buffer[1 << 16];
		int zero = open("/dev/zero", O_RDONLY);

		for (;;)
			MUST(read(zero, buffer, sizeof(buffer)) > 0);
	}
	MUST(!add_target(fd, COOKIE, pid));
	describe_as_root(fd, 1);
	return pid;
}

static bool is_in_vfs_read(int fd, const struct jstack_sample *sample)
{
	const struct jstack_frame *frames = frames_of(sample);

	for (__u32 i = 0; i < sample->nr_frames; i++) {
		struct jstack_kernel_symbol symbol = { .addr = frames[i].addr };

		if (!call(fd, JSTACK_NAME_KERNEL_PC, &symbol) &&
		    !strcmp(symbol.name, "vfs_read"))
			return true;
	}
	return false;
}

FIXTURE(event){};

FIXTURE_VARIANT(event)
{
	struct jstack_config (*config)(__u32 flags);
};

FIXTURE_VARIANT_ADD(event, timer){ timer_config };
FIXTURE_VARIANT_ADD(event, cycles){ cycles_config };

FIXTURE_SETUP(event)
{
}

FIXTURE_TEARDOWN(event)
{
}

TEST_F(event, kernel_frames_lead_to_user_frames)
{
	struct jstack_config config =
		variant->config(JSTACK_START_KERNEL_FRAMES);
	const struct jstack_sample *sample;
	const struct jstack_frame *frames;
	int fd = open_session(), err;
	pid_t pid = start_system_caller(fd);

	config.max_depth = 1;
	err = call(fd, JSTACK_START, &config);
	if (err == -EOPNOTSUPP && config.event_type == PERF_TYPE_HARDWARE)
		SKIP(return, "no cycle counter");
	ASSERT_EQ(0, err);

	do
		sample = fresh_sample(fd, pid);
	while (sample->end == JSTACK_END_REGISTERS ||
	       !is_in_vfs_read(fd, sample));

	frames = frames_of(sample);
	EXPECT_EQ(JSTACK_END_ROOT, sample->end);
	for (__u32 i = 0; i < sample->nr_frames; i++) {
		bool is_user = i == sample->nr_frames - 1;

		EXPECT_EQ(is_user ? JSTACK_FRAME_NATIVE : JSTACK_FRAME_KERNEL,
			  frames[i].kind);
		EXPECT_EQ(!i || is_user ? JSTACK_FRAME_INTERRUPTED : 0,
			  frames[i].flags);
	}
}

TEST(no_kernel_address_unless_asked)
{
	int fd = start_session(timer_config(0));
	pid_t pid = start_system_caller(fd);

	for (int i = 0; i < 30; i++) {
		const struct jstack_sample *sample = fresh_sample(fd, pid);

		ASSERT_EQ(1, sample->nr_frames);
		ASSERT_EQ(0, frames_of(sample)->addr >> 56);
	}
}

TEST_HARNESS_MAIN
