/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which lock a thread waits for, and what its holder is doing. The wall clock asks.
 *
 * A holder's stack counts only if the lock was its own both before and after that
 * stack was taken: by a walk if it is off the CPU, else by its next CPU sample.
 */
#ifndef KJSTACK_RECORD_LOCKS_H
#define KJSTACK_RECORD_LOCKS_H

#include "record/sampled_process.h"
#include "target/local_walk.h"

/* How often a running holder is sampled, and its sample looked for. */
#define HOLDER_PERIOD_NS 1000000

/* Of a lock whose object cannot be read just now. */
#define UNKNOWN_CLASS "[unknown]"

struct locks;

/* Borrows both. */
struct locks *locks_new(struct sampled_process *sampled,
			struct local_walk *walk);
void locks_free(struct locks *locks);

/* As "com/shop/Order", to be freed. NULL if the thread waits for no lock. */
char *locks_awaited_class(struct locks *locks, uint64_t java_thread);

/* Counts a wait's ticks, from @sample's time. Only the last can have a known holder. */
void locks_charge_holder(struct locks *locks, uint64_t waiter,
			 const char *class, struct sample sample);
/* Call this for each CPU sample. */
void locks_take_sample(struct locks *locks, struct known_thread *thread,
		       struct raw_stack raw, uint64_t time_ns);
/* Looks again at holders that were running. Returns whether any still is awaited. */
bool locks_retry(struct locks *locks, bool is_last);

#endif
