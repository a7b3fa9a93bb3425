/* SPDX-License-Identifier: GPL-2.0 */
/* One process in a recording: keeps its description true, and counts its stacks. */
#ifndef KJSTACK_RECORD_SAMPLED_PROCESS_H
#define KJSTACK_RECORD_SAMPLED_PROCESS_H

#include "record/thread_table.h"

struct sampled_process {
	struct aggregator *aggregator;
	struct description *description;
	struct target *target;
	struct thread_table *threads;
	struct namer *namer;
	struct stacks *stacks;
	struct wall *wall;   /* or NULL */
	uint32_t profile_nr; /* of the aggregator, and */
	uint32_t evictions;  /* of the description, that @stacks agrees with */
	uint32_t sample_generation; /* of the stack being named */
	int64_t next_look_us;
	int64_t next_search_us;
	int64_t next_follow_us;
	int64_t lull_start_us; /* when new code was last seen */
	bool has_code_to_follow;
	bool read_flags;
	GError *error; /* once set, the sampled is of no more use */
};

struct sampled_process *sampled_process_open(struct session *session,
					     struct aggregator *aggregator,
					     pid_t pid, GError **error);
void sampled_process_close(struct sampled_process *sampled);
pid_t sampled_process_pid(const struct sampled_process *sampled);

/* Names a stack in the open profile, and learns of the new code in it. */
struct named_stack sampled_process_name_stack(struct sampled_process *sampled,
					      const struct raw_stack *raw);
void sampled_process_take_sample(struct sampled_process *sampled,
				 const struct jstack_sample *sample);

/* Rereads the process's mappings, unless that was done a moment ago. */
void sampled_process_look_for_libraries(struct sampled_process *sampled);
/* Tells the module what has been learnt. */
void sampled_process_catch_up(struct sampled_process *sampled);

#endif
