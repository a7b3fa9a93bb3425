/* SPDX-License-Identifier: GPL-2.0 */
/* The processes in a recording, as they come, exec and go. */
#ifndef KJSTACK_RECORD_PROCESS_SET_H
#define KJSTACK_RECORD_PROCESS_SET_H

#include "record/ticker.h"

struct process_set {
	struct session *session;
	struct aggregator *aggregator;
	struct ticker *ticker; /* or NULL */
	GPtrArray *all;	       /* struct sampled_process */
	GHashTable *by_cookie;
	GHashTable *refused; /* struct process that cannot be profiled, by pid */
	bool has_refused; /* one was given up, and the reason has been told */
	int exit_fd;	  /* polls readable when one has exited */
	int64_t next_adoption_us;
};

void process_set_init(struct process_set *set, struct session *session,
		      struct aggregator *aggregator);

struct sampled_process *process_set_add(struct process_set *set, pid_t pid,
					bool is_young, GError **error);
/* Adds @pid if it is new or has exec'd. A failure is told once, and survived. */
void process_set_offer(struct process_set *set, pid_t pid);
/* The same for each pid_t in @pids, which it frees. */
void process_set_offer_all(struct process_set *set, GArray *pids);
/* Finds descendants that give no CPU sample, since they only wait. */
void process_set_adopt_children(struct process_set *set);

/* Catches up with each, and tells when that is next needed if no sample comes. */
void process_set_catch_up(struct process_set *set);
int64_t process_set_due_us(const struct process_set *set);
void process_set_read_pauses(struct process_set *set);

/* Returns whether any has exited, exec'd or failed. Read its last samples next. */
bool process_set_mark_ended(struct process_set *set);
/* Lets go of those, and follows their execs. */
void process_set_prune(struct process_set *set);

#endif
