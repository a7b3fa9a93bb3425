// SPDX-License-Identifier: GPL-2.0
#include "entries.h"

#define C2_LEVEL 4
/* How far below the caller's sp C1's stubs save their own fp. */
#define C1_SAVED_RBP 64
#define C1_SAVED_X29 24

/* The JVM lists these among its stubs. */
#define TABLES \
	"*mask*|*_flip|*_lut*|*table*|*_indices|*_base64|*_base64url|*onstants*|*_addr|*_idx|*_poly*|k256*|*_adr"

bool is_named(const char *name, const char *patterns)
{
	g_auto(GStrv) globs = g_strsplit(patterns, "|", 0);

	for (char **glob = globs; *glob; glob++)
		if (g_pattern_match_simple(*glob, name))
			return true;
	return false;
}

static struct machine state_at(const struct isa *isa, uint64_t sp)
{
	struct machine state = { 0 };

	for (unsigned int i = 0; i < JSTACK_NR_REGS; i++)
		state.regs[i] = UNKNOWN;
	state.regs[isa->sp] = sp;
	state.regs[isa->fp] = CALLER_FP;
	state.regs[isa->thread] = THREAD;
	return state;
}

static struct machine state_called(const struct isa *isa)
{
	struct machine state = state_at(isa, CALLER_SP);

	if (isa->lr != NO_REGISTER) {
		state.regs[isa->lr] = RETURN_PC;
	} else {
		state.regs[isa->sp] -= 8;
		machine_store(&state, CALLER_SP - 8, 8, RETURN_PC);
	}
	return state;
}

static struct machine state_in_body(const struct isa *isa,
				    const struct blob *blob)
{
	struct machine state = state_at(isa, CALLER_SP - blob->frame_bytes);

	state.regs[isa->fp] = UNKNOWN;
	machine_store(&state, CALLER_SP - 8, 8, RETURN_PC);
	machine_store(&state, CALLER_SP - 16, 8, CALLER_FP);
	return state;
}

bool replaces_frames(const struct blob *blob)
{
	return !strcmp(blob->name, "DeoptimizationBlob") ||
	       !strcmp(blob->name, "UncommonTrapBlob");
}

bool never_returns(const struct blob *blob)
{
	return replaces_frames(blob) || strstr(blob->name, "throw_") ||
	       strstr(blob->name, "deoptimize") ||
	       strstr(blob->name, "predicate_failed");
}

bool redirects_return(const struct blob *blob)
{
	return !is_nmethod(blob) && (strstr(blob->name, "_exception") ||
				     !strcmp(blob->name, "SafepointBlob"));
}

bool is_adapter(const struct blob *blob)
{
	return g_str_has_prefix(blob->name, "I2C/C2I adapters");
}

uint32_t c2i_offset(const struct blob *blob)
{
	uint32_t first = UINT32_MAX;

	for (unsigned int i = 0; i < blob->marks->len; i++)
		first = MIN(first,
			    g_array_index(blob->marks, struct mark, i).offset);
	return first;
}

bool has_interpreted_caller(const struct blob *blob, uint32_t offset)
{
	return is_adapter(blob) ? offset < c2i_offset(blob) :
				  !strcmp(blob->name, "MethodHandles adapters");
}

bool is_entered_at_start(const struct blob *blob)
{
	return !is_nmethod(blob) &&
	       (blob->frame_bytes || is_adapter(blob) ||
		is_named(blob->name,
			 "jni_fast_Get*|upcall_stub|nep_invoker_blob"));
}

/* Compiled code jumps to the blob for polls at a return, and never to the others. */
static bool is_entered_by_signal(const struct blob *blob)
{
	return !strcmp(blob->name, "SafepointBlob") && !blob->marks->len;
}

static bool stub_state(const struct isa *isa, const struct blob *blob,
		       const char *name, struct machine *state)
{
	*state = state_called(isa);
	if (!strcmp(name, "ExceptionBlob")) {
		state->regs[isa->sp] = CALLER_SP;
		machine_release(state, CALLER_SP);
		state->regs[isa->exception_pc] = RETURN_PC;
	} else if (is_entered_by_signal(blob)) {
		*state = state_at(isa, CALLER_SP);
		state->pc_in_thread = true;
	} else if (blob->frame_bytes && is_named(name, "*forward_exception*")) {
		/* C1's: another stub jumps here from within its frame. */
		*state = state_in_body(isa, blob);
		state->regs[isa->fp] = CALLER_SP - 16;
		machine_store(state,
			      CALLER_SP - (isa == &shapes_x86_64 ?
						   C1_SAVED_RBP :
						   C1_SAVED_X29),
			      8, CALLER_SP - 16);
	} else if (is_named(name, "*handle_exception*")) {
		state->regs[isa->exception_pc] = RETURN_PC;
	}
	/* Only a debug build calls the last. The others are returned to. */
	return !is_named(
		name,
		"catch_exception|?ont *|?ont_*|upcall_stub_exception_handler|verify_oop");
}

/* Some begin with a way out, before the entry that compiled code tells. */
static bool is_stubs_entry(const struct isa *isa, const char *name)
{
	return !is_named(name, TABLES) &&
	       !is_named(name, isa == &shapes_x86_64 ? "generic_arraycopy" :
						       "montgomery*");
}

/* C2's code for on-stack replacement has a breakpoint for a normal entry. */
static bool has_only_osr_entry(const struct blob *blob)
{
	const struct mark *marks = (const struct mark *)blob->marks->data;

	return blob->level == C2_LEVEL && !marks[1].offset && marks[2].offset;
}

bool entry_state(const struct cache *cache, const struct blob *blob,
		 const struct mark *mark, struct machine *state)
{
	const struct isa *isa = isa_of(cache);

	if (has_interpreted_caller(blob, mark->offset)) {
		*state = state_called(isa);
		state->regs[cache->layout.sender_sp_register] = CALLER_SP;
		return true;
	}
	if (mark->kind == MARK_STUB && !is_stubs_entry(isa, mark->name))
		return false;
	if (!is_nmethod(blob))
		return stub_state(isa, blob, name_at(blob, mark->offset),
				  state);
	*state = mark->kind == MARK_BODY ? state_in_body(isa, blob) :
					   state_called(isa);
	return mark->kind != MARK_SAFEPOINT &&
	       (mark->offset || !has_only_osr_entry(blob));
}

const char *name_at(const struct blob *blob, uint32_t offset)
{
	const struct mark *best = NULL;

	for (unsigned int i = 0; i < blob->marks->len; i++) {
		const struct mark *mark =
			&g_array_index(blob->marks, struct mark, i);

		if (mark->kind == MARK_STUB && mark->offset <= offset &&
		    (!best || mark->offset >= best->offset))
			best = mark;
	}
	return best ? best->name : blob->name;
}
