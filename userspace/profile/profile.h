/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Named stacks, and how often and when each was seen: what every output format
 * draws. A profile is of one event; a recording of several is a chain of them.
 */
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

/* A frame in the tree of all stacks. Its id is above its caller's. */
struct __attribute__((may_alias)) call {
	uint32_t caller;
	uint32_t symbol;
};

#define PROFILE_ROOT 0 /* the caller of outermost frames; it has no symbol */
#define PROFILE_NO_CALL UINT32_MAX /* any new one, in a profile that is full */

enum weight_unit {
	WEIGHT_NONE, /* every sample stands for one period */
	WEIGHT_BYTES,
	WEIGHT_NS,
};

/*
 * A thread at rest may be sampled once for several ticks of the wall clock. The
 * time is then that of the first, and the others follow a period apart.
 */
struct sample {
	int64_t time_ns; /* since the epoch */
	uint32_t stack;
	double count;
	uint64_t weight; /* of all @count, if the profile has a weight_unit */
};

/* A stop of the world. */
struct pause {
	int64_t start_ns;
	uint64_t length_ns;
	uint64_t to_safepoint_ns; /* the first part of that; 0: not known */
	const char *cause;	  /* or NULL */
	uint32_t pid;
	uint32_t count; /* over 1: short ones, whose lengths are summed */
};

/* The profile frees the strings. */
struct profile_info {
	char *event; /* "cpu", "wall", "cycles" */
	char *host;
	char *command;
	uint64_t period;     /* what one sample stands for; 0: not known */
	bool period_is_time; /* in nanoseconds, rather than events */
	enum weight_unit weight_unit;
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
/* Frees the rest of its chain too. */
void profile_free(struct profile *profile);
struct profile_info *profile_info(struct profile *profile);

/*
 * The profile of @event in the chain of @first. If there is none, it is @first
 * while that has no event; else a new one, with the limit, host, command, span
 * and keeping of times of @first.
 */
struct profile *profile_of_event(struct profile *first, const char *event);
struct profile *profile_next(const struct profile *profile);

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
/* Throughout the chain, cuts to @prefix each name of thread @tid that begins so. */
void profile_shorten_thread(struct profile *first, uint32_t tid,
			    const char *prefix);
/* @symbols are ids, innermost first; a [broken:...] marker comes last. */
uint32_t profile_stack(struct profile *profile, uint32_t origin,
		       const uint32_t *symbols, size_t depth);
/* The same in steps: the call that @symbols lead to from @caller, and its stack. */
uint32_t profile_call(struct profile *profile, uint32_t caller,
		      const uint32_t *symbols, size_t depth);
uint32_t profile_stack_at(struct profile *profile, uint32_t origin,
			  uint32_t call);

/*
 * A profile has the time of every sample or of none. It gives them up at the
 * first sample without one, or when they alone take as much as its limit.
 */
void profile_keep_times(struct profile *profile);
bool profile_has_times(const struct profile *profile);
/* In any order. A time is positive, or 0 for none. A file's counts need not be whole. */
void profile_add(struct profile *profile, const struct sample *sample);
/* The same, with neither time nor weight. */
void profile_count(struct profile *profile, uint32_t stack, double samples);
/* Pauses belong to the first profile of a chain. */
void profile_add_pause(struct profile *first, const struct pause *pause);
/* Lets go of the times and pauses so far, once they are written. Counts stay. */
void profile_clear_times(struct profile *profile);

size_t profile_n_samples(const struct profile *profile); /* with times */
struct sample profile_sample_at(const struct profile *profile, size_t index);
size_t profile_n_pauses(const struct profile *profile);
/* It lives until the next pause is added. */
const struct pause *profile_pause_at(const struct profile *profile,
				     size_t index);

uint32_t profile_n_symbols(const struct profile *profile);
uint32_t profile_n_origins(const struct profile *profile);
uint32_t profile_n_stacks(const struct profile *profile);
uint32_t profile_n_calls(const struct profile *profile);
/* By id. The array moves when a call is added. */
const struct call *profile_calls(const struct profile *profile);

/* What these return lives as long as the profile. */
const struct symbol *profile_symbol_at(const struct profile *profile,
				       uint32_t id);
const struct origin *profile_origin_at(const struct profile *profile,
				       uint32_t id);

double profile_samples_of(const struct profile *profile, uint32_t stack);
/* The sum of its weights, or else of its periods; its count if neither is known. */
double profile_total_of(const struct profile *profile, uint32_t stack);
/* All of its samples as one, with no time. */
struct sample profile_sum_of(const struct profile *profile, uint32_t stack);
uint32_t profile_origin_of(const struct profile *profile, uint32_t stack);
uint32_t profile_call_of(const struct profile *profile, uint32_t stack);
/* Fills @symbols (uint32_t) as profile_stack() got them; returns its data. */
uint32_t *profile_symbols_of(const struct profile *profile, uint32_t id,
			     GArray *symbols);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(profile_t, profile_free)

#endif
