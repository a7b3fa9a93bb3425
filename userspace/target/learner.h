/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The way back from samples to the module: finds new code, new threads and absent
 * pages, and uploads what later walks need. It comes before naming.
 */
#ifndef KJSTACK_TARGET_LEARNER_H
#define KJSTACK_TARGET_LEARNER_H

#include "target/thread_table.h"

enum learner_flags {
	LEARN_STUB_RULES = 1 << 0,
	LEARN_YOUNG = 1 << 1, /* the process may have just started */
	LEARN_EXACT_INLINING =
		1 << 2, /* write to its JVM's flag, as early as can be */
};

struct learner {
	struct description *description;
	struct target *target;
	struct thread_table *threads;
	GError *error; /* once set, the process is of no more use */

	int64_t opened_us;
	int64_t young_until_us;	 /* it is still loading its libraries */
	int64_t next_refresh_us; /* while it is young */
	int64_t next_search_us;	 /* for a pc in no known mapping */
	int64_t next_follow_us;
	int64_t last_code_us; /* when new generated code was last seen */
	bool has_code_to_follow;
	bool has_flag_to_set;
};

/* Describes @pid, and makes it a target.  */
bool learner_open(struct learner *learner, struct session *session, pid_t pid,
		  enum learner_flags flags, GError **error);
void learner_close(struct learner *learner);

/* For every sample. Gives its enum jstack_end, as that is now understood. */
uint32_t learn_from_sample(struct learner *learner,
			   const struct known_thread *thread,
			   const struct jstack_sample *sample);
/* For the struct jstack_frame of one stack that are about to be first named. */
void learn_from_frames(struct learner *learner, const GArray *frames);

/* Looks for what no sample has shown yet, and uploads all that has been learnt. */
void learner_catch_up(struct learner *learner);
/* When that is next needed, if no sample comes. */
int64_t learner_due_us(const struct learner *learner, int64_t now);

#endif
