// SPDX-License-Identifier: GPL-2.0
/* Each ioctl, with bad sizes, flags, pointers and order. */
#include "support.h"

#define RESIZED(command, size) \
	_IOC(_IOC_DIR(command), _IOC_TYPE(command), _IOC_NR(command), size)

static const unsigned long with_input[] = {
	JSTACK_START,	      JSTACK_ADD_TABLE,	    JSTACK_REMOVE_TABLE,
	JSTACK_ADD_TARGET,    JSTACK_REMOVE_TARGET, JSTACK_SET_MAP,
	JSTACK_SET_THREADS,   JSTACK_GET_REGISTERS, JSTACK_NAME_KERNEL_PC,
	JSTACK_COUNT_RESTING, JSTACK_ADD_PROBE,
};

FIXTURE(session)
{
	int fd;
};

FIXTURE_SETUP(session)
{
	self->fd = open_session();
	ASSERT_EQ(0, add_target(self->fd, COOKIE, getpid()));
}

FIXTURE_TEARDOWN(session)
{
	close(self->fd);
}

TEST_F(session, info)
{
	struct jstack_info info = get_info(self->fd);

	EXPECT_EQ(JSTACK_ABI_VERSION, info.abi_version);
	EXPECT_EQ(1, info.oldest_abi_version);
	EXPECT_EQ(THIS_ARCH, info.arch);
	EXPECT_EQ(JSTACK_INFO_KERNEL_FRAMES, info.flags);
	EXPECT_EQ(JSTACK_MAX_DEPTH, info.max_depth);
	EXPECT_EQ(read_number(PARAMETERS "duty_cycle_percent"),
		  info.duty_cycle_percent);
}

TEST_F(session, unknown_commands)
{
	char zeros[64] = {};

	EXPECT_EQ(-ENOTTY, call(self->fd, _IO(JSTACK_IOCTL_TYPE, 14), zeros));
	EXPECT_EQ(-ENOTTY, call(self->fd, _IO(JSTACK_IOCTL_TYPE, 255), zeros));
	EXPECT_EQ(-ENOTTY, call(self->fd, TCGETS, zeros));
	EXPECT_EQ(-1, lseek(self->fd, 0, SEEK_SET));
	EXPECT_EQ(MAP_FAILED,
		  mmap(NULL, 4096, PROT_READ, MAP_SHARED, self->fd, 0));
}

TEST_F(session, bad_pointers)
{
	const void *pointers[] = { NULL, (void *)KERNEL_ADDRESS };

	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		EXPECT_EQ(-EFAULT,
			  call(self->fd, JSTACK_GET_INFO, pointers[i]));
		EXPECT_EQ(-EFAULT,
			  call(self->fd, JSTACK_GET_STATS, pointers[i]));
		for (size_t j = 0; j < ARRAY_SIZE(with_input); j++)
			EXPECT_EQ(-EFAULT,
				  call(self->fd, with_input[j], pointers[i]));
	}
}

TEST_F(session, unknown_fields_must_be_zero)
{
	static char bytes[_IOC_SIZEMASK];

	bytes[sizeof(bytes) - 1] = 1;
	for (size_t i = 0; i < ARRAY_SIZE(with_input); i++)
		EXPECT_EQ(-E2BIG,
			  call(self->fd, RESIZED(with_input[i], sizeof(bytes)),
			       bytes));
}

TEST_F(session, empty_structures_are_refused)
{
	for (size_t i = 0; i < ARRAY_SIZE(with_input); i++)
		EXPECT_GT(0, call(self->fd, RESIZED(with_input[i], 0), NULL));
}

TEST_F(session, longer_input)
{
	struct {
		struct jstack_config config;
		__u64 future[4];
	} longer = { .config = timer_config(0) };

	EXPECT_EQ(0, call(self->fd, RESIZED(JSTACK_START, sizeof(longer)),
			  &longer));
}

TEST_F(session, shorter_input)
{
	struct jstack_config config = timer_config(0);
	size_t size = offsetof(struct jstack_config, cpus);

	config.cpus = BAD_POINTER;
	config.ring_bytes = 3;
	EXPECT_EQ(0, call(self->fd, RESIZED(JSTACK_START, size), &config));
}

TEST_F(session, output_fills_exactly_the_callers_size)
{
	__u32 words[64];

	memset(words, 0xff, sizeof(words));
	ASSERT_EQ(0, call(self->fd, RESIZED(JSTACK_GET_INFO, 4), words));
	EXPECT_EQ(JSTACK_ABI_VERSION, words[0]);
	EXPECT_EQ(~0U, words[1]);

	ASSERT_EQ(0, call(self->fd, RESIZED(JSTACK_GET_INFO, 63 * 4), words));
	for (size_t i = sizeof(struct jstack_info) / 4; i < 63; i++)
		EXPECT_EQ(0, words[i]);
	EXPECT_EQ(~0U, words[63]);
}

#define EXPECT_START(error, change)                                      \
	do {                                                             \
		struct jstack_config config = timer_config(0);           \
                                                                         \
		change;                                                  \
		EXPECT_EQ(error, call(self->fd, JSTACK_START, &config)); \
	} while (0)

TEST_F(session, bad_configs_leave_it_usable)
{
	__u64 one = 1, none = 0;

	EXPECT_START(-EPROTONOSUPPORT, config.abi_version = 0);
	EXPECT_START(-EPROTONOSUPPORT, config.abi_version++);
	EXPECT_START(-EINVAL, config.flags = 1U << 31);
	EXPECT_START(-EINVAL, config.ring_bytes = 3 << 20);
	EXPECT_START(-EINVAL, config.cpus = ADDRESS(&one));
	EXPECT_START(-EINVAL, config.cpus_bytes = 8);
	EXPECT_START(-EFAULT,
		     (config.cpus = BAD_POINTER, config.cpus_bytes = 8));
	EXPECT_START(-ENODEV,
		     (config.cpus = ADDRESS(&none), config.cpus_bytes = 8));
	EXPECT_START(0, (config.cpus = ADDRESS(&one), config.cpus_bytes = 1));
}

TEST_F(session, unsafe_and_unknown_events)
{
	__u64 before = get_stats(self->fd).memory;

	EXPECT_START(-EOPNOTSUPP,
		     config.event_config = PERF_COUNT_SW_CONTEXT_SWITCHES);
	EXPECT_START(-EOPNOTSUPP, config.event_type = PERF_TYPE_TRACEPOINT);
	EXPECT_START(-EOPNOTSUPP, config.event_type = PERF_TYPE_BREAKPOINT);
	EXPECT_START(-EOPNOTSUPP, config.event_type = ~0U);

	/* This one gets as far as perf, with its rings already made. */
	struct jstack_config config = cycles_config(0);

	config.event_config = PERF_COUNT_HW_MAX + 100;
	EXPECT_GT(0, call(self->fd, JSTACK_START, &config));
	EXPECT_EQ(before, get_stats(self->fd).memory);

	config = timer_config(0);
	EXPECT_EQ(0, call(self->fd, JSTACK_START, &config));
}

TEST_F(session, order)
{
	struct jstack_config config = timer_config(0);

	EXPECT_EQ(-EINVAL, call(self->fd, JSTACK_STOP, NULL));
	EXPECT_EQ(0, call(self->fd, JSTACK_START, &config));
	EXPECT_EQ(-EBUSY, call(self->fd, JSTACK_START, &config));
	EXPECT_EQ(0, call(self->fd, JSTACK_STOP, NULL));
	EXPECT_EQ(0, call(self->fd, JSTACK_STOP, NULL));
	EXPECT_EQ(-EBUSY, call(self->fd, JSTACK_START, &config));
	EXPECT_EQ(0, set_map(self->fd, 1, NULL, 0, NULL));
}

/* tests/unit/validate_test.c has every way in which an upload can be wrong. */
TEST_F(session, tables)
{
	struct jstack_row rows[] = { { 0, 0 }, { 8, 0 } };
	struct jstack_rule rule = { .kind = JSTACK_RULE_ROOT };
	int fd = self->fd, id = add_table(fd, rows, 2, &rule, 1);

	ASSERT_LT(0, id);
	EXPECT_EQ(-EFAULT, add_table(fd, (void *)BAD_POINTER, 2, &rule, 1));
	EXPECT_EQ(-EFAULT, add_table(fd, rows, 2, (void *)KERNEL_ADDRESS, 1));
	EXPECT_EQ(-EINVAL, add_table(fd, rows, 0, &rule, 1));
	rows[1].rule = 1;
	EXPECT_EQ(-EINVAL, add_table(fd, rows, 2, &rule, 1));

	EXPECT_EQ(0, call(fd, JSTACK_REMOVE_TABLE, &id));
	EXPECT_EQ(-ENOENT, call(fd, JSTACK_REMOVE_TABLE, &id));
	EXPECT_EQ(-ENOENT, call(fd, JSTACK_REMOVE_TABLE, &(__u32){ 0 }));
	EXPECT_EQ(-ENOENT, call(fd, JSTACK_REMOVE_TABLE, &(__u32){ ~0U }));
	EXPECT_LT(id, add_root_table(fd));
}

TEST_F(session, targets)
{
	pid_t child = start_spinner();
	struct jstack_target flagged = { 2, child, 1 };
	int fd = self->fd;

	EXPECT_EQ(-EINVAL, add_target(fd, 0, child));
	EXPECT_EQ(-EINVAL, call(fd, JSTACK_ADD_TARGET, &flagged));
	EXPECT_EQ(-EEXIST, add_target(fd, COOKIE, child));
	EXPECT_EQ(-EEXIST, add_target(fd, 2, getpid()));
	EXPECT_EQ(-ESRCH, add_target(fd, 2, 0));
	EXPECT_EQ(-ESRCH, add_target(fd, 2, -1));
	EXPECT_EQ(-ESRCH, add_target(fd, 2, 2)); /* kthreadd */

	kill(child, SIGKILL);
	ASSERT_EQ(0, waitid(P_PID, child, NULL, WEXITED | WNOWAIT));
	EXPECT_EQ(-ESRCH, add_target(fd, 2, child));

	EXPECT_EQ(0, call(fd, JSTACK_REMOVE_TARGET, &(__u64){ COOKIE }));
	EXPECT_EQ(-ENOENT, call(fd, JSTACK_REMOVE_TARGET, &(__u64){ COOKIE }));
	EXPECT_EQ(-ENOENT, set_map(fd, 1, NULL, 0, NULL));
	EXPECT_EQ(-ENOENT, set_threads(fd, NULL, 0));
}

TEST_F(session, maps)
{
	struct jstack_range ranges[] = { { .start = 16, .end = 32 },
					 { .start = 32, .end = 48 } };
	struct jstack_map flagged = { .cookie = COOKIE, .flags = 2 };
	int fd = self->fd;

	ranges[0].table = add_root_table(fd);
	EXPECT_EQ(0, set_map(fd, 1, ranges, 2, NULL));
	EXPECT_EQ(-EINVAL, call(fd, JSTACK_SET_MAP, &flagged));
	EXPECT_EQ(-EFAULT, set_map(fd, 1, (void *)BAD_POINTER, 2, NULL));

	ranges[1].table = 77;
	EXPECT_EQ(-ENOENT, set_map(fd, 1, ranges, 2, NULL));
	ranges[1] = (struct jstack_range){ .start = 32, .end = KERNEL_ADDRESS };
	EXPECT_EQ(-EINVAL, set_map(fd, 1, ranges, 2, NULL));
}

TEST_F(session, layouts_grow_like_structures)
{
	struct {
		struct jstack_hotspot known;
		__u64 future;
	} layout = {};
	struct jstack_map map = { .cookie = COOKIE,
				  .hotspot = ADDRESS(&layout) };

	EXPECT_EQ(-EINVAL, call(self->fd, JSTACK_SET_MAP, &map));
	map.hotspot_size = sizeof(layout);
	EXPECT_EQ(0, call(self->fd, JSTACK_SET_MAP, &map));
	layout.future = 1;
	EXPECT_EQ(-E2BIG, call(self->fd, JSTACK_SET_MAP, &map));
	map.hotspot_size = ~0U;
	EXPECT_EQ(-E2BIG, call(self->fd, JSTACK_SET_MAP, &map));

	layout.known.block_used.width = 3;
	EXPECT_EQ(-EINVAL, set_map(self->fd, 1, NULL, 0, &layout.known));
	map.hotspot_size = offsetof(struct jstack_hotspot, block_used);
	EXPECT_EQ(0, call(self->fd, JSTACK_SET_MAP, &map));
	map.hotspot = BAD_POINTER;
	EXPECT_EQ(-EFAULT, call(self->fd, JSTACK_SET_MAP, &map));
}

TEST_F(session, chunks_are_validated_and_may_be_left_out)
{
	struct jstack_hotspot layout = { .chunks.chunk_sp = { 24, 4 } };
	struct jstack_map old = { .cookie = COOKIE,
				  .hotspot = ADDRESS(&layout),
				  .hotspot_size = offsetof(
					  struct jstack_hotspot, chunks) };

	EXPECT_EQ(0, set_map(self->fd, 1, NULL, 0, &layout));
	layout.chunks.chunk_sp.width = 16;
	EXPECT_EQ(-EINVAL, set_map(self->fd, 1, NULL, 0, &layout));
	layout.chunks = (struct jstack_chunks){ .collector = KERNEL_ADDRESS };
	EXPECT_EQ(-EINVAL, set_map(self->fd, 1, NULL, 0, &layout));
	EXPECT_EQ(0, call(self->fd, JSTACK_SET_MAP, &old));
}

TEST_F(session, threads)
{
	struct jstack_thread threads[] = { { .own_tid = 1 }, { .own_tid = 2 } };
	struct jstack_threads reserved = { .cookie = COOKIE, .reserved = 1 };

	EXPECT_EQ(0, set_threads(self->fd, threads, 2));
	EXPECT_EQ(0, set_threads(self->fd, NULL, 0));
	EXPECT_EQ(-EFAULT, set_threads(self->fd, (void *)BAD_POINTER, 2));
	EXPECT_EQ(-EINVAL, call(self->fd, JSTACK_SET_THREADS, &reserved));
	threads[1].java_thread = KERNEL_ADDRESS;
	EXPECT_EQ(-EINVAL, set_threads(self->fd, threads, 2));
}

static int get_registers(int fd, __u64 cookie, pid_t tid,
			 struct jstack_registers *registers)
{
	memset(registers, 0xff, sizeof(*registers));
	registers->cookie = cookie;
	registers->tid = tid;
	registers->reserved = 0;
	return call(fd, JSTACK_GET_REGISTERS, registers);
}

static void stop_child(pid_t child)
{
	kill(child, SIGSTOP);
	MUST(waitpid(child, NULL, WUNTRACED) == child);
}

/* The file ends with the sp and the pc, once the thread is off its CPU. */
static bool read_sp_and_pc(pid_t pid, __u64 *sp, __u64 *pc)
{
	char path[64], line[256] = "", *last;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/syscall", pid);
	fd = open(path, O_RDONLY);
	MUST(read(fd, line, sizeof(line) - 1) > 0);
	close(fd);
	last = strrchr(line, ' ');
	if (!last)
		return false;
	*pc = strtoull(last, NULL, 16);
	*last = '\0';
	*sp = strtoull(strrchr(line, ' '), NULL, 16);
	return true;
}

TEST_F(session, registers_of_a_stopped_thread)
{
	struct jstack_registers first, again;
	pid_t child = start_spinner();
	__u64 sp, pc;

	let_run(child, 10 * MS);
	stop_child(child);
	while (!read_sp_and_pc(child, &sp, &pc))
		usleep(1000);
	ASSERT_EQ(0, add_target(self->fd, 2, child));
	ASSERT_EQ(0, get_registers(self->fd, 2, child, &first));
	EXPECT_EQ(sp, first.regs[SP]);
	EXPECT_EQ(pc, first.pc);
	EXPECT_NE(~0ULL, first.regs[JSTACK_NR_REGS - 1]);

	ASSERT_EQ(0, get_registers(self->fd, 2, child, &again));
	EXPECT_EQ(first.switches, again.switches);

	kill(child, SIGCONT);
	let_run(child, 10 * MS);
	stop_child(child);
	while (get_registers(self->fd, 2, child, &again) == -EBUSY)
		usleep(1000);
	EXPECT_NE(first.switches, again.switches);
}

TEST_F(session, registers_refused)
{
	struct jstack_registers registers;
	pid_t child = start_spinner();
	int fd = self->fd;

	EXPECT_EQ(-EBUSY, get_registers(fd, COOKIE, gettid(), &registers));
	EXPECT_EQ(-ESRCH, get_registers(fd, COOKIE, child, &registers));
	EXPECT_EQ(-ESRCH, get_registers(fd, COOKIE, -1, &registers));
	EXPECT_EQ(-ENOENT, get_registers(fd, 2, child, &registers));
	registers.cookie = COOKIE;
	registers.reserved = 1;
	EXPECT_EQ(-EINVAL, call(fd, JSTACK_GET_REGISTERS, &registers));

	ASSERT_EQ(0, add_target(fd, 2, child));
	kill(child, SIGKILL);
	ASSERT_EQ(0, waitid(P_PID, child, NULL, WEXITED | WNOWAIT));
	EXPECT_EQ(-ESRCH, get_registers(fd, 2, child, &registers));
}

static int count_resting(int fd, __u64 cookie,
			 const struct jstack_resting_thread *threads,
			 __u32 count)
{
	struct jstack_resting request = { cookie, (uintptr_t)threads, count };

	return call(fd, JSTACK_COUNT_RESTING, &request);
}

/* Stops @child, which is the target 2. */
static struct jstack_resting_thread bring_to_rest(int fd, pid_t child)
{
	struct jstack_registers registers;

	stop_child(child);
	while (get_registers(fd, 2, child, &registers) == -EBUSY)
		usleep(1000);
	return (struct jstack_resting_thread){ .tid = child,
					       .switches = registers.switches };
}

TEST_F(session, resting_threads_are_counted_up_to_one_that_ran)
{
	struct jstack_resting_thread threads[100];
	pid_t child = start_spinner();
	int fd = self->fd;

	ASSERT_EQ(0, add_target(fd, 2, child));
	threads[0] = bring_to_rest(fd, child);
	for (int i = 1; i < 100; i++)
		threads[i] = threads[0];
	for (int i = 0; i < 100; i++) {
		EXPECT_EQ(i, count_resting(fd, 2, threads, i));
		threads[i].switches--;
		EXPECT_EQ(i, count_resting(fd, 2, threads, 100));
		threads[i].switches++;
	}
	EXPECT_EQ(0, count_resting(fd, COOKIE, threads, 100));

	kill(child, SIGCONT);
	let_run(child, 10 * MS);
	EXPECT_EQ(0, count_resting(fd, 2, threads, 100));
	threads[0] = bring_to_rest(fd, child);
	EXPECT_EQ(1, count_resting(fd, 2, threads, 100));
	kill(child, SIGKILL);
	ASSERT_EQ(0, waitid(P_PID, child, NULL, WEXITED | WNOWAIT));
	EXPECT_EQ(0, count_resting(fd, 2, threads, 100));
}

TEST_F(session, resting_refused)
{
	struct jstack_resting_thread thread = { .tid = -1 };
	struct jstack_resting reserved = { .cookie = COOKIE, .reserved = 1 };
	__u32 most = get_info(self->fd).max_threads;
	int fd = self->fd;

	EXPECT_EQ(0, count_resting(fd, COOKIE, &thread, 1));
	EXPECT_EQ(-ENOENT, count_resting(fd, 2, &thread, 1));
	EXPECT_EQ(-EFAULT, count_resting(fd, COOKIE, NULL, 1));
	EXPECT_EQ(-ERANGE, count_resting(fd, COOKIE, &thread, most + 1));
	EXPECT_EQ(-EINVAL, call(fd, JSTACK_COUNT_RESTING, &reserved));
	thread.reserved = 1;
	EXPECT_EQ(-EINVAL, count_resting(fd, COOKIE, &thread, 1));
}

static __u64 kernel_address_of(const char *wanted)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char line[1024];

	MUST(symbols);
	do
		MUST(fgets(line, sizeof(line), symbols));
	while (!strstr(line, wanted));
	fclose(symbols);
	return strtoull(line, NULL, 16);
}

TEST_F(session, kernel_symbols)
{
	struct jstack_kernel_symbol symbol;

	memset(&symbol, 0xff, sizeof(symbol));
	symbol.addr = kernel_address_of(" T do_exit\n") + 8;
	ASSERT_EQ(0, call(self->fd, JSTACK_NAME_KERNEL_PC, &symbol));
	EXPECT_STREQ("do_exit", symbol.name);
	EXPECT_EQ(0, symbol.name[sizeof(symbol.name) - 1]);

	symbol.addr = ADDRESS(&symbol);
	EXPECT_EQ(-ENOENT, call(self->fd, JSTACK_NAME_KERNEL_PC, &symbol));
	symbol.addr = 0;
	EXPECT_EQ(-ENOENT, call(self->fd, JSTACK_NAME_KERNEL_PC, &symbol));
}

TEST_HARNESS_MAIN
