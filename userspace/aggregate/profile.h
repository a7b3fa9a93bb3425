/* SPDX-License-Identifier: GPL-2.0 */
/* Named stacks and how often each was seen: what every output format draws. */
#ifndef KJSTACK_AGGREGATE_PROFILE_H
#define KJSTACK_AGGREGATE_PROFILE_H

#include <glib.h>
#include <stdbool.h>

#include "aggregate/symbol.h"

struct profile;

/* Whose stack it is. 0 or NULL leaves a part out. */
struct origin {
	uint32_t pid;
	uint32_t tid;
	const char *process;
	const char *thread;
	const char *container;
	const char *state; /* of a wall-clock sample */
};

/* The profile frees the strings. */
struct profile_info {
	char *event; /* "cpu", "wall", "cycles" */
	char *host;
	char *command;
	uint64_t period; /* what one sample stands for; 0: not known */
	bool period_is_time; /* in nanoseconds, rather than events */
	bool inlining_is_approximate; /* some JVM had no DebugNonSafepoints */
	int64_t start_us; /* since the epoch */
	int64_t duration_us;
	uint64_t dropped;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);
struct profile_info *profile_info(struct profile *profile);

/* These copy what they are given, and return one id for equal things. */
uint32_t profile_symbol(struct profile *profile, const struct symbol *symbol);
uint32_t profile_origin(struct profile *profile, const struct origin *origin);
/* @symbols are ids, innermost first; a [broken:...] marker comes last. */
uint32_t profile_stack(struct profile *profile, uint32_t origin, const uint32_t *symbols,
		       size_t depth);

void profile_count(struct profile *profile, uint32_t stack, uint64_t samples);

#endif
