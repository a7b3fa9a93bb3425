// SPDX-License-Identifier: GPL-2.0
/*
 * The frames in one StackChunk (JDK 21+). They lie as on a stack, with a frame
 * record below the newest too. But a chunk can move, so whatever points into an
 * interpreted frame is a distance in words. The oldest frame's return address
 * is stale: only the chunk's bottom tells where the frames end.
 */
#include "memory.h"
#include "site.h"
#include "slots.h"
#include "steps.h"

#define MAX_CHUNK_WORDS (1 << 27) /* a stack has at most 1 GiB */

/* A frame, as its callee has left it. */
struct frozen_frame {
	u64 record; /* of its pc and fp */
	u64 sp; /* above the record, if an interpreted callee has locals there */
};

/* From here on, each of these emits the frame at the cursor and moves @frame on. */
static bool pass_interpreted(struct walk *w, struct frozen_frame *frame)
{
	u64 fp = frame->record + w->at.fp * WORD;
	const u64 *sender_sp;

	w->at.sp = frame->record + FRAME_RECORD;
	w->at.fp = fp;
	if (!walk_emit_interpreted(w))
		return false;
	sender_sp = walk_stack_words(w, fp + SLOT_SENDER_SP * WORD, 1);
	if (!sender_sp)
		return false;
	*frame = (struct frozen_frame){ fp, fp + *sender_sp * WORD };
	return frame->sp >= fp + FRAME_RECORD;
}

static bool pass_blob(struct walk *w, struct frozen_frame *frame, bool newest)
{
	const struct walk_site *site =
		walk_site(w, w->at.pc, ARRIVED_FROM_JAVA);
	struct jstack_frame *emitted;
	struct walk_blob blob;

	if (site->kind == SITE_DEOPTIMIZED &&
	    walk_step_deoptimized(w) == WALK_ON)
		site = walk_site(w, w->at.pc, ARRIVED_FROM_JAVA);

	if (site->kind == SITE_JAVA_CALL) {
		frame->sp += site->shape.sp.offset;
		emitted = walk_emit(w, JSTACK_FRAME_COMPILED, w->at.pc,
				    site->frame.id);
		walk_report_cursor(w, emitted, w->at);
	} else if (newest && walk_find_blob(w, w->at.pc, &blob) &&
		   blob.is_named && !blob.is_nmethod && blob.frame_bytes) {
		/* From JDK 24, a thread is also frozen in the stub that enters a monitor. */
		frame->sp += blob.frame_bytes;
		walk_emit(w, JSTACK_FRAME_STUB, w->at.pc, 0);
	} else {
		return false;
	}
	frame->record = frame->sp - FRAME_RECORD;
	return true;
}

/* Only the oldest frame's arguments lie above @bottom, and its caller's sp is there. */
static bool emit_frames(struct walk *w, u64 sp, u64 bottom)
{
	struct frozen_frame frame = { sp - FRAME_RECORD, sp };

	while (frame.sp < bottom) {
		const u64 *record = walk_stack_words(w, frame.record, 2);

		if (!record || walk_full(w))
			return false;
		w->at = (struct walk_cursor){ record[1] & w->request.code_mask,
					      frame.sp, record[0] };
		if (walk_in_interpreter(w, w->at.pc) ?
			    !pass_interpreted(w, &frame) :
			    !pass_blob(w, &frame, frame.sp == sp))
			return false;
	}
	return frame.sp == bottom;
}

bool walk_emit_chunk(struct walk *w, u64 chunk)
{
	const struct jstack_chunks *layout = &w->vm->chunks;
	u64 start = chunk + layout->chunk_header_size, size, sp, bottom;

	if (!walk_read_field(w, chunk, layout->chunk_size, &size) ||
	    !walk_read_field(w, chunk, layout->chunk_sp, &sp))
		return false;
	/* The first updates of JDK 21 count from the other end. */
	if (walk_read_field(w, chunk, layout->chunk_argsize, &bottom))
		bottom = size - bottom;
	else if (!walk_read_field(w, chunk, layout->chunk_bottom, &bottom))
		return false;
	if (size > MAX_CHUNK_WORDS || sp > size || bottom > size)
		return false;

	w->arrival = ARRIVED_FROM_JAVA;
	walk_open_window(&w->stack, start, start + size * WORD);
	return sp >= bottom ||
	       emit_frames(w, start + sp * WORD, start + bottom * WORD);
}
