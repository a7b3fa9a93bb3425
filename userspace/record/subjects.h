/* SPDX-License-Identifier: GPL-2.0 */
/* The processes in a recording, as they come, exec and go. */
#ifndef KJSTACK_RECORD_SUBJECTS_H
#define KJSTACK_RECORD_SUBJECTS_H

#include "record/subject.h"

struct subjects;

/* Borrows both. From here on the reader has the priority that it needs. */
struct subjects *subjects_new(struct session *session, struct ledger *ledger);

bool subjects_add(struct subjects *subjects, pid_t pid, GError **error);
/* Adds @pid if it is new or has exec'd. A failure is told once, and survived. */
void subjects_offer(struct subjects *subjects, pid_t pid);
unsigned int subjects_count(const struct subjects *subjects);
/* "Main (pid 7), nginx (pid 9)", to be freed. */
char *subjects_describe(const struct subjects *subjects);
/* Polls readable when one has exited. */
int subjects_exit_fd(const struct subjects *subjects);
/* When they should next be drained, even if the module has no news. */
int64_t subjects_due_us(const struct subjects *subjects);

/* Counts the samples that have come, and learns. Returns whether more wait. */
bool subjects_drain(struct subjects *subjects);
/* Follows execs, and lets go of those that have exited. */
void subjects_prune(struct subjects *subjects);
/* Finds descendants that give no CPU sample, since they only wait. */
void subjects_adopt_children(struct subjects *subjects);
/* NULL unless the event is the wall clock. */
struct ticker *subjects_ticker(const struct subjects *subjects);

/* Has a process been given up? The reason has been told. */
bool subjects_have_refused(const struct subjects *subjects);

#endif
