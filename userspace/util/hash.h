/* SPDX-License-Identifier: GPL-2.0 */
/* The makings of keyed hashes, for what a target or a file could make collide. */
#ifndef KJSTACK_UTIL_HASH_H
#define KJSTACK_UTIL_HASH_H

#include <glib.h>
#include <stdint.h>

#define HASH_FACTOR 0x9e3779b97f4a7c15ULL /* 2^64 over the golden ratio */

static inline uint64_t random_key(void)
{
	return (uint64_t)g_random_int() << 32 | g_random_int();
}

static inline uint64_t hash_mix(uint64_t a, uint64_t b)
{
	unsigned __int128 product = (unsigned __int128)a * b;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

#endif
