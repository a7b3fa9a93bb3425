// SPDX-License-Identifier: GPL-2.0
/* A process is read only until it exits or execs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
/* The reader has a fail() of its own. */
#undef fail

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proc/task_times.h"

static const char marker[] = "marker";
static int go[2], gone[2];

static int exec_when_told(void *unused)
{
	char byte;

	if (read(go[0], &byte, 1) == 1)
		execl("/bin/sleep", "sleep", "60", NULL);
	_exit(1);
}

static struct process *start_child(int clone_flags)
{
	static char stack[65536] __attribute__((aligned(16)));
	pid_t pid;

	assert_int_equal(pipe2(go, O_CLOEXEC) || pipe2(gone, O_CLOEXEC), 0);
	pid = clone(exec_when_told, stack + sizeof(stack),
		    clone_flags | SIGCHLD, NULL);
	close(go[0]);
	close(gone[1]);
	return process_open(pid, NULL);
}

static void make_child_exec(void)
{
	char byte = 0;

	assert_int_equal(write(go[1], &byte, 1), 1);
	assert_int_equal(read(gone[0], &byte, 1), 0);
}

static void end_child(struct process *child)
{
	kill(process_pid(child), SIGKILL);
	waitpid(process_pid(child), NULL, 0);
	process_close(child);
	close(go[1]);
	close(gone[0]);
}

static bool reads_marker(struct process *process)
{
	char copy[sizeof(marker)];

	return process_read(process, (uintptr_t)marker, copy, sizeof(copy)) &&
	       !strcmp(copy, marker);
}

static void an_exec_ends_it(void **state)
{
	struct process *child = start_child(0), *next;
	g_autoptr(GArray) mappings = NULL;
	const struct mapping *first;
	char byte;

	assert_true(process_is_current(child) && reads_marker(child));
	make_child_exec();
	next = process_open(process_pid(child), NULL);
	assert_string_equal(process_name(next), "sleep");
	mappings = process_mappings(next);
	first = &g_array_index(mappings, struct mapping, 0);
	assert_true(process_read(next, first->start, &byte, 1));

	assert_false(process_is_current(child));
	assert_false(process_read(child, first->start, &byte, 1));
	assert_null(process_mappings(child));
	assert_int_equal(process_open_mapping(child, first), -1);
	process_close(next);
	end_child(child);
}

static void so_does_an_exec_from_shared_memory(void **state)
{
	struct process *child = start_child(CLONE_VM);

	assert_true(process_is_current(child));
	make_child_exec();
	assert_false(process_is_current(child));
	assert_null(process_mappings(child));
	end_child(child);
}

static void assert_refused(pid_t pid, const char *words)
{
	g_autoptr(GError) error = NULL;

	assert_null(process_open(pid, &error));
	if (!strstr(error->message, words))
		assert_string_equal(error->message, words);
}

static void so_does_an_exit(void **state)
{
	struct process *child = start_child(0);
	struct pollfd exited = { .fd = process_pidfd(child), .events = POLLIN };
	pid_t pid = process_pid(child);

	assert_int_equal(poll(&exited, 1, 0), 0);
	kill(pid, SIGKILL);
	assert_int_equal(poll(&exited, 1, -1), 1);
	assert_false(process_is_current(child) || reads_marker(child));
	if (!geteuid()) /* a zombie's files are root's */
		assert_refused(pid, "has exited");
	end_child(child);
	assert_refused(pid, "no such process");
}

static gpointer open_own_thread(gpointer error)
{
	return process_open(gettid(), error);
}

static void a_thread_is_refused_with_its_process(void **state)
{
	g_autofree char *remedy =
		g_strdup_printf("give its process, %d", getpid());
	g_autoptr(GError) error = NULL;

	assert_null(
		g_thread_join(g_thread_new("thread", open_own_thread, &error)));
	assert_true(g_str_has_suffix(error->message, remedy));
}

static void exit_thread(int signal)
{
	syscall(SYS_exit, 0);
}

static void *rest(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

/* SIGUSR1 ends any one of them. */
static struct process *start_three_threads(void)
{
	struct process *child;
	pthread_t thread;
	pid_t pid = fork();

	if (!pid) {
		signal(SIGUSR1, exit_thread);
		pthread_create(&thread, NULL, rest, NULL);
		pthread_create(&thread, NULL, rest, NULL);
		rest(NULL);
	}
	child = process_open(pid, NULL);
	while (tasks_count(child) < 3)
		g_usleep(1000);
	return child;
}

static void assert_whole(struct process *child, unsigned int threads)
{
	g_autoptr(GArray) mappings = process_mappings(child);
	g_autoptr(GArray) tids = tasks_list(child);
	g_autoptr(GString) cmdline = process_file(child, "cmdline", 4096);

	assert_true(process_is_current(child) && reads_marker(child));
	assert_true(mappings && mappings->len);
	assert_non_null(strstr(cmdline->str, "process_test"));
	assert_int_equal(tids->len, threads);
	assert_int_equal(tasks_count(child), threads);
	if (!geteuid()) {
		int fd = process_open_mapping(child, (void *)mappings->data);

		assert_int_equal(close(fd), 0);
	}
}

static void end_thread(struct process *child, pid_t tid)
{
	struct task_status status;

	assert_int_equal(syscall(SYS_tgkill, process_pid(child), tid, SIGUSR1),
			 0);
	while (task_status(child, tid, &status) && status.state != 'Z')
		g_usleep(1000);
}

static void it_outlives_any_of_its_threads(void **state)
{
	struct process *early = start_three_threads(), *late;
	g_autoptr(GArray) tids = tasks_list(early);

	assert_whole(early, 3);
	end_thread(early, process_pid(early));
	late = process_open(process_pid(early), NULL);
	assert_non_null(late);
	assert_whole(early, 2);
	assert_whole(late, 2);

	end_thread(early, g_array_index(tids, pid_t, 1));
	assert_whole(early, 1);
	assert_whole(late, 1);

	kill(process_pid(early), SIGKILL);
	waitpid(process_pid(early), NULL, 0);
	assert_false(process_is_current(early) || process_is_current(late));
	process_close(early);
	process_close(late);
}

/* It has to run in order to stop, which being woken does not prove. */
static void stop_child(struct process *child)
{
	pid_t pid = process_pid(child);
	uint64_t sp, pc;

	kill(pid, SIGSTOP);
	waitpid(pid, NULL, WUNTRACED);
	while (!task_position(child, pid, &sp, &pc))
		g_usleep(1000);
}

static void runs_tell_whether_a_thread_has_run(void **state)
{
	struct process *child = start_child(0);
	pid_t pid = process_pid(child);
	int fd = task_runs_open(child, pid);
	struct task_runs before;

	assert_false(task_runs_are_still(-1, task_runs_read(-1)));
	stop_child(child);
	before = task_runs_read(fd);
	/* A kernel that keeps no count leaves it uncertain. */
	assert_int_equal(task_runs_are_still(fd, before), !!before.count);
	kill(pid, SIGCONT);
	stop_child(child);
	assert_false(task_runs_are_still(fd, before));
	before = task_runs_read(fd);
	end_child(child);
	assert_false(task_runs_are_still(fd, before));
	close(fd);
}

static void a_name_cannot_forge_the_fields_of_stat(void **state)
{
	g_autoptr(process_t) self = process_open(getpid(), NULL);
	static const char name[] = "(a) S 1 2\n) Z 3";
	struct task_stat stat;

	prctl(PR_SET_NAME, name);
	assert_true(task_stat(self, getpid(), (struct task_runs){ 0 }, &stat));
	assert_string_equal(stat.comm, name);
	assert_int_equal(stat.state, 'R');
	assert_int_equal(stat.nice, getpriority(PRIO_PROCESS, 0));
	assert_in_range(task_elapsed_s(&stat), 0, 600);
	assert_true(tasks_have_our_ids(self));
}

static void anothers_process_is_refused(void **state)
{
	uid_t user = geteuid();
	struct process *child;

	if (user)
		skip();
	child = start_child(0);
	assert_int_equal(seteuid(65534), 0);
	assert_refused(process_pid(child), "no permission");
	assert_int_equal(seteuid(user), 0);
	end_child(child);
}

static void a_read_is_whole_or_fails(void **state)
{
	struct process *self = process_open(getpid(), NULL);
	size_t page = getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_READ,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t word;

	munmap(pages + page, page);
	assert_true(process_read(self, (uintptr_t)pages + page - 8, &word, 8));
	assert_false(process_read(self, (uintptr_t)pages + page - 4, &word, 8));
	assert_false(process_read(self, 0, &word, 8));
	assert_false(process_read(self, UINT64_MAX - 3, &word, 8));
	munmap(pages, page);
	process_close(self);
}

static void a_page_held_back_does_not_block(void **state)
{
	int faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC);
	struct uffdio_register range = { .mode = UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_api api = { .api = UFFD_API };
	struct process *self;
	char byte;

	if (faults < 0)
		skip();
	range.range.len = getpagesize();
	range.range.start = (uintptr_t)mmap(NULL, range.range.len,
					    PROT_READ | PROT_WRITE,
					    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_int_equal(ioctl(faults, UFFDIO_API, &api) ||
				 ioctl(faults, UFFDIO_REGISTER, &range),
			 0);
	self = process_open(getpid(), NULL);
	assert_false(process_read(self, range.range.start, &byte, 1));
	process_close(self);
	close(faults);
}

static void arguments_are_those_of_cmdline(void **state)
{
	g_autoptr(process_t) self = process_open(getpid(), NULL);
	g_autoptr(GString) cmdline = process_file(self, "cmdline", 4096);
	g_autoptr(GString) all = process_arguments(self, 4096);
	g_autoptr(GString) some = process_arguments(self, 3);

	assert_true(g_string_equal(all, cmdline));
	assert_true(g_string_equal(some, g_string_truncate(cmdline, 3)));
}

static void maps_are_parsed(void **state)
{
	g_autoptr(GArray) mappings = mappings_parse(
		"1000-2000 r-xp 0000a000 fe:101 4294967297      /a b/lib.so (deleted)\n"
		"2000-3000 rw-p 00000000 00:00 0 \n"
		"not a mapping\n"
		"2000-5000 rw-p 00000000 00:00 0     [heap]\n"
		"6000-7000 r--p 00000000 00:00 0     cut sho");
	const struct mapping *all = (void *)mappings->data;

	assert_int_equal(mappings->len, 2);
	assert_true(all[0].executable && !all[0].writable);
	assert_int_equal(all[0].offset, 0xa000);
	assert_int_equal(all[0].device, makedev(0xfe, 0x101));
	assert_int_equal(all[0].inode, 4294967297);
	assert_string_equal(all[0].path, "/a b/lib.so");
	assert_int_equal(all[1].end, 0x5000);
	assert_string_equal(all[1].path, "[heap]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_exec_ends_it),
		cmocka_unit_test(so_does_an_exec_from_shared_memory),
		cmocka_unit_test(so_does_an_exit),
		cmocka_unit_test(a_thread_is_refused_with_its_process),
		cmocka_unit_test(it_outlives_any_of_its_threads),
		cmocka_unit_test(runs_tell_whether_a_thread_has_run),
		cmocka_unit_test(a_name_cannot_forge_the_fields_of_stat),
		cmocka_unit_test(anothers_process_is_refused),
		cmocka_unit_test(a_read_is_whole_or_fails),
		cmocka_unit_test(a_page_held_back_does_not_block),
		cmocka_unit_test(arguments_are_those_of_cmdline),
		cmocka_unit_test(maps_are_parsed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
