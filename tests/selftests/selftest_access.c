// SPDX-License-Identifier: GPL-2.0
/* Who may open the device, and who may see the kernel's addresses. */
#include <linux/capability.h>
#include <sys/stat.h>

#include "support.h"

#define CAP(name) (1ULL << CAP_##name)

static void keep_capabilities(__u64 set)
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3
	};
	struct __user_cap_data_struct data[2];

	MUST(!syscall(SYS_capget, &header, data));
	data[0].effective = (__u32)set & data[0].permitted;
	data[1].effective = set >> 32 & data[1].permitted;
	MUST(!syscall(SYS_capset, &header, data));
}

static int open_with(__u64 capabilities)
{
	int fd;

	keep_capabilities(capabilities);
	fd = open(JSTACK_DEVICE, O_RDONLY);
	return fd < 0 ? -errno : fd;
}

TEST(mode)
{
	struct stat status;

	ASSERT_EQ(0, stat(JSTACK_DEVICE, &status));
	EXPECT_EQ(S_IFCHR | 0600, status.st_mode);
	ASSERT_EQ(0, setuid(65534));
	EXPECT_EQ(-EACCES, open_with(0));
}

TEST(capabilities_to_open)
{
	EXPECT_EQ(-EPERM, open_with(0));
	EXPECT_EQ(-EPERM, open_with(~(CAP(SYS_ADMIN) | CAP(PERFMON))));
	EXPECT_EQ(-EPERM, open_with(~(CAP(SYS_ADMIN) | CAP(SYS_PTRACE))));
	EXPECT_LE(0, open_with(CAP(PERFMON) | CAP(SYS_PTRACE)));
	EXPECT_LE(0, open_with(CAP(SYS_ADMIN)));
}

TEST(a_user_namespace_gives_nothing)
{
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	EXPECT_EQ(-EPERM, open_with(~0ULL));
}

TEST(kernel_addresses_need_the_openers_syslog)
{
	struct jstack_config config = timer_config(JSTACK_START_KERNEL_FRAMES);
	struct jstack_kernel_symbol symbol = {};
	int without = open_with(~CAP(SYSLOG));
	int with = open_with(CAP(PERFMON) | CAP(SYS_PTRACE) | CAP(SYSLOG));

	keep_capabilities(~0ULL);
	EXPECT_EQ(0, get_info(without).flags);
	EXPECT_EQ(-EPERM, call(without, JSTACK_START, &config));
	EXPECT_EQ(-EPERM, call(without, JSTACK_NAME_KERNEL_PC, &symbol));

	keep_capabilities(0);
	EXPECT_EQ(JSTACK_INFO_KERNEL_FRAMES, get_info(with).flags);
	EXPECT_EQ(0, call(with, JSTACK_START, &config));
	EXPECT_EQ(-ENOENT, call(with, JSTACK_NAME_KERNEL_PC, &symbol));
}

TEST(the_default_session_obeys_that_too)
{
	int fd = open_with(~CAP(SYSLOG));

	if (!fork_child())
		for (;;)
			syscall(SYS_getppid);

	for (int i = 0; i < 30; i++) {
		const struct jstack_sample *sample = next_sample(fd);

		ASSERT_LT(0, sample->nr_frames);
		ASSERT_EQ(JSTACK_FRAME_NATIVE, frames_of(sample)->kind);
	}
}

TEST_HARNESS_MAIN
