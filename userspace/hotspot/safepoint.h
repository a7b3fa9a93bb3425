/* SPDX-License-Identifier: GPL-2.0 */
/* The safepoint that a JVM is in, or is trying to reach. */
#ifndef KJSTACK_HOTSPOT_SAFEPOINT_H
#define KJSTACK_HOTSPOT_SAFEPOINT_H

#include "hotspot/jvm.h"

/* As SafepointSynchronize::_state has it, JDK 8 to 27. */
enum safepoint_stage {
	SAFEPOINT_NONE, /* or libjvm is stripped */
	SAFEPOINT_PENDING,
	SAFEPOINT_REACHED,
};

struct safepoint {
	enum safepoint_stage stage;
	char operation[64]; /* "G1CollectFull"; empty before JDK 13 */
	int64_t age_ns;	    /* since it was asked for; 0 if not known */
};

/* Appends to @laggards each uint64_t JavaThread that it is waiting for. */
struct safepoint safepoint_read(struct jvm *jvm, GArray *laggards);

#endif
