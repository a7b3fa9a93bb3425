// SPDX-License-Identifier: GPL-2.0
/*
 * capture_samples PID COUNT: prints samples of a JVM's running threads as the
 * module would give them, but taken by ptrace, and so with no kernel frames.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "hotspot/threads.h"
#include "proc/tasks.h"
#include "target/local_walk.h"
#include "tests/step/tracee.h"

#define MAX_DEPTH 2048
#define GAP_US 100

struct capture {
	struct description *description;
	struct local_walk *walk;
	GArray *java_threads;
	long left;
};

static void print_sample(struct capture *capture,
			 const struct task_status *task,
			 const struct walk_regs *regs)
{
	struct local_stack stack = local_walk_from(
		capture->walk, regs,
		jvm_threads_find(capture->java_threads, task->own_tid));
	struct jstack_sample sample = {
		.record.size = sizeof(sample) +
			       stack.nr_frames * sizeof(*stack.frames),
		.record.type = JSTACK_RECORD_SAMPLE,
		.generation = UINT32_MAX,
		.pid = process_pid(capture->description->process),
		.tid = task->tid,
		.own_tid = task->own_tid,
		.nr_frames = stack.nr_frames,
		.frames_offset = sizeof(sample),
		.end = stack.end,
	};

	memcpy(sample.comm, task->comm, sizeof(sample.comm));
	fwrite(&sample, sizeof(sample), 1, stdout);
	fwrite(stack.frames, sizeof(*stack.frames), stack.nr_frames, stdout);
	capture->left--;
}

/* Samples @tid for as long as it is runnable. */
static void follow(struct capture *capture, pid_t tid)
{
	struct process *process = capture->description->process;
	struct task_status task;
	struct tracee tracee;

	/* One that never rests must leave the others a turn. */
	for (int i = 0; i < 100 && capture->left; i++) {
		if (!task_status(process, tid, &task) || task.state != 'R' ||
		    !tracee_attach(&tracee, process, tid))
			return;
		/* At first it may only be waking, where it always slept. */
		if (i)
			print_sample(capture, &task, &tracee.regs);
		tracee_detach(&tracee);
		g_usleep(GAP_US);
	}
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct capture capture;
	struct process *process;

	if (argc != 3)
		errx(2, "usage: capture_samples PID COUNT >FILE");
	process = process_open((pid_t)strtol(argv[1], NULL, 10), &error);
	if (!process)
		errx(1, "%s", error->message);
	capture.description = description_new(process, true);
	if (!description_refresh(capture.description, &error))
		errx(1, "%s", error->message);
	description_scan_code(capture.description);
	capture.walk = local_walk_new(capture.description, MAX_DEPTH);
	capture.java_threads = description_java_threads(capture.description);
	for (capture.left = strtol(argv[2], NULL, 10); capture.left > 0;) {
		g_autoptr(GArray) tids = tasks_list(process);

		if (!process_is_current(process))
			errx(1, "process %s has ended", argv[1]);
		for (unsigned int i = 0; i < tids->len; i++)
			follow(&capture, g_array_index(tids, pid_t, i));
	}
	return fflush(stdout) || ferror(stdout);
}
