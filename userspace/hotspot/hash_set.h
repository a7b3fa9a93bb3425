/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a set that ConcurrentHashMap.newKeySet() has made. */
#ifndef KJSTACK_HOTSPOT_HASH_SET_H
#define KJSTACK_HOTSPOT_HASH_SET_H

#include "hotspot/jvm.h"

struct set_member {
	uint64_t object;
	uint32_t hash; /* unlike the address, it stays the same */
};

/* A power of two, which only grows; or 0. */
uint32_t hash_set_nr_bins(struct jvm *jvm, uint64_t set);

/*
 * Appends to @members those whose hash is @hash, modulo @nr_bins. That is what
 * hash_set_nr_bins() has given, perhaps before the set grew.
 */
void hash_set_read(struct jvm *jvm, uint64_t set, uint32_t hash,
		   uint32_t nr_bins, GArray *members);

#endif
