/* SPDX-License-Identifier: GPL-2.0 */
/* The monitor, lock or class that a thread waits for, and the thread that owns it. */
#ifndef KJSTACK_HOTSPOT_WAITS_H
#define KJSTACK_HOTSPOT_WAITS_H

#include "hotspot/heap.h"
#include "hotspot/virtual_state.h"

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
	uint64_t object;  /* 0 if it cannot be found; for a class, its mirror */
	uint64_t monitor; /* the ObjectMonitor, or 0 */
	uint64_t owner;	  /* a JavaThread, perhaps as a carrier; or 0 */
	uint64_t owner_id; /* if the owner is a virtual thread, or has ended */
	bool has_nameless_owner; /* if neither: is there one all the same? */
};

/* Remembers who had each monitor, since a search reads every thread. */
struct waits;

/*
 * Borrows both. @threads are from jvm_threads(). Without @virtual, which may be
 * NULL, some owners that are not mounted stay nameless.
 */
struct waits *waits_new(struct jvm *jvm, const GArray *threads,
			const struct virtual_threads *virtual);
void waits_free(struct waits *waits);

/*
 * As things stand now, or in @look if that is not NULL. It needs no stack walk, and
 * the thread may be running. A carrier's wait is that of the virtual thread
 * which it carries.
 */
struct wait wait_of(struct waits *waits, uint64_t java_thread,
		    const struct heap_look *look);
/* For one that is not mounted. */
struct wait wait_of_virtual(struct waits *waits,
			    const struct virtual_state *state);

#endif
