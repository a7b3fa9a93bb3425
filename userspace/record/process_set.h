/* SPDX-License-Identifier: GPL-2.0 */
/* The processes in a recording, as they come, exec and go. */
#ifndef KJSTACK_RECORD_PROCESS_SET_H
#define KJSTACK_RECORD_PROCESS_SET_H

#include "record/sampled_process.h"

struct process_set;

/* Borrows both. From here on the reader has the priority that it needs. */
struct process_set *process_set_new(struct session *session,
				    struct aggregator *aggregator);

bool process_set_add(struct process_set *set, pid_t pid, GError **error);
/* Adds @pid if it is new or has exec'd. A failure is told once, and survived. */
void process_set_offer(struct process_set *set, pid_t pid);
unsigned int process_set_count(const struct process_set *set);
/* "Main (pid 7), nginx (pid 9)", to be freed. */
char *process_set_describe(const struct process_set *set);
/* Polls readable when one has exited. */
int process_set_exit_fd(const struct process_set *set);
/* When they should next be drained, even if the module has no news. */
int64_t process_set_due_us(const struct process_set *set);

/* Counts the samples that have come, and learns. Returns whether more wait. */
bool process_set_drain(struct process_set *set);
/* Follows execs, and lets go of those that have exited. */
void process_set_prune(struct process_set *set);
/* Finds descendants that give no CPU sample, since they only wait. */
void process_set_adopt_children(struct process_set *set);
/* NULL unless the event is the wall clock. */
struct ticker *process_set_ticker(const struct process_set *set);

/* Has a process been given up? The reason has been told. */
bool process_set_have_refused(const struct process_set *set);

#endif
