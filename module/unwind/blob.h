/* SPDX-License-Identifier: GPL-2.0 */
/* From a pc to its blob in HotSpot's code heaps. */
#ifndef JSTACK_UNWIND_BLOB_H
#define JSTACK_UNWIND_BLOB_H

#include "state.h"

struct walk_blob {
	u64 block;
	u64 code_start;
	u64 code_end;
	u64 frame_complete; /* an address, or 0 for never */
	s32 frame_bytes;
	bool is_adapter;
	bool is_named; /* else its name is paged out, and it may be anything */
	bool is_nmethod;
	/* The rest is for nmethods. */
	u32 compile_id;
	s32 orig_pc_offset;
	u64 stubs;
	u64 deopt_handler;
	u64 deopt_mh_handler;
};

const struct jstack_code_heap *walk_find_heap(const struct walk *w, u64 pc);
bool walk_find_blob(struct walk *w, u64 pc, struct walk_blob *blob);

#endif
