// SPDX-License-Identifier: GPL-2.0
/*
 * A 32-bit caller. To need no second toolchain, it is a few instructions that
 * make whatever system call they are sent, on a page that the test fills.
 */
#include <elf.h>
#include <sys/uio.h>

#include "support.h"

#define BASE 0x10000
#define DATA (BASE + 4096)

/* The same for i386 and Arm. */
enum {
	READ = 3,
	OPEN = 5,
	GETPID = 20,
	IOCTL = 54
};

struct request {
	__u32 arguments[3];
	__u32 number;
};

/* clang-format off */
#ifdef __x86_64__
#define MACHINE EM_386
#define MACHINE_FLAGS 0
static const __u8 code[] = {
	0x6a, 3, 0x58, 0x6a, 0, 0x5b,		/* eax = read, ebx = 0 */
	0x83, 0xec, 16, 0x89, 0xe1,		/* ecx = esp -= 16 */
	0x6a, 16, 0x5a, 0xcd, 0x80,		/* edx = 16; int 0x80 */
	0x5b, 0x59, 0x5a, 0x58, 0xcd, 0x80,	/* pop the request; int 0x80 */
	0x50, 0x89, 0xe1,			/* push eax; ecx = esp */
	0x6a, 4, 0x58, 0x6a, 1, 0x5b,		/* eax = write, ebx = 1 */
	0x6a, 4, 0x5a, 0xcd, 0x80,		/* edx = 4; int 0x80 */
	0x58, 0xeb, 0x100 - 39,			/* pop; again */
};
#else
#define MACHINE EM_ARM
#define MACHINE_FLAGS EF_ARM_EABI_VER5
static const __u32 code[] = {
	0xe3a07003, 0xe3a00000, 0xe1a0100d,	/* r7 = read, r0 = 0, r1 = sp */
	0xe3a02010, 0xef000000,			/* r2 = 16; svc */
	0xe89d0087, 0xef000000,			/* ldm sp, {r0-r2, r7}; svc */
	0xe58d0000,				/* str r0, [sp] */
	0xe3a07004, 0xe3a00001, 0xe1a0100d,	/* r7 = write, r0 = 1, r1 = sp */
	0xe3a02004, 0xef000000,			/* r2 = 4; svc */
	0xeafffff1,				/* again */
};
#endif
/* clang-format on */

static int make_program(void)
{
	struct image {
		Elf32_Ehdr header;
		Elf32_Phdr segment;
		char code[sizeof(code)];
	} image = {
		.header = {
			.e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS32,
				     ELFDATA2LSB, EV_CURRENT },
			.e_type = ET_EXEC,
			.e_machine = MACHINE,
			.e_version = EV_CURRENT,
			.e_entry = BASE + offsetof(struct image, code),
			.e_phoff = offsetof(struct image, segment),
			.e_flags = MACHINE_FLAGS,
			.e_phentsize = sizeof(Elf32_Phdr),
			.e_phnum = 1,
		},
		.segment = {
			.p_type = PT_LOAD,
			.p_vaddr = BASE,
			.p_filesz = sizeof(image),
			.p_memsz = 2 * 4096,
			.p_flags = PF_R | PF_W | PF_X,
		},
	};
	int fd = memfd_create("caller32", 0);

	memcpy(image.code, code, sizeof(code));
	MUST(write(fd, &image, sizeof(image)) == sizeof(image));
	return fd;
}

FIXTURE(caller32)
{
	pid_t pid;
	int requests;
	int results;
	bool runs;
};

static int ask(const FIXTURE_DATA(caller32) * caller, struct request request)
{
	int result;

	MUST(write(caller->requests, &request, sizeof(request)) > 0);
	MUST(read(caller->results, &result, sizeof(result)) > 0);
	return result;
}

/* @data is copied to the caller's DATA, and back after the call. */
static int call32(const FIXTURE_DATA(caller32) * caller, struct request request,
		  void *data, size_t size)
{
	struct iovec here = { data, size }, there = { (void *)DATA, size };
	int result;

	MUST(process_vm_writev(caller->pid, &here, 1, &there, 1, 0) ==
	     (ssize_t)size);
	result = ask(caller, request);
	MUST(process_vm_readv(caller->pid, &here, 1, &there, 1, 0) ==
	     (ssize_t)size);
	return result;
}

#define CALL32(number, a, b, c, data)                                  \
	call32(self, (struct request){ { a, b, c }, number }, &(data), \
	       sizeof(data))

FIXTURE_SETUP(caller32)
{
	int in[2], out[2], failure[2], error;

	ASSERT_EQ(0, pipe(in) || pipe(out) || pipe2(failure, O_CLOEXEC));
	self->pid = fork();
	if (!self->pid) {
		dup2(in[0], 0);
		dup2(out[1], 1);
		fexecve(make_program(), (char *[]){ "caller32", NULL },
			environ);
		_exit(write(failure[1], &errno, sizeof(errno)) < 0);
	}
	close(failure[1]);
	close(out[1]);
	self->requests = in[1];
	self->results = out[0];
	self->runs = !read(failure[0], &error, sizeof(error));
	ASSERT_TRUE(self->runs || error == ENOEXEC);
	/* exec closes the pipe before it maps the program. */
	if (self->runs)
		ASSERT_EQ(self->pid,
			  ask(self, (struct request){ .number = GETPID }));
}

FIXTURE_TEARDOWN(caller32)
{
	end_child(self->pid);
}

TEST_F(caller32, profiles_a_64_bit_process)
{
	struct jstack_target target = { .cookie = COOKIE,
					.pid = start_spinner() };
	struct {
		struct jstack_config config;
		__u32 cpus;
	} start = { timer_config(0), ~0U };
	char path[] = JSTACK_DEVICE;
	struct jstack_stream header;
	struct jstack_sample sample;
	struct jstack_info info;
	int fd;

	if (!self->runs)
		SKIP(return, "this machine runs no 32-bit code");
	fd = CALL32(OPEN, DATA, O_RDONLY, 0, path);
	ASSERT_LE(0, fd);
	ASSERT_EQ(0, CALL32(IOCTL, fd, JSTACK_GET_INFO, DATA, info));
	EXPECT_EQ(THIS_ARCH, info.arch);
	EXPECT_EQ(-EFAULT, CALL32(IOCTL, fd, JSTACK_GET_INFO, ~0U - 7, info));

	start.config.cpus = DATA + sizeof(start.config);
	start.config.cpus_bytes = sizeof(start.cpus);
	ASSERT_EQ(0, CALL32(IOCTL, fd, JSTACK_ADD_TARGET, DATA, target));
	ASSERT_EQ(0, CALL32(IOCTL, fd, JSTACK_START, DATA, start));

	ASSERT_EQ(48, CALL32(READ, fd, DATA, sizeof(header), header));
	EXPECT_EQ(JSTACK_STREAM_MAGIC, header.magic);
	ASSERT_EQ(72, CALL32(READ, fd, DATA, sizeof(sample), sample));
	EXPECT_EQ(COOKIE, sample.cookie);
	EXPECT_EQ(target.pid, sample.pid);
}

TEST_F(caller32, is_not_sampled)
{
	struct jstack_registers registers = { .cookie = COOKIE,
					      .tid = self->pid };
	int fd = start_session(timer_config(0)), word = 0, err;

	if (!self->runs)
		SKIP(return, "this machine runs no 32-bit code");
	ASSERT_EQ(self->pid, CALL32(GETPID, 0, 0, 0, word));
	ASSERT_EQ(0, add_target(fd, COOKIE, self->pid));
	ASSERT_EQ(0, add_target(fd, 2, getpid()));

	while (get_stats(fd).samples < 100)
		CALL32(GETPID, 0, 0, 0, word);
	for (int i = 0; i < 100; i++)
		ASSERT_EQ(2, next_sample(fd)->cookie);

	while ((err = call(fd, JSTACK_GET_REGISTERS, &registers)) == -EBUSY)
		usleep(1000);
	EXPECT_EQ(-EOPNOTSUPP, err);
}

TEST_HARNESS_MAIN
