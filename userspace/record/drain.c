// SPDX-License-Identifier: GPL-2.0
#include "record/drain.h"

/* Enough reads to empty every ring, yet an end if they fill as fast. */
#define MAX_READS 1024

static void take_described(struct drain *drain, struct sampled_process *sampled,
			   const struct jstack_sample *sample)
{
	struct ticker *ticker = drain->processes->ticker;
	struct known_thread *thread = thread_table_get(
		sampled->learner.threads, sample->own_tid, sample->comm);
	struct raw_stack raw = {
		.frames = sample_frames(sample),
		.nr_frames = sample->nr_frames,
		.end = learn_from_sample(&sampled->learner, thread, sample),
		.generation = sample->generation,
	};

	if (ticker && !ticker_claim(ticker, sampled, sample))
		return;
	raw.origin = sampled_process_origin(sampled, thread, (pid_t)sample->tid,
					    ticker ? STATE_RUNNABLE : NULL,
					    sample->time_ns);
	aggregator_count(sampled->aggregator, (pid_t)sample->pid,
			 sampled_process_stack(sampled, &raw), 1);
}

static void take_undescribed(struct drain *drain,
			     const struct jstack_sample *sample)
{
	struct process_set *processes = drain->processes;
	uint64_t period = processes->aggregator->options->period;
	void *pid = GUINT_TO_POINTER(sample->pid);

	if (!sample->cookie)
		g_hash_table_add(drain->new_pids, pid);
	if (g_hash_table_contains(processes->refused, pid))
		return;
	/* Wall clock samples several times a tick, but counts whole ticks. */
	drain->undescribed_time += drain->sample_period;
	if (drain->undescribed_time < period)
		return;
	drain->undescribed_time -= period;
	aggregator_count_undescribed(processes->aggregator, sample);
}

static void take_sample(struct drain *drain, const struct jstack_sample *sample)
{
	struct sampled_process *sampled = g_hash_table_lookup(
		drain->processes->by_cookie, GSIZE_TO_POINTER(sample->cookie));

	if (sampled)
		take_described(drain, sampled, sample);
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
			aggregator_count_lost(processes->aggregator,
					      (const void *)record);
	process_set_catch_up(processes);
	g_hash_table_foreach_remove(drain->new_pids, offer, processes);
	return more;
}

void drain_all(struct drain *drain)
{
	for (int i = 0; i < MAX_READS && drain_once(drain); i++)
		;
}
