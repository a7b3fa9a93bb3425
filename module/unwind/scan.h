/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds a frame's shape by reading ahead: whatever the code has pushed, it must
 * pop before it returns. One path is followed, past any calls.
 */
#ifndef JSTACK_UNWIND_SCAN_H
#define JSTACK_UNWIND_SCAN_H

#include "blob.h"

#define SCAN_SHORT 8
#define SCAN_LONG 256

struct walk_scan {
	u64 pc;
	u64 start; /* a jump out of [start, end) is a tail call */
	u64 end;
	s32 patience; /* give up after so many instructions that ignore the stack */
	bool after_call; /* pc is a return address */
	bool is_adapter;
	/* For an nmethod, whose body runs on a frame of a known size: */
	s32 frame_bytes;
	u64 frame_complete;
};

enum walk_scan_result {
	SCAN_FAILED,
	SCAN_ASSUMED, /* a computed jump is a tail call; a body's frame is whole */
	SCAN_CERTAIN,
};

enum walk_scan_result walk_scan(struct walk *w, const struct walk_scan *scan,
				struct walk_shape *shape);
enum walk_scan_result walk_scan_nmethod(struct walk *w,
					const struct walk_blob *blob, u64 pc,
					enum walk_arrival arrival, s32 patience,
					struct walk_shape *shape);

#endif
