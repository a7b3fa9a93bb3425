/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the reader's rule for a pc, and following a shape to the caller. */
#ifndef JSTACK_UNWIND_RULE_H
#define JSTACK_UNWIND_RULE_H

#include "state.h"

const struct walk_range *walk_find_range(const struct walk_map *map, u64 pc);
/* The rule for @pc, or NULL. *@start is where its row begins. */
const struct jstack_rule *walk_find_rule(const struct walk_range *range, u64 pc,
					 u64 *start);

/* A frame that ends in a frame record, @bytes above register @base. */
static inline struct walk_shape walk_record_shape(u8 base, s32 bytes)
{
	return (struct walk_shape){
		.sp = { .base = base, .offset = bytes },
		.pc = { .base = JSTACK_BASE_CFA, .offset = -WORD, .deref = 1 },
		.fp = { .base = JSTACK_BASE_CFA,
			.offset = -FRAME_RECORD,
			.deref = 1 },
	};
}

/* A register of the frame at the cursor. */
bool walk_register(const struct walk *w, u8 number, u64 *value);
/* Works out the caller of the frame at the cursor, which stays where it is. */
bool walk_follow(struct walk *w, const struct walk_shape *shape,
		 struct walk_cursor *caller);

#endif
