/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a method's bytecodes as HotSpot has rewritten them. */
#ifndef KJSTACK_HOTSPOT_BYTECODES_H
#define KJSTACK_HOTSPOT_BYTECODES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "hotspot/descriptor.h"

/* Is it certain that nothing of another kind is ever stored over the local? */
bool bytecodes_keep_kind(const uint8_t *code, size_t size, unsigned int slot,
			 enum slot_kind kind);

#endif
