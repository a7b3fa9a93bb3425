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
struct survey {
	const struct isa *isa;
	const uint8_t *bytes;
	uint32_t size;
	bool *starts;  /* by offset: a function does */
	bool *returns; /* by offset: that function has been seen to */
	GArray *calls; /* the direct ones, in order */
	GArray *functions;
};

/* Compilers put no data among these architectures' instructions. */
static void find_calls(struct survey *survey)
{
	struct insn insn;

	for (uint32_t at = 0; at < survey->size; at += insn.length) {
		struct call call = { at, at };

		survey->isa->decode(survey->bytes + at, survey->size - at,
				    &insn);
		if (insn.kind == INSN_CALL)
			call.target += (uint32_t)insn.distance;
		if (call.target != at && call.target < survey->size) {
			survey->starts[call.target] = true;
			g_array_append_val(survey->calls, call);
		}
	}
}

static void list_functions(struct survey *survey)
{
	const struct call *calls = (const void *)survey->calls->data;
	struct function function = { 0 };

	while (function.end < survey->size &&
	       survey->functions->len < MAX_FUNCTIONS) {
		function.start = function.end++;
		while (function.end < survey->size &&
		       !survey->starts[function.end])
			function.end++;
		function.first_call = function.end_call;
		while (function.end_call < survey->calls->len &&
		       calls[function.end_call].at < function.end)
			function.end_call++;
		if (survey->starts[function.start])
			g_array_append_val(survey->functions, function);
	}
}

/*
 * NULL unless it returns properly. Nothing is guessed: a path ends at a call that
 * is not known to return, since unrelated code may follow that.
 */
static struct flow *follow(const struct survey *survey,
			   const struct function *function)
{
	const struct call *calls = (const void *)survey->calls->data;
	struct flow *flow = flow_new(survey->isa,
				     survey->bytes + function->start,
				     function->end - function->start);
	struct state state;

	for (uint32_t i = function->first_call; i < function->end_call; i++)
		if (!survey->returns[calls[i].target])
			flow_stop_at(flow, calls[i].at - function->start);
	state_init(&state, survey->isa, ENTRY_CALL, 0);
	if (flow_follow(flow, 0, &state, 0) < VERDICT_OPEN)
		g_clear_pointer(&flow, flow_free);
	return flow;
}

/* Returns whether it has found one more. */
static bool find_returns(struct survey *survey)
{
	bool found = false;

	for (unsigned int i = 0; i < survey->functions->len; i++) {
		const struct function *function =
			&g_array_index(survey->functions, struct function, i);
		struct flow *flow = survey->returns[function->start] ?
					    NULL :
					    follow(survey, function);

		if (flow) {
			survey->returns[function->start] = found = true;
			flow_free(flow);
		}
	}
	return found;
}

static void add_rules(const struct survey *survey, uint32_t first,
		      struct rule_set *set)
{
	for (unsigned int i = 0; i < survey->functions->len && has_room(set);
	     i++) {
		const struct function *function =
			&g_array_index(survey->functions, struct function, i);
		struct flow *flow = follow(survey, function);

		if (flow) {
			flow_accept(flow);
			flow_rows(flow, first + function->start, set);
			flow_free(flow);
		}
	}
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
	struct survey survey = {
		.isa = isa_of(code->machine),
		.bytes = g_bytes_get_data(code->bytes, NULL),
		.size = size,
		.starts = starts,
		.returns = returns,
		.calls = calls,
		.functions = functions,
	};
	struct rule_set *set = rule_set_new();

	if (code->addr - base > UINT32_MAX - size)
		return set;
	symbols_mark_functions(symbols, code->addr, size, starts);
	find_calls(&survey);
	list_functions(&survey);
	for (int round = 0; round < MAX_ROUNDS && find_returns(&survey);
	     round++)
		;
	add_rules(&survey, code->addr - base, set);
	return set;
}
