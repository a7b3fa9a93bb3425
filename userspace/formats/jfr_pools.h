/* SPDX-License-Identifier: GPL-2.0 */
/* A JFR chunk's constants: each thread, class, method and stack is written once. */
#ifndef KJSTACK_FORMATS_JFR_POOLS_H
#define KJSTACK_FORMATS_JFR_POOLS_H

#include "formats/jfr_types.h"
#include "profile/profile.h"

/* What an event says of a profile's stack. */
struct jfr_keys {
	uint32_t trace;
	uint32_t thread;
	uint32_t state;
	uint32_t class; /* of a SYMBOL_CLASS frame, which @trace leaves out; or 0 */
};

struct jfr_pools;

/* @chunk_nr counts chunks; the pools serve one. */
struct jfr_pools *jfr_pools_new(unsigned int chunk_nr);
void jfr_pools_free(struct jfr_pools *pools);

/*
 * Chooses the profile whose stacks, as they are now, will be asked about. Answers
 * are remembered by its address, so it must outlive the chunk.
 */
void jfr_pools_use(struct jfr_pools *pools, const struct profile *profile);
struct jfr_keys jfr_pools_stack(struct jfr_pools *pools, uint32_t stack);
/* For a @type whose one field is a string. A NULL @text is null. */
uint32_t jfr_pools_text(struct jfr_pools *pools, enum jfr_type_id type,
			const char *text);

/* Moves the constants not yet written to the end of @checkpoint. */
void jfr_pools_take(struct jfr_pools *pools, GByteArray *checkpoint);

#endif
