/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The references in a StackChunk, the heap object that holds a virtual thread's
 * frozen frames (JDK 21+). A Continuation has a list of them, innermost first.
 */
#ifndef KJSTACK_HOTSPOT_STACK_CHUNK_H
#define KJSTACK_HOTSPOT_STACK_CHUNK_H

#include "hotspot/jvm.h"

struct stack_chunk {
	uint64_t object; /* or 0 */
	uint64_t start;	 /* of its stack, which grows down towards here */
	uint64_t sp;
	uint64_t end;
};

/* All zero unless @object is a StackChunk. */
struct stack_chunk stack_chunk_read(struct jvm *jvm, uint64_t object);
struct stack_chunk stack_chunk_innermost(struct jvm *jvm,
					 uint64_t continuation);
struct stack_chunk stack_chunk_holding(struct jvm *jvm, uint64_t continuation,
				       uint64_t addr);

/* The object that the word at @addr of its stack refers to, or 0. */
uint64_t stack_chunk_load(struct jvm *jvm, const struct stack_chunk *chunk,
			  uint64_t addr);
/* From 24, it starts with a word for each object on its thread's lock stack. */
unsigned int stack_chunk_nr_locks(struct jvm *jvm,
				  const struct stack_chunk *chunk);

#endif
