/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a target's memory a line at a time, since each read is a system call
 * and HotSpot allocates related things side by side. What was read is reused
 * until memory_forget(), so every question about a live JVM starts with that.
 */
#ifndef KJSTACK_HOTSPOT_MEMORY_H
#define KJSTACK_HOTSPOT_MEMORY_H

#include "proc/process.h"
#include "uapi/jstack.h"

/* Line sizes: for following a few pointers, and for reading whole tables. */
#define MEMORY_SPARSE 1024
#define MEMORY_DENSE 4096

struct memory;

struct memory *memory_new(struct process *process, size_t line_size);
void memory_free(struct memory *memory);

void memory_forget(struct memory *memory);
/*
 * Forgets what of this range was read before the word at @pointer, which has just
 * led there. An older line may be from before its object was made.
 */
void memory_forget_before(struct memory *memory, uint64_t pointer,
			  uint64_t addr, size_t size);
/* As memory_forget(). It gives a mark for memory_reuse_since(), which is not 0. */
uint64_t memory_mark(struct memory *memory);
/* Starts a question for which all that was read since @mark is new enough. */
void memory_reuse_since(struct memory *memory, uint64_t mark);
/* Has any read failed since memory_forget()? */
bool memory_failed(const struct memory *memory);

bool memory_read(struct memory *memory, uint64_t addr, void *to, size_t size);
/* A copy to be freed, or NULL. The caller has bounded @size. */
void *memory_copy(struct memory *memory, uint64_t addr, size_t size);
/* A C string, cut to fit, with '?' for each byte that is not ASCII. */
bool memory_text(struct memory *memory, uint64_t addr, char *to, size_t size);

/* These give 0 for what cannot be read, and for a field that is absent. */
uint64_t memory_number(struct memory *memory, uint64_t addr, size_t width);
uint64_t memory_word(struct memory *memory, uint64_t addr);
uint64_t memory_field(struct memory *memory, uint64_t object,
		      struct jstack_field field);

#endif
