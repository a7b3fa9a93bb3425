/* SPDX-License-Identifier: GPL-2.0 */
/* The threads of one process that samples have come from, and their names. */
#ifndef KJSTACK_RECORD_ROSTER_H
#define KJSTACK_RECORD_ROSTER_H

#include "proc/tasks.h"
#include "record/ledger.h"
#include "target/target.h"

struct member {
	struct jstack_thread thread; /* as the module has it */
	char comm[COMM_BYTES];
	uint32_t origin;
	uint32_t edition; /* of the ledger, when @origin was made */
	uint64_t named_ns;
	char *name;
};

struct roster;

/* Borrows both. */
struct roster *roster_new(struct target *target, struct ledger *ledger);
void roster_free(struct roster *roster);

/* Reads the JVM's list of threads if it may have changed, and tells the module. */
void roster_catch_up(struct roster *roster);
void roster_doubt(struct roster *roster);
/* Says who it was, if it was a JVM. */
void roster_log_end(const struct roster *roster);

/* Was it among the JVM's threads when they were last read? */
bool roster_is_java(const struct roster *roster, uint32_t own_tid);
/* The result lasts until the roster next catches up. */
struct member *roster_member(struct roster *roster, uint32_t own_tid,
			     const char comm[COMM_BYTES]);
/* @state may be NULL. @now_ns is CLOCK_MONOTONIC. */
uint32_t roster_origin(struct roster *roster, struct member *member, pid_t tid,
		       const char *state, uint64_t now_ns);

#endif
