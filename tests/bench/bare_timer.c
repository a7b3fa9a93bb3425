// SPDX-License-Identifier: GPL-2.0
/*
 * The floor under any profiler: a cpu-clock timer on every CPU, until SIGINT.
 * It excludes both user and kernel mode, so perf does not even call a handler.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct perf_event_attr timer = {
		.size = sizeof(timer),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.exclude_user = 1,
		.exclude_kernel = 1,
	};

	if (argc != 2)
		errx(EXIT_FAILURE, "usage: bare_timer PERIOD_NS");
	timer.sample_period = strtoull(argv[1], NULL, 10);
	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		if (syscall(SYS_perf_event_open, &timer, -1, cpu, -1, 0) < 0)
			err(EXIT_FAILURE, "perf_event_open");
	/* A shell starts its background jobs with it ignored. */
	signal(SIGINT, SIG_DFL);
	pause();
	return EXIT_SUCCESS;
}
