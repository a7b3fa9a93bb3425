/* SPDX-License-Identifier: GPL-2.0 */
/* One process in a recording: keeps its description true, and counts its stacks. */
#ifndef KJSTACK_RECORD_SUBJECT_H
#define KJSTACK_RECORD_SUBJECT_H

#include "record/roster.h"

struct subject {
	struct ledger *ledger;
	struct description *description;
	struct target *target;
	struct roster *roster;
	struct namer *namer;
	struct stacks *stacks;
	struct wall *wall;  /* or NULL */
	uint32_t edition;   /* of the ledger, and */
	uint32_t evictions; /* of the description, that @stacks agrees with */
	uint32_t sample_generation; /* of the stack being named */
	int64_t next_look_us;
	int64_t next_search_us;
	int64_t next_follow_us;
	int64_t lull_start_us; /* when new code was last seen */
	bool has_code_to_follow;
	bool read_flags;
	GError *error; /* once set, the subject is of no more use */
};

struct subject *subject_open(struct session *session, struct ledger *ledger,
			     pid_t pid, GError **error);
void subject_close(struct subject *subject);
pid_t subject_pid(const struct subject *subject);

/* Names a stack in the open profile, and learns of the new code in it. */
struct named_stack subject_name_stack(struct subject *subject,
				      const struct raw_stack *raw);
void subject_take_sample(struct subject *subject,
			 const struct jstack_sample *sample);

/* Rereads the process's mappings, unless that was done a moment ago. */
void subject_look_for_libraries(struct subject *subject);
/* Tells the module what has been learnt. */
void subject_catch_up(struct subject *subject);

#endif
