/* SPDX-License-Identifier: GPL-2.0 */
/* Where samples are counted: the open profile, with what it missed. */
#ifndef KJSTACK_RECORD_AGGREGATOR_H
#define KJSTACK_RECORD_AGGREGATOR_H

#include "record/options.h"
#include "target/stacks.h"

struct aggregator {
	const struct record_options *options;
	struct profile *profile;
	uint32_t profile_nr; /* rises with each profile; its ids mean nothing in the next */
	bool wants_threads;
	bool wants_positions;

	uint64_t samples;     /* of the whole run */
	uint64_t disabled_ns; /* the module's count when this profile began */
	pid_t first_pid;
	bool several_pids;
	bool inlining_is_approximate;
};

void aggregator_open(struct aggregator *aggregator,
		     const struct record_options *options, bool stored);
/* Returns the finished profile, and begins another. @stats are the session's. */
struct profile *aggregator_rotate(struct aggregator *aggregator,
				  const struct jstack_stats *stats);

#define STATE_RUNNABLE "RUNNABLE"
bool aggregator_wants_state(const struct aggregator *aggregator,
			    const char *state);

void aggregator_count(struct aggregator *aggregator, pid_t pid, uint32_t stack,
		      uint64_t samples);
void aggregator_count_lost(struct aggregator *aggregator,
			   const struct jstack_lost *lost);
/* Wall clock: ticks of one thread at which it was not seen. */
void aggregator_count_missed(struct aggregator *aggregator, uint64_t ticks);
/* For a sample of a process that is not described. */
void aggregator_count_undescribed(struct aggregator *aggregator,
				  const struct jstack_sample *sample);

#endif
