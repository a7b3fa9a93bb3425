// SPDX-License-Identifier: GPL-2.0
#include "record/drain.h"

#include "record/allocations.h"

/* Enough reads to empty every ring, yet an end if they fill as fast. */
#define MAX_READS 1024

void drain_init(struct drain *drain, struct process_set *processes,
		uint64_t sample_period)
{
	*drain = (struct drain){
		.processes = processes,
		.sample_period = sample_period,
		.sampled_time = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
		.new_pids = g_hash_table_new(NULL, NULL),
	};
}

/* Does @sample complete one of @kind's periods? CPUs in step must not take turns. */
static bool completes_period(struct drain *drain, enum event_kind kind,
			     const struct jstack_sample *sample)
{
	uint64_t period = drain->processes->aggregator->options->periods[kind];
	unsigned int index = sample->cpu * EVENT_KINDS + kind;
	uint64_t *time;

	if (period <= drain->sample_period)
		return period;
	if (index >= drain->sampled_time->len)
		g_array_set_size(drain->sampled_time, index + 1);
	time = &g_array_index(drain->sampled_time, uint64_t, index);
	*time = (*time + drain->sample_period) % period;
	return *time < drain->sample_period;
}

static void take_described(struct drain *drain, struct sampled_process *sampled,
			   const struct jstack_sample *sample)
{
	struct known_thread *thread =
		thread_table_get(sampled->learner.threads, (pid_t)sample->tid,
				 sample->own_tid, sample->comm);
	struct sample counted = { (int64_t)sample->time_ns, .count = 1 };
	struct raw_stack raw = {
		.frames = sample_frames(sample),
		.nr_frames = sample->nr_frames,
		.end = learn_from_sample(&sampled->learner, thread, sample),
		.generation = sample->generation,
	};

	if (is_allocation(sample)) {
		allocations_count(sampled, thread, sample, raw);
		return;
	}
	if (sampled->old_code)
		old_code_count(sampled->old_code, sample,
			       &sampled->aggregator->old_code);
	if (completes_period(drain, EVENT_PERF, sample)) {
		raw.origin = sampled_process_origin(sampled, EVENT_PERF, thread,
						    NULL, sample->time_ns);
		counted.stack =
			sampled_process_stack(sampled, EVENT_PERF, &raw);
		aggregator_count(sampled->aggregator, EVENT_PERF,
				 (pid_t)sample->pid, counted);
	}
	if (drain->processes->ticker)
		ticker_take_sample(drain->processes->ticker, sampled, thread,
				   raw, sample->time_ns);
}

static void take_undescribed(struct drain *drain,
			     const struct jstack_sample *sample)
{
	struct aggregator *aggregator = drain->processes->aggregator;
	void *pid = GUINT_TO_POINTER(sample->pid);

	if (!sample->cookie)
		g_hash_table_add(drain->new_pids, pid);
	if (g_hash_table_contains(drain->processes->refused, pid))
		return;
	if (completes_period(drain, EVENT_PERF, sample))
		aggregator_count_undescribed(aggregator, EVENT_PERF, sample);
	if (completes_period(drain, EVENT_WALL, sample) &&
	    aggregator_wants_state(aggregator, STATE_RUNNABLE))
		aggregator_count_undescribed(aggregator, EVENT_WALL, sample);
}

static void take_lost(struct drain *drain, const struct jstack_lost *lost)
{
	struct aggregator *aggregator = drain->processes->aggregator;
	uint64_t period = aggregator->options->periods[EVENT_PERF];

	if (lost->flags & JSTACK_LOST_PROBES) {
		aggregator_count_lost(aggregator, EVENT_ALLOC, lost, 1);
		return;
	}
	if (period)
		aggregator_count_lost(aggregator, EVENT_PERF, lost,
				      (double)drain->sample_period /
					      (double)period);
	if (aggregator->profiles[EVENT_WALL])
		aggregator_count_lost(aggregator, EVENT_WALL, lost, 1);
}

static void take_sample(struct drain *drain, const struct jstack_sample *sample)
{
	if (!drain->last ||
	    drain->last->learner.target->cookie != sample->cookie)
		drain->last =
			g_hash_table_lookup(drain->processes->by_cookie,
					    GSIZE_TO_POINTER(sample->cookie));
	if (drain->last)
		take_described(drain, drain->last, sample);
	else if (is_allocation(sample))
		aggregator_count_lost(drain->processes->aggregator, EVENT_ALLOC,
				      &(struct jstack_lost){ .dropped = 1 }, 1);
	else
		take_undescribed(drain, sample);
}

static gboolean offer(void *pid, void *unused, void *processes)
{
	process_set_offer(processes, GPOINTER_TO_INT(pid));
	return TRUE;
}

bool drain_once(struct drain *drain)
{
	struct process_set *processes = drain->processes;
	bool more = session_fill(processes->session);
	const struct jstack_record *record;

	while ((record = session_next(processes->session)))
		if (record->type == JSTACK_RECORD_SAMPLE)
			take_sample(drain, (const void *)record);
		else if (record->type == JSTACK_RECORD_LOST)
			take_lost(drain, (const void *)record);
	drain->last = NULL;
	process_set_catch_up(processes);
	g_hash_table_foreach_remove(drain->new_pids, offer, processes);
	return more;
}

int64_t drain_all(struct drain *drain)
{
	int64_t before_us;
	int reads = 0;

	do
		before_us = g_get_real_time();
	while (drain_once(drain) && ++reads < MAX_READS);
	return before_us;
}
