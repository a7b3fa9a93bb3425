// SPDX-License-Identifier: GPL-2.0
#include "scan.h"

#include "arch.h"
#include "memory.h"
#include "rule.h"

#define MAX_SCAN 512
#define MAX_EPILOGUE 16 /* instructions in a row that leave sp alone */
#define BARRIER_TAIL 8	/* on aarch64, a jump and the guard word */
#define MAX_DISTANCE (1 << 24)

static const struct jstack_value lost = { .base = JSTACK_BASE_LOST };

/* A register that the code may save and restore on the way. */
struct saved_register {
	u8 number;
	struct jstack_value value;
	struct jstack_value slot; /* where the scan saw its first value go */
};

/* Each value is in terms of the registers at the first instruction. */
struct machine {
	struct jstack_value sp;
	struct saved_register fp;
	struct saved_register lr;
	/* Temporaries lie below a frame, so its foot is the highest sp seen. */
	struct jstack_value foot;
	/* Adapters keep a copy of sp. String.indexOf pushes one, to pop it to sp. */
	struct jstack_value sp_copy;
	u8 sp_copy_number;
	struct jstack_value pushed;
	struct jstack_value pushed_slot;
	struct jstack_value call_sp; /* at the last call */
	bool called;
	bool strayed; /* it has passed a call, a branch or a jump */
};

static bool is_lost(struct jstack_value value)
{
	return value.base == JSTACK_BASE_LOST;
}

static s32 distance(struct jstack_value value)
{
	return value.deref ? value.addend : value.offset;
}

static struct jstack_value plus(struct jstack_value value, s64 bytes)
{
	s64 sum = distance(value) + bytes;

	if (value.deref ? sum != (s16)sum :
			  sum < -MAX_DISTANCE || sum > MAX_DISTANCE)
		return lost;
	if (value.deref)
		value.addend = sum;
	else
		value.offset = sum;
	return value;
}

static bool same_origin(struct jstack_value a, struct jstack_value b)
{
	return !is_lost(a) && a.base == b.base && a.deref == b.deref &&
	       (!a.deref || a.offset == b.offset);
}

static bool same(struct jstack_value a, struct jstack_value b)
{
	return same_origin(a, b) && distance(a) == distance(b);
}

/* A new origin is taken for a way out, as from fp or from a saved sp. */
static bool is_above(struct jstack_value a, struct jstack_value b)
{
	return !is_lost(a) && (!same_origin(a, b) || distance(a) > distance(b));
}

static struct jstack_value word_at(struct jstack_value addr)
{
	if (addr.deref || is_lost(addr))
		return lost;
	addr.deref = 1;
	return addr;
}

static void transfer(struct saved_register *reg, struct jstack_value slot,
		     bool load, bool store)
{
	const struct jstack_value original = { .base = reg->number };

	if (store && is_lost(reg->slot) && same(reg->value, original))
		reg->slot = slot;
	if (load)
		reg->value = same(reg->slot, slot) ? original : word_at(slot);
}

static void follow_sp_copy(struct machine *m, const struct walk_insn *insn)
{
	bool of_copy = insn->reg == m->sp_copy_number;

	if (insn->kind == INSN_SAVE_SP &&
	    (of_copy || (is_lost(m->sp_copy) && !insn->slot))) {
		m->sp_copy = plus(m->sp, insn->slot);
		m->sp_copy_number = insn->reg;
	} else if (insn->kind == INSN_SP_LOST) {
		m->sp = of_copy && insn->reg ? m->sp_copy : lost;
	} else if (insn->flags & INSN_PUSHES_REG) {
		m->pushed = (struct jstack_value){ .base = insn->reg };
		if (of_copy)
			m->pushed = m->sp_copy;
		m->pushed_slot = m->sp;
	} else if (insn->kind == INSN_POP_SP) {
		m->sp = same(m->sp, m->pushed_slot) ? m->pushed :
						      word_at(m->sp);
		m->sp_copy = lost;
	}
}

static void execute(struct machine *m, const struct walk_insn *insn)
{
	bool with_fp = insn->flags & (INSN_LOADS_FP | INSN_STORES_FP);

	if (insn->kind == INSN_SP_FROM_FP)
		m->sp = m->fp.value;
	transfer(&m->fp, plus(m->sp, insn->slot), insn->flags & INSN_LOADS_FP,
		 insn->flags & INSN_STORES_FP);
	transfer(&m->lr, plus(m->sp, insn->slot + with_fp * WORD),
		 insn->flags & INSN_LOADS_LR, insn->flags & INSN_STORES_LR);
	m->sp = plus(m->sp, insn->sp_delta);
	follow_sp_copy(m, insn);

	if (insn->kind == INSN_FP_FROM_SP) {
		m->fp.value = plus(m->sp, insn->slot);
	} else if (insn->kind == INSN_CALL) {
		m->lr.value = lost;
		m->called = true;
		m->call_sp = m->sp;
	}
}

/* The code is about to return, or to jump to something that will. */
static bool shape_at_exit(const struct walk *w, const struct machine *m,
			  struct walk_shape *shape)
{
	*shape = w->arch->frameless;
	shape->sp = plus(m->sp, shape->sp.offset);
	shape->fp = m->fp.value;
	if (!walk_calls_push(w))
		shape->pc = m->lr.value;
	/* A slot found through a saved sp has no name but the usual one. */
	if (m->sp.deref && is_lost(shape->fp))
		shape->fp = walk_record_shape(0, 0).fp;
	if (m->sp.deref && is_lost(shape->pc))
		shape->pc = walk_record_shape(0, 0).pc;
	return !is_lost(shape->sp) && !is_lost(shape->pc);
}

/* The code has come to an nmethod's body, with @sp at the foot of its frame. */
static void shape_in_body(const struct walk *w, const struct walk_scan *scan,
			  const struct machine *m, struct jstack_value sp,
			  struct walk_shape *shape)
{
	struct jstack_value record = plus(sp, scan->frame_bytes - FRAME_RECORD);

	*shape = walk_record_shape(0, 0);
	shape->sp = plus(sp, scan->frame_bytes);
	/* What was saved on the way is still in its register now. */
	if (same(m->fp.slot, record))
		shape->fp = w->arch->frameless.fp;
	if (same(m->lr.slot, plus(record, WORD)))
		shape->pc = w->arch->frameless.pc;
}

/*
 * An OSR entry lies past frame_complete. Its prologue shows by making room for
 * exactly the frame, with or without the record, before anything else.
 */
static bool starts_frame(const struct walk *w, const struct walk_scan *scan,
			 const struct machine *m, const struct walk_insn *insn)
{
	s32 return_address = walk_calls_push(w) ? WORD : 0;

	if (m->strayed || insn->sp_delta >= 0 || insn->flags)
		return false;
	return -insn->sp_delta == scan->frame_bytes - FRAME_RECORD ||
	       -insn->sp_delta == scan->frame_bytes - return_address;
}

/*
 * Any path will do, and the straight one is the likeliest to return. But it may
 * be a loop, so after every other jump back, take the branches that lead on.
 */
static u64 next_pc(const struct walk_scan *scan, u64 pc,
		   const struct walk_insn *insn, bool *branching)
{
	if (insn->kind == INSN_JUMP) {
		*branching ^= insn->target <= pc;
		return insn->target;
	}
	if (insn->kind == INSN_BRANCH && *branching &&
	    walk_within(insn->target, pc + 1, scan->end))
		return insn->target;
	return pc + insn->size;
}

/* Runs @m on until an instruction ends the path, and returns its kind. */
static u8 run(struct walk *w, const struct walk_scan *scan, struct machine *m)
{
	bool branching = false;
	s32 quiet = 0;
	u64 pc = scan->pc;
	struct walk_insn insn;

	walk_open_window(&w->code, scan->start, scan->end);
	for (u32 count = 0; count < MAX_SCAN && quiet < scan->patience;
	     count++) {
		if (pc == scan->frame_complete && !m->called && count)
			return INSN_PLAIN;
		if (pc >= scan->end || --w->decodes_left < 0)
			break;
		w->arch->decode(w, pc, &insn);
		if (insn.kind == INSN_JUMP &&
		    !walk_within(insn.target, scan->start, scan->end))
			return INSN_FAR_JUMP;
		if (insn.kind > INSN_JUMP)
			return insn.kind;
		pc = next_pc(scan, pc, &insn, &branching);

		/* Any number of registers may be saved around a leaf call. */
		quiet += !insn.uses_slot;
		m->strayed |= insn.kind >= INSN_CALL;
		/* C1's entry barrier is the one call that is part of a prologue. */
		if (insn.kind == INSN_CALL &&
		    scan->frame_complete - pc <= BARRIER_TAIL)
			continue;
		if (insn.kind >= INSN_BRANCH ||
		    (!insn.kind && !insn.sp_delta && !insn.flags))
			continue;
		if (insn.kind != INSN_CALL)
			quiet = 0;
		execute(m, &insn);
		if (!is_above(m->sp, m->foot) &&
		    !starts_frame(w, scan, m, &insn))
			continue;
		m->foot = m->sp;
		/* This may be an epilogue, where giving up would mislead. */
		quiet = -MAX_EPILOGUE;
		count = 0;
	}
	return INSN_STOP;
}

/*
 * Past a call that never returns lies unrelated code, which may have no frame.
 * A true way out pops something after its last call: the frame, or the padding
 * of the call that x86-64's reserved-stack check makes without one (JDK 9+).
 */
static bool is_true_exit(const struct machine *m)
{
	return !m->called || is_above(m->sp, m->call_sp);
}

static enum walk_scan_result
conclude_nmethod(const struct walk *w, const struct walk_scan *scan,
		 const struct machine *m, u8 ending, struct walk_shape *shape)
{
	/* Before its frame, a computed jump is a failed inline cache check. */
	bool exits = ending == INSN_RETURN || ending == INSN_FAR_JUMP ||
		     (ending == INSN_COMPUTED_JUMP &&
		      scan->pc < scan->frame_complete);

	if (exits && is_true_exit(m) && shape_at_exit(w, m, shape))
		return SCAN_CERTAIN;
	if (ending == INSN_PLAIN) {
		shape_in_body(w, scan, m, m->sp, shape);
		return SCAN_CERTAIN;
	}
	shape_in_body(w, scan, m, m->foot, shape);
	return SCAN_ASSUMED;
}

enum walk_scan_result walk_scan(struct walk *w, const struct walk_scan *scan,
				struct walk_shape *shape)
{
	const struct walk_arch *arch = w->arch;
	struct machine m = {
		.sp = { .base = arch->sp },
		.foot = { .base = arch->sp },
		.fp = { arch->fp, { .base = arch->fp }, lost },
		.lr = { arch->lr, { .base = arch->lr }, lost },
		.sp_copy = lost,
		.sp_copy_number = WALK_NO_REGISTER,
		.pushed_slot = lost,
		.call_sp = { .base = arch->sp },
		.called = scan->after_call,
		.strayed = scan->after_call,
	};
	u8 ending;

	if (scan->after_call)
		m.lr.value = lost;
	if (scan->is_adapter) {
		m.sp_copy_number = w->vm->sender_sp_register;
		m.sp_copy = (struct jstack_value){ .base = m.sp_copy_number };
	}
	ending = run(w, scan, &m);
	/* An adapter passes its caller's sp on, as the interpreter expects it. */
	if (scan->is_adapter && ending == INSN_COMPUTED_JUMP) {
		m.sp = plus(m.sp_copy, -arch->frameless.sp.offset);
		ending = INSN_FAR_JUMP;
	}
	if (scan->frame_bytes)
		return conclude_nmethod(w, scan, &m, ending, shape);
	if (ending == INSN_STOP || !shape_at_exit(w, &m, shape))
		return SCAN_FAILED;
	return ending == INSN_COMPUTED_JUMP ? SCAN_ASSUMED : SCAN_CERTAIN;
}

enum walk_scan_result walk_scan_nmethod(struct walk *w,
					const struct walk_blob *blob, u64 pc,
					enum walk_arrival arrival, s32 patience,
					struct walk_shape *shape)
{
	const struct walk_scan scan = {
		.pc = pc,
		.start = blob->code_start,
		.end = blob->stubs,
		.patience = pc < blob->frame_complete ? SCAN_LONG : patience,
		.after_call = arrival != ARRIVED_INTERRUPTED,
		.frame_bytes = blob->frame_bytes,
		.frame_complete = blob->frame_complete,
	};

	return walk_scan(w, &scan, shape);
}
