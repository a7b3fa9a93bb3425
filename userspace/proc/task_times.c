// SPDX-License-Identifier: GPL-2.0
/* Reads a thread's stat and schedstat files. */
#include "proc/task_times.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "proc/tasks.h"

/* Fields of the stat file, counted from the ')' that ends the name. */
enum {
	USER_TICKS = 12,
	SYSTEM_TICKS = 13,
	NICE = 17,
	START_TICKS = 20
};

bool task_times(struct process *process, pid_t tid, struct task_times *times)
{
	g_autoptr(GString) stat = task_file(process, tid, "stat");
	g_autoptr(GString) sched = task_file(process, tid, "schedstat");
	const char *rest = stat ? strrchr(stat->str, ')') : NULL;
	g_auto(GStrv) fields = g_strsplit(rest ?: "", " ", 0);
	double hz = (double)sysconf(_SC_CLK_TCK);
	struct timespec now;

	if (g_strv_length(fields) <= START_TICKS)
		return false;
	clock_gettime(CLOCK_BOOTTIME, &now);
	*times = (struct task_times){
		/* Ticks are coarse, but a kernel without CONFIG_SCHED_INFO has no other. */
		.cpu_s = sched ? g_ascii_strtod(sched->str, NULL) / 1e9 :
				 (g_ascii_strtod(fields[USER_TICKS], NULL) +
				  g_ascii_strtod(fields[SYSTEM_TICKS], NULL)) /
					 hz,
		.elapsed_s = (double)now.tv_sec + (double)now.tv_nsec / 1e9 -
			     g_ascii_strtod(fields[START_TICKS], NULL) / hz,
		.nice = (int)g_ascii_strtoll(fields[NICE], NULL, 10),
	};
	return true;
}
