/* SPDX-License-Identifier: GPL-2.0 */
/* Distinct strings of bytes, with ids that count up from 0. */
#ifndef KJSTACK_UTIL_BYTE_SET_H
#define KJSTACK_UTIL_BYTE_SET_H

#include <stddef.h>
#include <stdint.h>

#define BYTE_SET_NONE UINT32_MAX

/* It stays where it is until its set is cleared. */
struct byte_string {
	size_t size;
	char bytes[]; /* aligned for a pointer */
};

struct byte_set {
	struct byte_string **all; /* by id */
	uint32_t count;
	uint32_t mask; /* of an index into @slots, which is at most half full */
	struct byte_slot *slots;
	uint64_t key;
	struct byte_block *blocks; /* that hold the strings, newest first */
};

void byte_set_init(struct byte_set *set);
void byte_set_clear(struct byte_set *set);

/* Its id, or BYTE_SET_NONE. */
uint32_t byte_set_find(const struct byte_set *set, const void *bytes,
		       size_t size);
/* Its id. If it is new, it is copied. */
uint32_t byte_set_add(struct byte_set *set, const void *bytes, size_t size);

#endif
