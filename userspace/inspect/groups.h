/* SPDX-License-Identifier: GPL-2.0 */
/* Gathers the threads of a dump whose states, stacks and locks read the same. */
#ifndef KJSTACK_INSPECT_GROUPS_H
#define KJSTACK_INSPECT_GROUPS_H

#include <stdio.h>

struct groups;

struct groups *groups_new(void);
void groups_free(struct groups *groups);

/* Takes a copy of one thread's @entry; or prints it now, if too much is kept. */
void groups_add(struct groups *groups, const char *entry, FILE *to);
/* The largest first. */
void groups_print(struct groups *groups, FILE *to);

#endif
