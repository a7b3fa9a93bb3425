// SPDX-License-Identifier: GPL-2.0
#include "record/ledger.h"

#include <string.h>

/* Past this, a profile's new stacks are counted as one. */
#define MAX_PROFILE_BYTES ((size_t)512 << 20)

static void begin_profile(struct ledger *ledger)
{
	const struct record_options *options = ledger->options;
	struct profile_info *info;

	ledger->profile = profile_new();
	ledger->edition++;
	profile_set_limit(ledger->profile, MAX_PROFILE_BYTES);
	info = profile_info(ledger->profile);
	info->event = g_strdup(options->event->name);
	info->host = g_utf8_make_valid(g_get_host_name(), -1);
	info->period = options->period;
	info->period_is_time = event_is_timer(options->event);
	info->start_us = g_get_real_time();
}

void ledger_open(struct ledger *ledger, const struct record_options *options,
		 bool stored)
{
	const struct output_options *output = &options->output;

	*ledger = (struct ledger){
		.options = options,
		.wants_threads = stored || output->threads ||
				 output->group_threads,
		.wants_positions = stored || output->lines || output->bci,
	};
	begin_profile(ledger);
}

struct profile *ledger_turn(struct ledger *ledger,
			    const struct jstack_stats *stats)
{
	struct profile *finished = ledger->profile;
	struct profile_info *info = profile_info(finished);

	begin_profile(ledger);
	info->duration_us =
		profile_info(ledger->profile)->start_us - info->start_us;
	info->inlining_is_approximate = ledger->inlining_is_approximate;
	if (stats->disabled_ns > ledger->disabled_ns) {
		info->absent.disabled_ns =
			(double)(stats->disabled_ns - ledger->disabled_ns);
		ledger->disabled_ns = stats->disabled_ns;
	}
	info->absent.unsampled_cpus = stats->unsampled_cpus;
	return finished;
}

bool ledger_wants_state(const struct ledger *ledger, const char *state)
{
	char **states = ledger->options->states;

	return !states || g_strv_contains((const char *const *)states, state);
}

void ledger_count(struct ledger *ledger, pid_t pid, struct named_stack stack,
		  uint32_t end, uint64_t samples)
{
	profile_count(ledger->profile, stack.id, samples);
	ledger->samples += samples;
	if (pid != ledger->first_pid) {
		ledger->several_pids = ledger->first_pid;
		ledger->first_pid = ledger->first_pid ?: pid;
	}
}

void ledger_count_lost(struct ledger *ledger, const struct jstack_lost *lost)
{
	struct quality *absent = &profile_info(ledger->profile)->absent;

	absent->dropped += (double)lost->dropped;
	absent->skipped += (double)lost->skipped;
}

void ledger_count_missed(struct ledger *ledger, uint64_t ticks)
{
	profile_info(ledger->profile)->absent.missed += (double)ticks;
}

void ledger_count_stranger(struct ledger *ledger,
			   const struct jstack_sample *sample)
{
	g_autofree char *comm = g_utf8_make_valid(
		sample->comm,
		(gssize)strnlen(sample->comm, sizeof(sample->comm)));
	g_autoptr(process_t) process =
		sample->tid == sample->pid ?
			NULL :
			process_open((pid_t)sample->pid, NULL);
	struct origin origin = { .pid = sample->pid, .process = comm };
	uint32_t marker =
		stacks_end_marker(ledger->profile, JSTACK_END_STARTING);
	struct named_stack stack = { .naming = NAMED };

	if (!ledger_wants_state(ledger, STATE_RUNNABLE))
		return;
	if (process)
		origin.process = process_name(process);
	if (ledger->wants_threads) {
		origin.tid = sample->tid;
		origin.thread = comm;
	}
	stack.id = profile_stack(ledger->profile,
				 profile_origin(ledger->profile, &origin),
				 &marker, 1);
	ledger_count(ledger, (pid_t)sample->pid, stack, JSTACK_END_STARTING, 1);
}
