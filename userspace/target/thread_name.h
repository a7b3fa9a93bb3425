/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a thread may be called in a profile. Its name is read after its samples are
 * taken, so where two readings differ, the samples get the part that they share.
 */
#ifndef KJSTACK_TARGET_THREAD_NAME_H
#define KJSTACK_TARGET_THREAD_NAME_H

#include <stdbool.h>
#include <stdint.h>

struct thread_name {
	char *shown; /* for the samples up to the last reading; never empty */
	char *last;  /* as last read */
	uint64_t changed_ns;  /* or when it was first read */
	unsigned int repeats; /* readings since */
	bool was_renamed;
	bool is_renamed_often;
};

void thread_name_clear(struct thread_name *name);
/*
 * Takes over @read. @comm stands in if the names share nothing. Returns whether it
 * changes too often for earlier samples to keep more than @name->shown.
 */
bool thread_name_add(struct thread_name *name, char *read, const char *comm,
		     uint64_t now_ns);
/* The kernel's name for it has changed, which each sample has exactly. */
void thread_name_restart(struct thread_name *name, const char *comm,
			 uint64_t now_ns);
/* How soon it should be read again, to find out whether it is steady; or 0. */
uint64_t thread_name_next_reading(const struct thread_name *name,
				  uint64_t now_ns);

#endif
