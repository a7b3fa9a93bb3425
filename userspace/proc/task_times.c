// SPDX-License-Identifier: GPL-2.0
/* Reads a thread's stat and schedstat files. */
#include "proc/task_times.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Fields of the stat file, counted from the ')' that ends the name. */
enum {
	STATE = 1,
	USER_TICKS = 12,
	SYSTEM_TICKS = 13,
	NICE = 17,
	START_TICKS = 20
};

int task_runs_open(struct process *process, pid_t tid)
{
	return task_open(process, tid, "schedstat");
}

/* Three numbers: the time on a CPU, the time in its queue, and the count. */
struct task_runs task_runs_read(int fd)
{
	char text[64] = "";
	const char *last = pread(fd, text, sizeof(text) - 1, 0) > 0 ?
				   strrchr(text, ' ') :
				   NULL;

	return (struct task_runs){ strtoull(text, NULL, 10),
				   last ? strtoull(last, NULL, 10) : 0 };
}

bool task_runs_are_still(int fd, struct task_runs before)
{
	struct task_runs now = task_runs_read(fd);

	return before.count && now.count == before.count &&
	       now.cpu_ns == before.cpu_ns;
}

static double seconds(const char *ticks)
{
	return (double)strtoull(ticks, NULL, 10) / (double)sysconf(_SC_CLK_TCK);
}

bool task_stat(struct process *process, pid_t tid, struct task_runs runs,
	       struct task_stat *stat)
{
	g_autoptr(GString) text = task_file(process, tid, "stat");
	const char *name = text ? strchr(text->str, '(') : NULL;
	const char *fields[START_TICKS + 1] = { name ? strrchr(name, ')') :
						       NULL };

	for (size_t i = 1; i <= START_TICKS && fields[i - 1]; i++)
		fields[i] = strchr(fields[i - 1] + 1, ' ');
	if (!fields[START_TICKS])
		return false;
	*stat = (struct task_stat){
		.state = fields[STATE][1],
		.nice = (int)strtol(fields[NICE], NULL, 10),
		.cpu_s = runs.cpu_ns ? (double)runs.cpu_ns / 1e9 :
				       seconds(fields[USER_TICKS]) +
					       seconds(fields[SYSTEM_TICKS]),
		.start_s = seconds(fields[START_TICKS]),
	};
	memcpy(stat->comm, name + 1, MIN(fields[0] - name, COMM_BYTES) - 1);
	return true;
}

double task_elapsed_s(const struct task_stat *stat)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9 - stat->start_s;
}
