/* SPDX-License-Identifier: GPL-2.0 */
/* One process in a recording: names its stacks in the open profile. */
#ifndef KJSTACK_RECORD_SAMPLED_PROCESS_H
#define KJSTACK_RECORD_SAMPLED_PROCESS_H

#include "record/aggregator.h"
#include "target/learner.h"

struct sampled_process {
	struct learner learner;
	struct process *process; /* the description's */
	struct aggregator *aggregator;
	struct namer *namer;
	struct stacks *stacks[EVENT_KINDS]; /* of the events being recorded */
	uint32_t profile_nr;		    /* of the aggregator, and */
	uint32_t evictions; /* of the description, that @stacks agrees with */
	uint32_t origin_serial; /* rises when its threads' origins are out of date */
	struct old_code *old_code; /* if its inlining was made exact as it ran */
	struct pause_watch *pauses; /* or NULL */
	char *container;
	char *main; /* or NULL */
	bool read_main;
	bool read_flags;
	bool lacks_pause_lengths;
	bool tried_probes; /* see allocations.h */
	bool has_probes;
	bool is_refused; /* the learner's error has been told */
	bool has_ended;
};

struct sampled_process *sampled_process_open(struct session *session,
					     struct aggregator *aggregator,
					     pid_t pid, bool is_young,
					     GError **error);
void sampled_process_close(struct sampled_process *sampled);
/* As learner_catch_up(); and reads what a profile says of the JVM. */
void sampled_process_catch_up(struct sampled_process *sampled);
/* When that is next needed, if no sample comes. */
int64_t sampled_process_due_us(const struct sampled_process *sampled,
			       int64_t now);
/* Adds its pauses so far, as before a profile is closed. */
void sampled_process_read_pauses(struct sampled_process *sampled);

/* These give ids in @kind's open profile. @thread and @state may be NULL. */
uint32_t sampled_process_origin(struct sampled_process *sampled,
				enum event_kind kind,
				struct known_thread *thread, const char *state,
				uint64_t time_ns);
uint32_t sampled_process_stack(struct sampled_process *sampled,
			       enum event_kind kind, struct raw_stack *raw);
/* For a raw_stack's class. @name is as "long[]" or "com/shop/Order". */
uint32_t sampled_process_class(struct sampled_process *sampled,
			       enum event_kind kind, const char *name);

/* @sample's time is monotonic. */
void sampled_process_count(struct sampled_process *sampled,
			   enum event_kind kind, struct sample sample);

#endif
