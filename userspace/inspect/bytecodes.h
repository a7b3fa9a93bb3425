/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a method's bytecodes as HotSpot has rewritten them. */
#ifndef KJSTACK_INSPECT_BYTECODES_H
#define KJSTACK_INSPECT_BYTECODES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the order of the store instructions. */
enum slot_kind {
	SLOT_INT,
	SLOT_LONG,
	SLOT_FLOAT,
	SLOT_DOUBLE,
	SLOT_REFERENCE
};

/* That of the type which starts a descriptor. */
enum slot_kind slot_kind_of(const char *descriptor);

static inline unsigned int slot_width(enum slot_kind kind)
{
	return kind == SLOT_LONG || kind == SLOT_DOUBLE ? 2 : 1;
}

/* Is it certain that nothing of another kind is ever stored over the local? */
bool bytecodes_keep_kind(const uint8_t *code, size_t size, unsigned int slot,
			 enum slot_kind kind);

#endif
