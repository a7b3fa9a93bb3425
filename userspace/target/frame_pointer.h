/* SPDX-License-Identifier: GPL-2.0 */
/*
 * /proc gives a blocked thread's sp and pc, but not its fp. That is lost if no
 * function saves it before the first whose CFI is in terms of it, as when code
 * built with frame pointers calls libc's accept(). Such a function's own
 * instructions say how far its fp is from its sp.
 */
#ifndef KJSTACK_TARGET_FRAME_POINTER_H
#define KJSTACK_TARGET_FRAME_POINTER_H

#include "module/unwind/walk.h"
#include "target/description.h"

/* Adds fp to @regs if a walk by @map will need it, and it can be derived. */
void frame_pointer_recover(const struct description *description,
			   const struct walk_map *map, struct walk_regs *regs);

#endif
