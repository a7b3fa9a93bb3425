// SPDX-License-Identifier: GPL-2.0
#include "record/aggregator.h"

#include "proc/tasks.h"

/* Past this, a profile's new stacks are counted as one. */
#define MAX_PROFILE_BYTES ((size_t)512 << 20)

/* With more of its samples in old code, a profile counts as approximate. */
#define MAX_OLD_CODE_PERCENT 5

void aggregator_start(struct aggregator *aggregator)
{
	int64_t now_us = g_get_real_time();
	int64_t start_us = aggregator->next_start_us ?: now_us;

	aggregator->next_start_us = 0;
	aggregator->start_ns = start_us * 1000;
	aggregator->epoch_ns = (now_us - g_get_monotonic_time()) * 1000;
	for (struct profile *each = aggregator->profile; each;
	     each = profile_next(each))
		profile_info(each)->start_us = start_us;
}

static void begin_profiles(struct aggregator *aggregator)
{
	const struct record_options *options = aggregator->options;

	aggregator->profile = profile_new();
	aggregator->profile_nr++;
	profile_set_limit(aggregator->profile,
			  MAX_PROFILE_BYTES / options->nr_events);
	if (aggregator->wants_times)
		profile_keep_times(aggregator->profile);
	profile_info(aggregator->profile)->host =
		g_utf8_make_valid(g_get_host_name(), -1);
	for (unsigned int i = 0; i < options->nr_events; i++) {
		const struct event *event = options->events[options->order[i]];
		struct profile *profile =
			profile_of_event(aggregator->profile, event->name);
		struct profile_info *info = profile_info(profile);

		aggregator->profiles[event->kind] = profile;
		info->period = options->periods[event->kind];
		info->period_is_time = event_is_timer(event);
		info->weight_unit = event->weight_unit;
	}
	aggregator_start(aggregator);
}

void aggregator_open(struct aggregator *aggregator,
		     const struct record_options *options,
		     const struct format *format)
{
	const struct output_options *output = &options->output;

	*aggregator = (struct aggregator){
		.options = options,
		.wants_threads = !format->draw || output->threads ||
				 output->group_threads,
		.wants_positions = !format->draw || output->lines ||
				   output->bci,
		.wants_times = format->has_times,
		.wants_pauses = format->has_times || format->for_terminal,
	};
	begin_profiles(aggregator);
}

static void count_probe_losses(struct aggregator *aggregator,
			       struct profile *allocations,
			       const struct jstack_stats *stats)
{
	struct quality *absent = &profile_info(allocations)->absent;
	uint64_t backoff_ns = MAX(stats->backoff_ns, aggregator->backoff_ns);

	absent->disabled_ns += (double)(backoff_ns - aggregator->backoff_ns);
	absent->lacks_probes = stats->failed_probes;
	aggregator->backoff_ns = backoff_ns;
}

struct profile *aggregator_rotate(struct aggregator *aggregator,
				  const struct jstack_stats *stats)
{
	struct profile *finished = aggregator->profile;
	struct profile *allocations = aggregator->profiles[EVENT_ALLOC];
	uint64_t disabled_ns = MAX(stats->disabled_ns, aggregator->disabled_ns);
	struct old_code_share old = aggregator->old_code;

	aggregator->old_code = (struct old_code_share){ 0 };
	begin_profiles(aggregator);
	for (struct profile *each = finished; each; each = profile_next(each)) {
		struct profile_info *info = profile_info(each);

		info->duration_us =
			profile_info(aggregator->profile)->start_us -
			info->start_us;
		info->inlining_is_approximate =
			aggregator->inlining_is_approximate ||
			100 * old.in_old_code >
				MAX_OLD_CODE_PERCENT * old.samples;
		info->absent.disabled_ns =
			(double)(disabled_ns - aggregator->disabled_ns);
		info->absent.unsampled_cpus = stats->unsampled_cpus;
	}
	aggregator->disabled_ns = disabled_ns;
	if (allocations)
		count_probe_losses(aggregator, allocations, stats);
	return finished;
}

bool aggregator_wants_state(const struct aggregator *aggregator,
			    const char *state)
{
	char **states = aggregator->options->states;

	return !states || g_strv_contains((const char *const *)states, state);
}

void aggregator_count(struct aggregator *aggregator, enum event_kind kind,
		      pid_t pid, struct sample sample)
{
	struct profile *profile = aggregator->profiles[kind];

	/* One that was on its way at a rotation counts from the start. */
	sample.time_ns = MAX(sample.time_ns + aggregator->epoch_ns,
			     aggregator->start_ns);
	profile_add(profile, &sample);
	aggregator->samples += (uint64_t)sample.count;
	if (pid != aggregator->first_pid) {
		aggregator->several_pids = aggregator->first_pid;
		aggregator->first_pid = aggregator->first_pid ?: pid;
	}
}

void aggregator_add_pause(struct aggregator *aggregator, struct pause pause)
{
	pause.start_ns += aggregator->epoch_ns;
	profile_add_pause(aggregator->profile, &pause);
}

void aggregator_count_lost(struct aggregator *aggregator, enum event_kind kind,
			   const struct jstack_lost *lost, double share)
{
	struct quality *absent =
		&profile_info(aggregator->profiles[kind])->absent;

	absent->dropped += (double)lost->dropped * share;
	absent->skipped += (double)lost->skipped * share;
}

void aggregator_count_missed(struct aggregator *aggregator,
			     enum event_kind kind, uint64_t ticks)
{
	if (aggregator->profiles[kind])
		profile_info(aggregator->profiles[kind])->absent.missed +=
			(double)ticks;
}

void aggregator_note_virtual_parts(struct aggregator *aggregator,
				   uint32_t parts)
{
	struct quality *absent =
		&profile_info(aggregator->profiles[EVENT_WALL])->absent;

	absent->virtual_parts = MAX(absent->virtual_parts, parts);
}

void aggregator_count_undescribed(struct aggregator *aggregator,
				  enum event_kind kind,
				  const struct jstack_sample *sample)
{
	g_autofree char *comm = comm_to_utf8(sample->comm);
	g_autoptr(process_t) process =
		sample->tid == sample->pid ?
			NULL :
			process_open((pid_t)sample->pid, NULL);
	struct origin origin = { .pid = sample->pid, .process = comm };
	struct profile *profile = aggregator->profiles[kind];
	uint32_t marker = stacks_end_marker(profile, JSTACK_END_STARTING);
	struct sample counted = { (int64_t)sample->time_ns, .count = 1 };

	if (process)
		origin.process = process_name(process);
	if (aggregator->wants_threads) {
		origin.tid = sample->tid;
		origin.thread = comm;
	}
	counted.stack = profile_stack(profile, profile_origin(profile, &origin),
				      &marker, 1);
	aggregator_count(aggregator, kind, (pid_t)sample->pid, counted);
}
