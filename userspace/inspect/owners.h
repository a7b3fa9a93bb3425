/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The owner that a dump has shown for each lock. Threads are read one after
 * another, so a later one may find that a busy lock has another.
 */
#ifndef KJSTACK_INSPECT_OWNERS_H
#define KJSTACK_INSPECT_OWNERS_H

#include <stdbool.h>
#include <stdint.h>

#define CHANGED_HANDS \
	"\t[changed hands during the dump; this lock has another owner above]"

struct owners;

struct owners *owners_new(void);
void owners_free(struct owners *owners);

/* Drafts that @owner has @object. Fails if another has been shown to. */
bool owners_draft(struct owners *owners, uint64_t object, uint64_t owner);
/* The report that the drafts were for is shown, or is thrown away. */
void owners_commit(struct owners *owners);
void owners_discard(struct owners *owners);

#endif
