// SPDX-License-Identifier: GPL-2.0
#include "rules/bare_code.h"

#include "rules/flow.h"

/* Each piece has a cost of its own, so a hostile file must not make too many. */
#define MAX_FUNCTIONS 8192
/* A function is seen to return only after those that it needs to. */
#define MAX_ROUNDS 8

struct call {
	uint32_t at;
	uint32_t target;
};

/* Or several, if the later ones are called only through pointers. */
struct function {
	uint32_t start;
	uint32_t end;
	uint32_t first_call;
	uint32_t end_call;
};

/* Offsets count from the start of the code. */
struct analysis {
	const struct isa *isa;
	const uint8_t *bytes;
	uint32_t size;
	uint32_t first_row; /* the row start of offset 0 */
	bool *starts;	    /* by offset: a function does */
	bool *returns;	    /* by offset: that function has been seen to */
	GArray *calls;	    /* the direct ones, in order */
	GArray *functions;
};

/* Compilers put no data among these architectures' instructions. */
static void find_calls(struct analysis *analysis)
{
	struct insn insn;

	for (uint32_t at = 0; at < analysis->size; at += insn.length) {
		struct call call = { at, at };

		analysis->isa->decode(analysis->bytes + at, analysis->size - at,
				      &insn);
		if (insn.kind == INSN_CALL)
			call.target += (uint32_t)insn.distance;
		if (call.target != at && call.target < analysis->size) {
			analysis->starts[call.target] = true;
			g_array_append_val(analysis->calls, call);
		}
	}
}

static void list_functions(struct analysis *analysis)
{
	const struct call *calls = (const void *)analysis->calls->data;
	struct function function = { 0 };

	while (function.end < analysis->size &&
	       analysis->functions->len < MAX_FUNCTIONS) {
		function.start = function.end++;
		while (function.end < analysis->size &&
		       !analysis->starts[function.end])
			function.end++;
		function.first_call = function.end_call;
		while (function.end_call < analysis->calls->len &&
		       calls[function.end_call].at < function.end)
			function.end_call++;
		if (analysis->starts[function.start])
			g_array_append_val(analysis->functions, function);
	}
}

/*
 * Does it return properly? If so, adds its rules to any @set. Nothing is guessed:
 * a path ends at a call that is not known to return, since unrelated code may
 * follow that.
 */
static bool follow(const struct analysis *analysis,
		   const struct function *function, struct rule_set *set)
{
	const struct call *calls = (const void *)analysis->calls->data;
	struct flow *flow = flow_new(analysis->isa,
				     analysis->bytes + function->start,
				     function->end - function->start);
	bool returns;

	for (uint32_t i = function->first_call; i < function->end_call; i++)
		if (!analysis->returns[calls[i].target])
			flow_stop_at(flow, calls[i].at - function->start);
	returns = flow_follow_function(flow);
	if (returns && set)
		flow_rows(flow, analysis->first_row + function->start, set);
	flow_free(flow);
	return returns;
}

/* Returns whether it has found one more. */
static bool find_returns(struct analysis *analysis)
{
	const struct function *function = (void *)analysis->functions->data;
	bool found = false;

	for (guint i = 0; i < analysis->functions->len; i++, function++)
		if (!analysis->returns[function->start] &&
		    follow(analysis, function, NULL))
			analysis->returns[function->start] = found = true;
	return found;
}

struct rule_set *bare_code_rules(const struct excerpt *code,
				 const struct symbols *symbols, uint64_t base)
{
	uint32_t size = g_bytes_get_size(code->bytes);
	g_autofree bool *starts = g_new0(bool, size);
	g_autofree bool *returns = g_new0(bool, size);
	g_autoptr(GArray) calls =
		g_array_new(FALSE, FALSE, sizeof(struct call));
	g_autoptr(GArray) functions =
		g_array_new(FALSE, FALSE, sizeof(struct function));
	struct analysis analysis = {
		.isa = isa_of(code->machine),
		.bytes = g_bytes_get_data(code->bytes, NULL),
		.size = size,
		.first_row = code->addr - base,
		.starts = starts,
		.returns = returns,
		.calls = calls,
		.functions = functions,
	};
	struct rule_set *set = rule_set_new();

	if (code->addr - base > UINT32_MAX - size)
		return set;
	symbols_mark_functions(symbols, code->addr, size, starts);
	find_calls(&analysis);
	list_functions(&analysis);
	for (int round = 0; round < MAX_ROUNDS && find_returns(&analysis);
	     round++)
		;
	for (guint i = 0; i < functions->len && has_room(set); i++)
		follow(&analysis, &g_array_index(functions, struct function, i),
		       set);
	return set;
}
