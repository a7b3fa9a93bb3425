/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How far a profile can be trusted. What its stacks show is always counted from
 * their marker frames, so a recording and its file cannot disagree.
 */
#ifndef KJSTACK_PROFILE_QUALITY_H
#define KJSTACK_PROFILE_QUALITY_H

#include <stdbool.h>
#include <stdint.h>

#include "profile/flaws.h"

struct profile;

/* Samples are doubles, as in a profile: a merge may scale them. */
struct quality {
	double samples;
	double flawed[FLAWS]; /* of those; the rest are whole */
	double unnamed;	      /* of those, whole or not */

	/* What was never seen. */
	double dropped; /* from a full ring */
	double skipped; /* by the module, to keep to its share of a CPU */
	double missed;	/* wall-clock ticks of one thread */
	double disabled_ns;
	uint32_t unsampled_cpus;
	uint32_t virtual_parts; /* over 1: a tick walked only one of so many */

	bool dropped_or_skipped; /* version 1 files count both as dropped */
	bool damaged;		 /* some file could be read only in part */
	bool lacks_probes;	 /* an allocation probe had failed */
	bool losses_unknown;	 /* some file does not say what was not seen */
};

/* All of @profile's samples, and what its info says is absent from them. */
struct quality quality_of(struct profile *profile);
/* Adds the stacks that @chosen marks, or all if it is NULL. */
void quality_add_stacks(struct quality *quality, const struct profile *profile,
			const bool *chosen);
/* One of @part's samples counts as @scale of @sum's. */
void quality_add(struct quality *sum, const struct quality *part, double scale);

double quality_samples_with(const struct quality *quality, enum flaw_kind kind);
/* Rounded down to hundredths, so that 100 means every one. */
double quality_percent_whole(const struct quality *quality);
/* The index of the commonest flaw. */
unsigned int quality_main_flaw(const struct quality *quality);

#endif
