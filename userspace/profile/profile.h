/* SPDX-License-Identifier: GPL-2.0 */
/* Named stacks and how often each was seen: what every output format draws. */
#ifndef KJSTACK_PROFILE_PROFILE_H
#define KJSTACK_PROFILE_PROFILE_H

#include <glib.h>
#include <stdbool.h>

#include "profile/quality.h"
#include "profile/symbol.h"

typedef struct profile profile_t; /* for g_autoptr() */

/* Whose stack it is. 0 or NULL leaves a part out. */
struct origin {
	uint32_t pid;
	uint32_t tid;
	const char *process;
	const char *thread;
	const char *container;
	const char *state; /* of a wall-clock sample */
	const char *main;  /* a JVM's main class or jar */
};

/* What to draw whatever the options, as when there are several processes. */
struct shown_frames {
	bool processes;
	bool threads;
	bool suffixes; /* _[j] and the like */
};

/* The profile frees the strings. */
struct profile_info {
	char *event; /* "cpu", "wall", "cycles" */
	char *host;
	char *command;
	uint64_t period;     /* what one sample stands for; 0: not known */
	bool period_is_time; /* in nanoseconds, rather than events */
	bool inlining_is_approximate; /* some JVM had no DebugNonSafepoints */
	bool foreign; /* not all of it comes from kjstack's own recordings */
	struct shown_frames shown;
	int32_t pid;	  /* of a launched command, or 0 */
	int64_t start_us; /* since the epoch */
	int64_t duration_us;
	/* What its stacks cannot tell: losses, and stacks that a filter took. */
	struct quality absent;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);
struct profile_info *profile_info(struct profile *profile);

/*
 * Once the profile holds about @bytes, what it has seen is still counted as
 * before, but any new stack is counted as this one frame.
 */
#define PROFILE_OVERFLOW "[overflow]"
void profile_set_limit(struct profile *profile, size_t bytes);
size_t profile_bytes(const struct profile *profile);
bool profile_is_full(const struct profile *profile);

/*
 * These copy what they are given, and return one id for equal things. Ids of
 * each sort count up from 0.
 */
uint32_t profile_symbol(struct profile *profile, const struct symbol *symbol);
uint32_t profile_origin(struct profile *profile, const struct origin *origin);
/* @symbols are ids, innermost first; a [broken:...] marker comes last. */
uint32_t profile_stack(struct profile *profile, uint32_t origin,
		       const uint32_t *symbols, size_t depth);

/* A file's counts may be scaled, and so need not be whole. */
void profile_count(struct profile *profile, uint32_t stack, double samples);

uint32_t profile_n_symbols(const struct profile *profile);
uint32_t profile_n_origins(const struct profile *profile);
uint32_t profile_n_stacks(const struct profile *profile);

/* What these return lives as long as the profile. */
const struct symbol *profile_symbol_at(const struct profile *profile,
				       uint32_t id);
const struct origin *profile_origin_at(const struct profile *profile,
				       uint32_t id);

double profile_samples_of(const struct profile *profile, uint32_t stack);
uint32_t profile_origin_of(const struct profile *profile, uint32_t stack);
/* Fills @symbols (uint32_t) as profile_stack() got them; returns its data. */
uint32_t *profile_symbols_of(const struct profile *profile, uint32_t id,
			     GArray *symbols);

bool profile_same_frames(const struct profile *profile, uint32_t a, uint32_t b);
/* Orders by symbol ids from the root on, callers first, and then by origin. */
int profile_compare_stacks(const struct profile *profile, uint32_t left,
			   uint32_t right);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(profile_t, profile_free)

#endif
