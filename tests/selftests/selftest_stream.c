// SPDX-License-Identifier: GPL-2.0
/* read() and poll(): short, blocking and non-blocking; losses; wake-ups. */
#include <sys/epoll.h>

#include "support.h"

/* Room for 42 samples of one frame, so that it wraps and fills quickly. */
static struct jstack_config small_ring(__u32 flags)
{
	struct jstack_config config = timer_config(flags);

	config.max_depth = 4;
	config.ring_bytes = 4096;
	return config;
}

static pid_t add_spinner(int fd)
{
	pid_t pid = start_spinner();

	pin(pid, 0);
	MUST(!add_target(fd, COOKIE, pid));
	describe_as_root(fd, 1);
	return pid;
}

static void wait_for_samples(int fd, __u64 count)
{
	while (get_stats(fd).samples < count)
		usleep(2000);
}

TEST(default_session)
{
	pid_t spinner = start_spinner();
	int fd = open_session();
	const struct jstack_stream *header;
	const struct jstack_sample *sample;

	/* Questions are not set-up. */
	get_info(fd);
	EXPECT_TRUE(is_readable(fd, 0));
	EXPECT_EQ(0, read(fd, &spinner, 0));

	header = next_record(fd);
	EXPECT_EQ(JSTACK_RECORD_STREAM, header->record.type);
	EXPECT_EQ(JSTACK_STREAM_MAGIC, header->magic);
	EXPECT_EQ(JSTACK_ABI_VERSION, header->abi_version);
	EXPECT_EQ(THIS_ARCH, header->arch);
	EXPECT_EQ(JSTACK_DEFAULT_DEPTH, header->max_depth);
	EXPECT_EQ(1000 * MS / 99, header->period);

	sample = fresh_sample(fd, spinner);
	EXPECT_EQ(0, sample->cookie);
	EXPECT_LT(0, sample->nr_frames);
	EXPECT_EQ(-EBUSY, call(fd, JSTACK_START, &(struct jstack_config){}));
}

TEST(the_example_reader)
{
	char command[64];

	snprintf(command, sizeof(command), "reader 1 | grep '^%d/' >/dev/null",
		 start_spinner());
	EXPECT_EQ(0, system(command));
}

TEST(set_up_prevents_the_default_session)
{
	struct jstack_config config = timer_config(0);
	int fd = open_session();
	char byte;

	set_nonblocking(fd);
	ASSERT_LT(0, add_root_table(fd));
	EXPECT_FALSE(is_readable(fd, 0));
	EXPECT_EQ(-1, read(fd, &byte, 1));
	EXPECT_EQ(EAGAIN, errno);
	EXPECT_EQ(0, call(fd, JSTACK_START, &config));
	EXPECT_TRUE(is_readable(fd, 0));
}

TEST(nonblocking_and_poll)
{
	int fd = start_session(timer_config(0));
	int epoll = epoll_create1(0);
	struct epoll_event event = { .events = EPOLLIN };
	char byte;

	set_nonblocking(fd);
	ASSERT_EQ(1, read(fd, &byte, 1));
	EXPECT_TRUE(is_readable(fd, 0));
	ASSERT_TRUE(read_exactly(fd, &(struct jstack_stream){},
				 sizeof(struct jstack_stream) - 1));
	EXPECT_EQ(-1, read(fd, &byte, 1));
	EXPECT_EQ(EAGAIN, errno);
	EXPECT_FALSE(is_readable(fd, 20));

	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event));
	add_spinner(fd);
	for (int i = 0; i < 20; i++) {
		ASSERT_EQ(1, epoll_wait(epoll, &event, 1, -1));
		ASSERT_NE(NULL, next_record(fd));
	}
}

static void ignore(int number)
{
}

TEST(a_signal_interrupts_a_blocked_read)
{
	int fd = start_session(timer_config(0));
	char byte;

	next_record(fd);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	ualarm(20000, 20000);
	EXPECT_EQ(-1, read(fd, &byte, 1));
	EXPECT_EQ(EINTR, errno);
}

static void *count_samples(void *fd)
{
	uintptr_t count = 0;

	while (next_sample(*(int *)fd))
		count++;
	return (void *)count;
}

TEST(stop_wakes_a_blocked_read)
{
	int fd = start_session(timer_config(0));
	pthread_t thread;
	void *count;

	ASSERT_EQ(0, pthread_create(&thread, NULL, count_samples, &fd));
	usleep(50000);
	EXPECT_EQ(EBUSY, pthread_tryjoin_np(thread, NULL));
	ASSERT_EQ(0, call(fd, JSTACK_STOP, NULL));
	ASSERT_EQ(0, pthread_join(thread, &count));
	EXPECT_EQ(NULL, count);
	EXPECT_TRUE(is_readable(fd, 0));
}

TEST(a_bad_buffer_loses_nothing)
{
	int fd = start_session(timer_config(0));
	void *volatile bad = (void *)BAD_POINTER;
	__u64 samples;

	add_spinner(fd);
	EXPECT_EQ(-1, read(fd, bad, 4096));
	EXPECT_EQ(EFAULT, errno);
	EXPECT_EQ(JSTACK_RECORD_STREAM,
		  ((const struct jstack_record *)next_record(fd))->type);
	wait_for_samples(fd, 5);
	EXPECT_EQ(-1, read(fd, bad, 4096));
	samples = finish(fd).samples;
	EXPECT_EQ(get_stats(fd).samples, samples);
}

/* The ring wraps many times, with reads that end anywhere in a record. */
TEST(reads_of_any_size)
{
	static _Alignas(8) char bytes[1 << 20];
	const size_t sizes[] = { 1, 7, 96, 3000, 13, 65536, 95 };
	int fd = start_session(small_ring(0));
	pid_t spinner = add_spinner(fd);
	__u64 samples = 0, last_time = 0;
	size_t size = 0;
	ssize_t got = 1;

	for (size_t i = 0; got; i++, size += got) {
		if (size > 8 * 4096)
			ASSERT_EQ(0, call(fd, JSTACK_STOP, NULL));
		if (i % 5 == 0)
			usleep(20000);
		got = read(fd, bytes + size, sizes[i % ARRAY_SIZE(sizes)]);
		ASSERT_LE(0, got);
	}

	for (size_t at = 0; at != size;) {
		const struct jstack_sample *sample = (void *)(bytes + at);

		at += sample->record.size;
		ASSERT_LE(at, size);
		if (sample->record.type != JSTACK_RECORD_SAMPLE)
			continue;
		check_sample(sample);
		ASSERT_EQ((__u32)spinner, sample->pid);
		ASSERT_LT(last_time, sample->time_ns);
		last_time = sample->time_ns;
		samples++;
	}
	EXPECT_EQ(get_stats(fd).samples, samples);
}

TEST(overflow_is_counted_exactly)
{
	__u64 start = now_ns(), timed = 0;
	int fd = start_session(small_ring(0));
	struct jstack_stats stats;
	struct totals totals;

	add_spinner(fd);
	while (get_stats(fd).dropped < 50)
		usleep(10000);
	totals = finish(fd);
	stats = get_stats(fd);

	EXPECT_EQ(stats.samples, totals.samples);
	EXPECT_EQ(stats.dropped, totals.dropped);
	EXPECT_EQ(stats.samples, stats.ends[JSTACK_END_ROOT] +
					 stats.ends[JSTACK_END_STARTING]);
	EXPECT_LE(40, totals.samples);
	EXPECT_GE((now_ns() - start) / PERIOD, totals.samples + totals.dropped);
	for (int i = 0; i < JSTACK_TIME_BUCKETS; i++)
		timed += stats.times[i];
	EXPECT_EQ(stats.samples + stats.dropped, timed);
	EXPECT_LT(0, stats.handler_ns);
}

TEST(cpus_are_drained_in_turn)
{
	int fd = start_session(timer_config(0));
	__u32 first;

	if (!has_two_cpus())
		SKIP(return, "needs two CPUs");
	for (int cpu = 0; cpu < 2; cpu++) {
		pid_t pid = start_spinner();

		pin(pid, cpu);
		ASSERT_EQ(0, add_target(fd, 1 + cpu, pid));
		wait_for_samples(fd, get_stats(fd).samples + 10);
		end_child(pid);
	}
	first = next_sample(fd)->cpu;
	EXPECT_EQ(!first, next_sample(fd)->cpu);
	EXPECT_EQ(first, next_sample(fd)->cpu);
}

/* Empties the stream once the first samples, which are all new, are past. */
static void settle(int fd)
{
	wait_for_samples(fd, get_stats(fd).samples + 3);
	set_nonblocking(fd);
	while (next_record(fd))
		;
}

static bool more_samples_wake(int fd)
{
	settle(fd);
	wait_for_samples(fd, get_stats(fd).samples + 5);
	return is_readable(fd, 0);
}

TEST(lazy_wakeup_is_for_what_is_new)
{
	int fd = start_session(timer_config(JSTACK_START_LAZY_WAKEUP));
	struct jstack_range range = whole_range(add_root_table(fd));
	struct jstack_thread thread = { .own_tid = start_spinner() };

	ASSERT_EQ(0, add_target(fd, COOKIE, thread.own_tid));
	EXPECT_TRUE(more_samples_wake(fd)); /* no map */

	ASSERT_EQ(0, set_map(fd, 1, &range, 1, NULL));
	EXPECT_FALSE(more_samples_wake(fd));
	EXPECT_NE(NULL, next_sample(fd));

	ASSERT_EQ(0, set_map(fd, 2, &range, 1, &(struct jstack_hotspot){}));
	EXPECT_TRUE(more_samples_wake(fd)); /* a JVM's thread is not listed */
	ASSERT_EQ(0, set_threads(fd, &thread, 1));
	EXPECT_FALSE(more_samples_wake(fd));

	ASSERT_EQ(0, set_map(fd, 3, NULL, 0, NULL));
	EXPECT_TRUE(more_samples_wake(fd)); /* its code is not described */
}

TEST(lazy_wakeup_at_a_quarter)
{
	int fd = start_session(small_ring(JSTACK_START_LAZY_WAKEUP));
	char bytes[8192];

	add_spinner(fd);
	settle(fd);
	ASSERT_TRUE(is_readable(fd, -1));
	EXPECT_LE(4096 / 4, read(fd, bytes, sizeof(bytes)));
}

TEST_HARNESS_MAIN
