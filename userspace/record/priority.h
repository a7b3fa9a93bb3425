/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lets the reader run on time on a host with no idle CPU. Its main thread has a
 * raised priority for at most half of the time, and its usual one otherwise.
 * No thread or process that it starts has the raised one.
 */
#ifndef KJSTACK_RECORD_PRIORITY_H
#define KJSTACK_RECORD_PRIORITY_H

#include <stdbool.h>

/*
 * Call it from the main thread. It does as much as it is allowed to, and nothing
 * if the priority is a raised one already. Only a @real_time thread comes before
 * those of other cgroups and autogroups.
 */
void priority_raise(bool real_time);

/* Between these the priority is the usual one: for posix_spawn(), not fork(). */
void priority_suspend(void);
void priority_resume(void);

/* Says so, once, if the reader has waited for a CPU far longer than it has run. */
void priority_report_starvation(void);

#endif
