/* SPDX-License-Identifier: GPL-2.0 */
/* What lies where in a JVM's code heaps. */
#ifndef KJSTACK_HOTSPOT_CODE_CACHE_H
#define KJSTACK_HOTSPOT_CODE_CACHE_H

#include "hotspot/jvm.h"

struct code_blob {
	uint64_t addr;
	uint64_t code_start;
	uint64_t code_end;
	int32_t frame_words;
	int32_t frame_complete; /* from code_start; negative: never */
	bool is_nmethod;
	uint32_t compile_id;
	char name[96]; /* valid UTF-8 */
};

/* A stub, or a codelet of the interpreter. */
struct code_piece {
	uint64_t start;
	uint64_t end;
	char name[96]; /* valid UTF-8 */
};

/* The live blob in the HeapBlock at @block. */
bool code_cache_block(struct jvm *jvm, uint64_t block, struct code_blob *blob);
/* The live blob that holds @pc. */
bool code_cache_find(struct jvm *jvm, uint64_t pc, struct code_blob *blob);

/* The reserved range that holds @pc, or NULL. Reads nothing. */
const struct jstack_code_heap *code_cache_heap(const struct jvm *jvm,
					       uint64_t pc);

/*
 * The caller frees these arrays, which are sorted by address. The heaps of a
 * segmented cache that are meant for nmethods are not searched for blobs.
 */
GArray *
code_cache_runtime_blobs(struct jvm *jvm);    /* code_blob: all but nmethods */
GArray *code_cache_codelets(struct jvm *jvm); /* code_piece */
GArray *
code_cache_stubs(struct jvm *jvm); /* code_piece: those that have a name */

#endif
