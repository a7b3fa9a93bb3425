// SPDX-License-Identifier: GPL-2.0
#include "target/sampling.h"

#include <linux/perf_event.h>

#define READ_EVERY_US 10000

static bool deliver(struct session *session, sample_taker *take, void *data)
{
	const struct jstack_record *record;
	bool more;

	do {
		more = session_fill(session);
		while ((record = session_next(session)))
			if (record->type == JSTACK_RECORD_SAMPLE &&
			    !take(data, (const struct jstack_sample *)record))
				return false;
	} while (more);
	return true;
}

bool sampling_run(struct target *target, uint64_t period_ns,
		  int64_t duration_us, sample_taker *take, void *data,
		  GError **error)
{
	struct description *description = target->description;
	struct jstack_config config = {
		.flags = JSTACK_START_KERNEL_FRAMES | JSTACK_START_LAZY_WAKEUP,
		.event_type = PERF_TYPE_SOFTWARE,
		.event_config = PERF_COUNT_SW_CPU_CLOCK,
		.period = period_ns,
		.max_depth = JSTACK_MAX_DEPTH,
	};
	g_autoptr(GArray) threads = description_java_threads(description);
	int64_t deadline;

	session_set_threads(target->session, target->cookie, threads);
	if (!target_sync(target, error) ||
	    !session_start(target->session, &config, error))
		return false;

	deadline = g_get_monotonic_time() + duration_us;
	do
		g_usleep(READ_EVERY_US);
	while (deliver(target->session, take, data) &&
	       g_get_monotonic_time() < deadline &&
	       process_is_current(description->process));
	session_stop(target->session);
	return true;
}
