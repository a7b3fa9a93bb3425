/* SPDX-License-Identifier: GPL-2.0 */
/* Where samples are counted: an open profile for each event, with what it missed. */
#ifndef KJSTACK_RECORD_AGGREGATOR_H
#define KJSTACK_RECORD_AGGREGATOR_H

#include "formats/format.h"
#include "record/old_code.h"
#include "record/options.h"
#include "target/stacks.h"

struct aggregator {
	const struct record_options *options;
	struct profile *profile; /* the first of their chain */
	struct profile *profiles[EVENT_KINDS];
	int64_t start_ns;      /* of the open profile, in real time */
	int64_t next_start_us; /* of the next; 0: when it is begun */
	int64_t epoch_ns;      /* real time less CLOCK_MONOTONIC */
	uint32_t profile_nr; /* rises with each profile; its ids mean nothing in the next */
	bool wants_threads;
	bool wants_positions;
	bool wants_times;
	bool wants_pauses;

	uint64_t samples;     /* of the whole run */
	uint64_t disabled_ns; /* the module's count when this profile began */
	uint64_t backoff_ns;  /* likewise */
	pid_t first_pid;
	bool several_pids;
	bool inlining_is_approximate;	/* in all the code of some JVM */
	struct old_code_share old_code; /* of the open profiles */
};

/* It keeps as much as @format can show. */
void aggregator_open(struct aggregator *aggregator,
		     const struct record_options *options,
		     const struct format *format);
/* The open profiles begin now, or at next_start_us. */
void aggregator_start(struct aggregator *aggregator);
/* Returns the finished profile, and begins another. @stats are the session's. */
struct profile *aggregator_rotate(struct aggregator *aggregator,
				  const struct jstack_stats *stats);

#define STATE_RUNNABLE "RUNNABLE"
bool aggregator_wants_state(const struct aggregator *aggregator,
			    const char *state);

/* @sample's time is CLOCK_MONOTONIC. */
void aggregator_count(struct aggregator *aggregator, enum event_kind kind,
		      pid_t pid, struct sample sample);
/* @pause's time is too. */
void aggregator_add_pause(struct aggregator *aggregator, struct pause pause);
/* One of the module's samples is @share of one of this event's. */
void aggregator_count_lost(struct aggregator *aggregator, enum event_kind kind,
			   const struct jstack_lost *lost, double share);
/* Wall clock: ticks of one thread at which it was not seen. */
void aggregator_count_missed(struct aggregator *aggregator,
			     enum event_kind kind, uint64_t ticks);
/* A tick walked one in @parts of a JVM's virtual threads. */
void aggregator_note_virtual_parts(struct aggregator *aggregator,
				   uint32_t parts);
/* For a sample of a process that is not described. */
void aggregator_count_undescribed(struct aggregator *aggregator,
				  enum event_kind kind,
				  const struct jstack_sample *sample);

#endif
