/* SPDX-License-Identifier: GPL-2.0 */
/* Reads DWARF's numbers. Past the end they are 0, and the cursor has failed. */
#ifndef KJSTACK_RULES_DWARF_BYTES_H
#define KJSTACK_RULES_DWARF_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
	bool failed;
};

static inline uint64_t cursor_fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
	return 0;
}

static inline size_t bytes_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

static inline uint64_t take_fixed(struct cursor *cursor, size_t size)
{
	uint64_t value = 0;

	if (bytes_left(cursor) < size)
		return cursor_fail(cursor);
	memcpy(&value, cursor->at, size);
	cursor->at += size;
	return value;
}

static inline uint64_t take_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (int shift = 0; shift < 64 && cursor->at < cursor->end;
	     shift += 7) {
		uint8_t byte = *cursor->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && byte & 0x40 && shift + 7 < 64)
			value |= UINT64_MAX << (shift + 7);
		return value;
	}
	return cursor_fail(cursor);
}

static inline uint64_t take_uleb(struct cursor *cursor)
{
	if (cursor->at < cursor->end && *cursor->at < 0x80)
		return *cursor->at++;
	return take_leb(cursor, false);
}

/* In two's complement, so that a hostile value wraps rather than overflows. */
static inline uint64_t take_sleb(struct cursor *cursor)
{
	return take_leb(cursor, true);
}

/* A length, then that many bytes. */
static inline struct cursor take_block(struct cursor *cursor)
{
	uint64_t size = take_uleb(cursor);

	if (size > bytes_left(cursor))
		size = cursor_fail(cursor);
	cursor->at += size;
	return (struct cursor){ cursor->at - size, cursor->at, cursor->failed };
}

#endif
