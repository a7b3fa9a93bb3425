// SPDX-License-Identifier: GPL-2.0
#include "flow.h"

#include "entries.h"

/* Past so many at one instruction, as in a loop that pushes, sp is unknown. */
#define MAX_SP_VALUES 6
#define MAX_CALL_BYTES 7

static bool is_inside(const struct analysis *flow, uint64_t pc)
{
	return pc >= flow->blob->start && pc < flow->blob->end;
}

static void reach(struct analysis *flow, uint64_t pc, struct machine state)
{
	uint32_t offset = pc - flow->blob->start, count = 0;
	uint8_t sp = flow->isa->sp;
	struct point **link;

	if (!is_inside(flow, pc))
		return;
	for (link = &flow->points[offset];
	     *link && (*link)->before.regs[sp] != state.regs[sp];
	     link = &(*link)->other) {
		if (++count == MAX_SP_VALUES && state.regs[sp] != UNKNOWN) {
			state.regs[sp] = UNKNOWN;
			return reach(flow, pc, state);
		}
	}
	if (!*link) {
		*link = g_new(struct point, 1);
		**link = (struct point){ state, .offset = offset };
	} else if (!machine_join(&(*link)->before, &state)) {
		return;
	}
	g_ptr_array_add(flow->pending, *link);
}

static void note_entry(const struct analysis *flow, uint64_t pc)
{
	struct blob *blob = cache_blob(flow->cache, pc);
	struct mark entry = { .kind = MARK_ENTRY };

	if (!blob || is_nmethod(blob))
		return;
	entry.offset = pc - blob->start;
	for (unsigned int i = 0; i < blob->marks->len; i++)
		if (g_array_index(blob->marks, struct mark, i).offset ==
		    entry.offset)
			return;
	g_array_append_val(blob->marks, entry);
}

static bool is_frameless(const struct isa *isa, const struct machine *state)
{
	if (isa->lr == NO_REGISTER)
		return state->regs[isa->sp] == CALLER_SP - 8 &&
		       machine_load(state, CALLER_SP - 8) == RETURN_PC;
	return state->regs[isa->sp] == CALLER_SP &&
	       state->regs[isa->lr] == RETURN_PC;
}

/* An nmethod's call stubs and trampolines count as part of its own frame. */
static void call_own_stub(struct analysis *flow, uint64_t target,
			  struct machine state)
{
	const struct isa *isa = flow->isa;

	if (isa->lr != NO_REGISTER) {
		state.regs[isa->lr] = UNKNOWN;
	} else {
		state.regs[isa->sp] = sum(state.regs[isa->sp], -8);
		machine_store(&state, state.regs[isa->sp], 8, UNKNOWN);
	}
	reach(flow, target, state);
}

static void call(struct analysis *flow, uint64_t target, uint64_t next,
		 struct machine state)
{
	const struct blob *callee = cache_blob(flow->cache, target);

	if (target == next) /* x86-64's way to push the pc */
		return call_own_stub(flow, next, state);
	if (callee == flow->blob && is_nmethod(callee) && target > next)
		call_own_stub(flow, target, state);
	note_entry(flow, target);
	if (replaces_frames(flow->blob) || (callee && never_returns(callee)))
		return;
	machine_after_call(&state, flow->isa);
	reach(flow, next, state);
}

static void jump(struct analysis *flow, uint64_t target, struct machine state)
{
	const struct isa *isa = flow->isa;
	uint64_t link = isa->lr == NO_REGISTER ? UNKNOWN : state.regs[isa->lr];

	if (is_inside(flow, target))
		reach(flow, target, state);
	else if (is_frameless(isa, &state))
		note_entry(flow, target);
	else if (is_inside(flow, link) && target != UNKNOWN)
		call(flow, target, link, state);
}

static void step(struct analysis *flow, struct point *point)
{
	const struct blob *blob = flow->blob;
	const struct isa *isa = flow->isa;
	struct machine state = point->before;
	struct effect effect = isa->execute(blob, point->offset, &state);
	uint64_t next = blob->start + point->offset + effect.length;
	/* Only an nmethod's sp is sure to be aligned. */
	bool decided = is_nmethod(blob);

	point->effect = effect;
	if (machine_load(&point->before, CALLER_SP - 8) == RETURN_PC &&
	    redirects_return(blob))
		machine_store(&state, CALLER_SP - 8, 8, RETURN_PC);
	machine_release(&state, state.regs[isa->sp]);
	if (effect.control == GOES_ON ||
	    (effect.control == BRANCHES && !(decided && effect.always)))
		reach(flow, next, state);
	if (effect.control == JUMPS ||
	    (effect.control == BRANCHES && !(decided && effect.never)))
		jump(flow, effect.target, state);
	if (effect.control == CALLS)
		call(flow, effect.target, next, state);
	if (effect.control == RETURNS && is_nmethod(blob))
		point->is_unsound = effect.target != RETURN_PC ||
				    state.regs[isa->sp] != CALLER_SP ||
				    state.regs[isa->fp] != CALLER_FP;
	/* A c2i adapter follows the jump that ends the i2c. */
	if (effect.control == JUMPS && is_adapter(blob) &&
	    point->offset < c2i_offset(blob) && effect.target == UNKNOWN)
		note_entry(flow, next);
}

/* A stub's name may cover the padding before its entry. */
static uint32_t skip_padding(const struct analysis *flow, uint32_t offset)
{
	while (offset < flow->size) {
		g_autofree char *text = flow->isa->text(flow->blob, offset);
		struct machine unused = { 0 };

		if (!g_str_has_prefix(text, "nop"))
			break;
		offset +=
			flow->isa->execute(flow->blob, offset, &unused).length;
	}
	return offset;
}

static void enter(struct analysis *flow, struct mark mark)
{
	GPtrArray *pending = flow->pending;
	struct machine state;

	if (mark.kind == MARK_STUB)
		mark.offset = skip_padding(flow, mark.offset);
	if (entry_state(flow->cache, flow->blob, &mark, &state))
		reach(flow, flow->blob->start + mark.offset, state);
	while (pending->len)
		step(flow, g_ptr_array_steal_index(pending, pending->len - 1));
}

/* The analysis is itself checked against what the JVM's own walker relies on. */
static void check_safepoint(struct analysis *flow, uint32_t after)
{
	uint64_t foot = CALLER_SP - flow->blob->frame_bytes;

	for (uint32_t at = after - MIN(after, MAX_CALL_BYTES); at < after;
	     at++) {
		for (struct point *p = flow->points[at]; p; p = p->other) {
			if (p->effect.control != CALLS ||
			    at + p->effect.length != after)
				continue;
			p->is_safepoint = true;
			p->is_unsound =
				p->before.regs[flow->isa->sp] != foot ||
				machine_load(&p->before, CALLER_SP - 8) !=
					RETURN_PC;
		}
	}
}

struct analysis *analyse(const struct cache *cache, const struct blob *blob)
{
	struct analysis *flow = g_new(struct analysis, 1);
	const struct mark body = { blob->frame_complete, MARK_BODY };
	GArray *marks = blob->marks;

	*flow = (struct analysis){
		.cache = cache,
		.isa = isa_of(cache),
		.blob = blob,
		.size = blob->end - blob->start,
		.points = g_new0(struct point *, blob->end - blob->start),
		.pending = g_ptr_array_new(),
	};
	if (is_entered_at_start(blob))
		enter(flow, (struct mark){ 0, MARK_ENTRY });
	for (unsigned int i = 0; i < marks->len; i++)
		enter(flow, g_array_index(marks, struct mark, i));
	/* A jump is written over the entry of a method that may still be running. */
	if (blob->level > 0 && body.offset < flow->size &&
	    !flow->points[body.offset])
		enter(flow, body);
	for (unsigned int i = 0; i < marks->len; i++)
		if (g_array_index(marks, struct mark, i).kind == MARK_SAFEPOINT)
			check_safepoint(
				flow,
				g_array_index(marks, struct mark, i).offset);
	return flow;
}

void analysis_free(struct analysis *flow)
{
	for (uint32_t i = 0; i < flow->size; i++) {
		for (struct point *p = flow->points[i], *next; p; p = next) {
			next = p->other;
			g_free(p);
		}
	}
	g_free(flow->points);
	g_ptr_array_unref(flow->pending);
	g_free(flow);
}
