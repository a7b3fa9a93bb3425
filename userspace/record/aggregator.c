// SPDX-License-Identifier: GPL-2.0
#include "record/aggregator.h"

#include "proc/tasks.h"

/* Past this, a profile's new stacks are counted as one. */
#define MAX_PROFILE_BYTES ((size_t)512 << 20)

static void begin_profile(struct aggregator *aggregator)
{
	const struct record_options *options = aggregator->options;
	struct profile_info *info;

	aggregator->profile = profile_new();
	aggregator->profile_nr++;
	profile_set_limit(aggregator->profile, MAX_PROFILE_BYTES);
	info = profile_info(aggregator->profile);
	info->event = g_strdup(options->event->name);
	info->host = g_utf8_make_valid(g_get_host_name(), -1);
	info->period = options->period;
	info->period_is_time = event_is_timer(options->event);
	info->start_us = g_get_real_time();
}

void aggregator_open(struct aggregator *aggregator,
		     const struct record_options *options, bool stored)
{
	const struct output_options *output = &options->output;

	*aggregator = (struct aggregator){
		.options = options,
		.wants_threads = stored || output->threads ||
				 output->group_threads,
		.wants_positions = stored || output->lines || output->bci,
	};
	begin_profile(aggregator);
}

struct profile *aggregator_rotate(struct aggregator *aggregator,
				  const struct jstack_stats *stats)
{
	struct profile *finished = aggregator->profile;
	struct profile_info *info = profile_info(finished);

	begin_profile(aggregator);
	info->duration_us =
		profile_info(aggregator->profile)->start_us - info->start_us;
	info->inlining_is_approximate = aggregator->inlining_is_approximate;
	if (stats->disabled_ns > aggregator->disabled_ns) {
		info->absent.disabled_ns =
			(double)(stats->disabled_ns - aggregator->disabled_ns);
		aggregator->disabled_ns = stats->disabled_ns;
	}
	info->absent.unsampled_cpus = stats->unsampled_cpus;
	return finished;
}

bool aggregator_wants_state(const struct aggregator *aggregator,
			    const char *state)
{
	char **states = aggregator->options->states;

	return !states || g_strv_contains((const char *const *)states, state);
}

void aggregator_count(struct aggregator *aggregator, pid_t pid, uint32_t stack,
		      uint64_t samples)
{
	profile_count(aggregator->profile, stack, samples);
	aggregator->samples += samples;
	if (pid != aggregator->first_pid) {
		aggregator->several_pids = aggregator->first_pid;
		aggregator->first_pid = aggregator->first_pid ?: pid;
	}
}

void aggregator_count_lost(struct aggregator *aggregator,
			   const struct jstack_lost *lost)
{
	struct quality *absent = &profile_info(aggregator->profile)->absent;

	absent->dropped += (double)lost->dropped;
	absent->skipped += (double)lost->skipped;
}

void aggregator_count_missed(struct aggregator *aggregator, uint64_t ticks)
{
	profile_info(aggregator->profile)->absent.missed += (double)ticks;
}

void aggregator_count_undescribed(struct aggregator *aggregator,
				  const struct jstack_sample *sample)
{
	g_autofree char *comm = comm_to_utf8(sample->comm);
	g_autoptr(process_t) process =
		sample->tid == sample->pid ?
			NULL :
			process_open((pid_t)sample->pid, NULL);
	struct origin origin = { .pid = sample->pid, .process = comm };
	uint32_t marker =
		stacks_end_marker(aggregator->profile, JSTACK_END_STARTING);
	uint32_t stack;

	if (!aggregator_wants_state(aggregator, STATE_RUNNABLE))
		return;
	if (process)
		origin.process = process_name(process);
	if (aggregator->wants_threads) {
		origin.tid = sample->tid;
		origin.thread = comm;
	}
	stack = profile_stack(aggregator->profile,
			      profile_origin(aggregator->profile, &origin),
			      &marker, 1);
	aggregator_count(aggregator, (pid_t)sample->pid, stack, 1);
}
