/* SPDX-License-Identifier: GPL-2.0 */
/* What a thread was doing, and in whose code, judged by the names in its stack. */
#ifndef KJSTACK_FORMATS_ACTIVITY_H
#define KJSTACK_FORMATS_ACTIVITY_H

#include "profile/profile.h"

enum activity {
	ACTIVITY_UNKNOWN,
	ACTIVITY_JAVA,
	ACTIVITY_COLLECTOR,
	ACTIVITY_JIT,
	ACTIVITY_NATIVE,
	ACTIVITY_KERNEL,
	/* Only the wall clock sees these. */
	ACTIVITY_MONITOR,
	ACTIVITY_LOCK,
	ACTIVITY_WAIT, /* on a condition, a future or a queue */
	ACTIVITY_SLEEP,
	ACTIVITY_IO,
	ACTIVITY_IDLE,
};

/* Whose code a frame is, from the farthest to the nearest. */
enum owner {
	OWNER_NONE, /* it is not Java */
	OWNER_JDK,
	OWNER_LIBRARY,
	OWNER_PROGRAM,
};

struct judge;

/*
 * The program's code is that in @packages, which ends with NULL. With none, it is
 * all but the JDK and common libraries. Borrows both.
 */
struct judge *judge_new(const struct profile *profile, char *const *packages,
			bool is_wall_clock);
void judge_free(struct judge *judge);

/* @frames are its symbols, innermost first. */
enum activity judge_activity(const struct judge *judge, uint32_t stack,
			     const GArray *frames);
/* The index of the innermost frame that is @owner's or a later one's; else its length. */
guint judge_nearest(const struct judge *judge, const GArray *frames,
		    enum owner owner);

#endif
