/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of a walk, shared by its steps.
 *
 * The cursor stands on one frame. A step emits that frame and then either moves
 * the cursor to its caller and returns WALK_ON, or leaves the cursor alone and
 * says why the walk ends.
 */
#ifndef JSTACK_UNWIND_STATE_H
#define JSTACK_UNWIND_STATE_H

#include "walk.h"

#define WALK_ON JSTACK_END_MAX

#define WORD 8
/* A saved fp with the return address above it, on both architectures. */
#define FRAME_RECORD 16

/* A window reads further ahead each time, since most stacks are short. */
#define WALK_FIRST_READ_WORDS 32
#define WALK_WINDOW_WORDS 128
#define WALK_SITE_BITS 10
#define WALK_CALL_BITS 13
#define WALK_METHOD_BITS 12

/* How the cursor came to its frame, which decides what the frame looks like. */
enum walk_arrival {
	/* From a Java frame or an anchor: the frame has its nominal size. */
	ARRIVED_FROM_JAVA,
	/* From a stub or native code: registers may be pushed around the call. */
	ARRIVED_FROM_LEAF,
	/* It was running: pc is any instruction, and request.regs are its. */
	ARRIVED_INTERRUPTED,
};

/* Where a frame keeps its caller's registers. */
struct walk_shape {
	struct jstack_value sp;
	struct jstack_value pc;
	struct jstack_value fp;
};

enum walk_site_kind {
	SITE_UNKNOWN,
	SITE_JAVA_CALL, /* in an nmethod, whose frame is shape.sp.offset bytes */
	SITE_COMPILED,	/* anywhere else in an nmethod */
	SITE_DEOPTIMIZED,
	SITE_INTERPRETED,
	SITE_METHOD_ENTRY,
	SITE_BARE_INTERPRETER, /* "bare": no rule covers it */
	SITE_STUB,
	SITE_BARE_STUB,
	SITE_ENTRY,
	SITE_THAW_BARRIER,
	SITE_THAW_STUB,
	SITE_NATIVE,
	SITE_BARE_NATIVE,
	SITE_SIGNAL,
	SITE_ROOT,
};

#define SITE_REPLACES_FRAMES (1 << 0) /* JSTACK_RANGE_DEOPT */
#define SITE_SHAPE_ASSUMED (1 << 1)   /* a short scan did not settle it */
#define SITE_IN_STUB_SECTION (1 << 2)

/* What a pc means. */
struct walk_site {
	struct jstack_frame frame; /* the pc, and an nmethod's compile id */
	u64 serial;		   /* the map's */
	u64 block;		   /* its nmethod's HeapBlock, or 0 */
	u32 fingerprint;	   /* of that block */
	u32 checked; /* the walk that last saw its nmethod alive */
	struct walk_shape shape;
	u32 code_bytes; /* from @block to the end of the nmethod's code */
	u8 kind;
	u8 flags;
};

/* Most frames are at a SITE_JAVA_CALL, so those have a denser table of their own. */
struct walk_call {
	struct jstack_frame frame; /* ready to copy */
	u32 block_distance;	   /* back from the pc */
	u32 fingerprint;	   /* of that block */
	u32 checked;
	u32 frame_bytes;
};

struct walk_method {
	u64 addr;
	u64 bytecodes;
	u32 checked; /* the walk that last read it */
	u32 id;	     /* JSTACK_METHOD_ID */
	u32 code_size;
	u32 fingerprint; /* of its struct walk_identity */
};

/* A run of the target's words, copied in one go. */
struct walk_window {
	u64 start;
	u64 bytes;
	u64 low; /* nothing outside [low, high) is read */
	u64 high;
	u32 ahead; /* in words */
	/* The spare words let a decoder run over the end, and find out later. */
	u64 words[WALK_WINDOW_WORDS + 4];
};

/* The innermost frame whose caller is a guess, until an entry frame proves it. */
struct walk_doubt {
	bool pending;
	bool weak; /* not to be shown if the depth limit comes first */
	u32 index;
	u64 sp;
};

struct walk {
	struct walk_cursor at;
	enum walk_arrival arrival;
	u32 nr_frames;
	u32 id; /* counts walks; never 0 */
	u64 map_serial;
	u64 mixer;	  /* odd, and made of that serial */
	s32 fetches_left; /* of this batch; negative once all are spent */
	s32 fetches_in_reserve;
	s32 decodes_left;
	bool novel;
	u64 anchor_sp; /* of the frame that an anchor last led to */
	u64 callee_fp; /* of the native frame that was stepped last */
	struct walk_doubt doubt;
	u64 anchor; /* of the nearest JavaCallWrapper passed, or 0 */
	bool thread_anchor_spent;
	u64 thread_register; /* at the interrupt, if that was in generated code */

	const struct walk_arch *arch;
	const struct jstack_hotspot *vm;
	struct walk_request request;

	struct walk_window stack;
	struct walk_window code;
	struct walk_site uncached;
	struct walk_site sites[1 << WALK_SITE_BITS];
	struct walk_call calls[1 << WALK_CALL_BITS];
	struct walk_method methods[1 << WALK_METHOD_BITS];
};

/* Code and metadata lie close together, so an address's low half will do. */
static __always_inline u32 walk_hash(u32 addr, unsigned int bits)
{
	return addr * 0x9e3779b1 >> (32 - bits);
}

/*
 * Never 0. It is keyed by the map, so that no process can pass its code off as
 * another's. Whole words are quick to mix; a change next to a field costs a look-up.
 */
static __always_inline u32 walk_fingerprint(const struct walk *w, u64 a, u64 b,
					    u64 c)
{
	return (((a + 1) * w->mixer + b) * w->mixer + c) * w->mixer >> 32 | 1;
}

static __always_inline bool walk_within(u64 addr, u64 start, u64 end)
{
	return addr >= start && addr < end;
}

static inline bool walk_interrupted(const struct walk *w)
{
	return w->arrival == ARRIVED_INTERRUPTED;
}

static __always_inline bool walk_in_interpreter(const struct walk *w, u64 pc)
{
	return w->vm && walk_within(pc, w->vm->interpreter_start,
				    w->vm->interpreter_end);
}

/* The main loop leaves room for one frame a step; check before a second. */
static inline bool walk_full(const struct walk *w)
{
	return w->nr_frames >= w->request.max_frames;
}

static __always_inline void walk_set_frame(struct jstack_frame *frame,
					   enum jstack_frame_kind kind,
					   u64 addr, u32 id)
{
	frame->addr = addr;
	frame->id = id;
	frame->bci = JSTACK_NO_BCI;
	frame->kind = kind;
	frame->flags = 0;
}

/* Nothing in a walk may depend on this, or hosts would take different paths. */
static __always_inline void walk_report_cursor(struct walk *w,
					       const struct jstack_frame *frame,
					       struct walk_cursor at)
{
	if (WALK_REPORTS_CURSORS && w->request.cursors)
		w->request.cursors[frame - w->request.frames] = at;
}

static inline struct jstack_frame *
walk_emit(struct walk *w, enum jstack_frame_kind kind, u64 addr, u32 id)
{
	struct jstack_frame *frame = &w->request.frames[w->nr_frames++];

	walk_set_frame(frame, kind, addr, id);
	walk_report_cursor(w, frame, (struct walk_cursor){ 0 });
	if (walk_interrupted(w))
		frame->flags = JSTACK_FRAME_INTERRUPTED;
	return frame;
}

/* Stands for frames that cannot be shown. Fails if there is no room for it. */
static inline bool walk_emit_gap(struct walk *w, u32 gap)
{
	if (walk_full(w))
		return false;
	walk_emit(w, JSTACK_FRAME_GAP, 0, gap)->flags = 0;
	return true;
}

static inline enum jstack_end walk_move(struct walk *w,
					const struct walk_cursor *caller,
					enum walk_arrival arrival)
{
	w->at = *caller;
	w->arrival = arrival;
	return WALK_ON;
}

/* As walk_move(), for the guessed caller of the frame at @index. */
static inline enum jstack_end walk_guess(struct walk *w, u32 index,
					 const struct walk_cursor *caller,
					 enum walk_arrival arrival)
{
	if (!w->doubt.pending)
		w->doubt = (struct walk_doubt){ true, false, index, w->at.sp };
	return walk_move(w, caller, arrival);
}

#endif
