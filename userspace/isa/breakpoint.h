/* SPDX-License-Identifier: GPL-2.0 */
/* Where in a function's prologue a uprobe is best put. */
#ifndef KJSTACK_ISA_BREAKPOINT_H
#define KJSTACK_ISA_BREAKPOINT_H

#include "isa/insn.h"

/* An offset in @code, at which the mask of @registers still has the arguments. */
size_t breakpoint_offset(const struct isa *isa, const uint8_t *code,
			 size_t size, uint32_t registers);

#endif
