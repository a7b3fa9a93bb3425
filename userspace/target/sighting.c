// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler counts a thread's runs as they begin, but misses one that follows
 * a preemption on the way to sleep. /proc gives no position for such a thread; the
 * module does, so with the module its own count is the proof of rest.
 */
#include "target/sighting.h"

#include <unistd.h>

/* The stamp comes first: if it stays the same, the rest is still true. */
void sighting_take(const struct observer *observer, pid_t tid,
		   struct sighting *seen)
{
	struct process *process = observer->process;
	struct task_status status = { .own_tid = tid };
	struct off_cpu_position position = { 0 };
	int runs_fd = task_runs_open(process, tid);
	struct task_runs runs = task_runs_read(runs_fd);
	bool is_at_rest =
		(observer->target || runs.count) &&
		off_cpu_find(process, observer->target, tid, &position);

	*seen = (struct sighting){ .tid = tid,
				   .is_at_rest = is_at_rest,
				   .regs = position.regs,
				   .stamp = { position.switches, runs },
				   .runs_fd = runs_fd };
	if (task_stat(process, tid, runs, &seen->stat) &&
	    (observer->has_our_ids || task_status(process, tid, &status)))
		seen->own_tid = status.own_tid;
}

void sighting_clear(struct sighting *seen)
{
	if (seen->runs_fd >= 0)
		close(seen->runs_fd);
	seen->runs_fd = -1;
}

bool has_rested(const struct observer *observer, pid_t tid,
		const struct rest_stamp *since, int runs_fd)
{
	struct off_cpu_position now;

	if (observer->target)
		return off_cpu_find(observer->process, observer->target, tid,
				    &now) &&
		       now.switches == since->switches;
	return task_runs_are_still(runs_fd, since->runs);
}
