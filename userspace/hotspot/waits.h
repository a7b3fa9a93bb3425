/* SPDX-License-Identifier: GPL-2.0 */
/* The monitor or lock that a thread waits for, and the thread that owns it. */
#ifndef KJSTACK_HOTSPOT_WAITS_H
#define KJSTACK_HOTSPOT_WAITS_H

#include "hotspot/jvm.h"

enum wait_kind {
	WAIT_NONE,
	WAIT_ENTER,   /* to enter a monitor */
	WAIT_REENTER, /* the same, at the end of Object.wait() */
	WAIT_NOTIFY,  /* in Object.wait() */
	WAIT_CLASS,   /* for another thread to initialize one */
	WAIT_PARK,    /* parked, with a blocker */
};

struct wait {
	enum wait_kind kind;
	uint64_t object;       /* 0 if it cannot be found */
	uint64_t monitor;      /* the ObjectMonitor, unless parked */
	uint64_t owner;	       /* a JavaThread, or 0 */
	uint64_t absent_owner; /* else the id of one that is unmounted or dead */
	bool has_nameless_owner; /* else whether there is one all the same */
};

/* Remembers who had each monitor, since a search reads every thread. */
struct waits;

/* Borrows @threads, which are from jvm_threads(). */
struct waits *waits_new(struct jvm *jvm, const GArray *threads);
void waits_free(struct waits *waits);

/* As things stand now. It needs no stack walk, and the thread may be running. */
struct wait wait_of(struct waits *waits, uint64_t java_thread);

#endif
