/* SPDX-License-Identifier: GPL-2.0 */
/* Where samples are counted: the open profile, and totals for the whole run. */
#ifndef KJSTACK_RECORD_LEDGER_H
#define KJSTACK_RECORD_LEDGER_H

#include "aggregate/stacks.h"
#include "record/options.h"

struct ledger {
	const struct record_options *options;
	struct profile *profile;
	uint32_t edition; /* rises with each profile; its ids mean nothing in the next */
	bool wants_threads;
	bool wants_positions;

	uint64_t samples;
	uint64_t ends[JSTACK_END_MAX];
	uint64_t unnamed; /* samples with a Java frame that has no name */
	uint64_t dropped;
	uint64_t skipped;
	uint64_t missed; /* wall clock: ticks of a thread that nobody saw */
	pid_t first_pid;
	bool several_pids;
	bool inlining_is_approximate;
};

void ledger_open(struct ledger *ledger, const struct record_options *options,
		 enum output_format format);
/* Returns the finished profile, and begins another. */
struct profile *ledger_turn(struct ledger *ledger);

#define STATE_RUNNABLE "RUNNABLE"
bool ledger_wants_state(const struct ledger *ledger, const char *state);

void ledger_count(struct ledger *ledger, pid_t pid, struct named_stack stack,
		  uint32_t end, uint64_t samples);
void ledger_count_lost(struct ledger *ledger, const struct jstack_lost *lost);
void ledger_count_missed(struct ledger *ledger, uint64_t ticks);
/* For a sample of a process that is not described. */
void ledger_count_stranger(struct ledger *ledger,
			   const struct jstack_sample *sample);

#endif
