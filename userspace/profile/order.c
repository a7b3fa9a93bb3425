// SPDX-License-Identifier: GPL-2.0
/*
 * Gives each call a list of its stacks and then of its callees, and walks that
 * tree. In a list, a stack's number comes after those of all calls, and 0 ends it.
 */
#include "profile/order.h"

struct lists {
	uint32_t *first; /* by call */
	uint32_t *next;
};

static void push(const struct lists *lists, uint32_t owner, uint32_t member)
{
	lists->next[member] = lists->first[owner];
	lists->first[owner] = member;
}

/* A bucket sort: the calls go through a list for each symbol. */
static void list_callees(const struct profile *profile,
			 const struct lists *lists)
{
	const struct call *calls = profile_calls(profile);
	g_autofree uint32_t *buckets =
		g_new0(uint32_t, profile_n_symbols(profile));
	const struct lists by_symbol = { buckets, lists->next };

	for (uint32_t call = profile_n_calls(profile); --call;)
		push(&by_symbol, calls[call].symbol, call);
	for (uint32_t symbol = profile_n_symbols(profile); symbol--;)
		for (uint32_t call = buckets[symbol], next; call; call = next) {
			next = lists->next[call];
			push(lists, calls[call].caller, call);
		}
}

uint32_t *profile_sorted_stacks(const struct profile *profile)
{
	const struct call *calls = profile_calls(profile);
	uint32_t n_calls = profile_n_calls(profile),
		 n_stacks = profile_n_stacks(profile);
	g_autofree uint32_t *first = g_new0(uint32_t, n_calls);
	g_autofree uint32_t *next = g_new(uint32_t, (size_t)n_calls + n_stacks);
	const struct lists lists = { first, next };
	uint32_t *sorted = g_new(uint32_t, n_stacks), owner = PROFILE_ROOT;

	list_callees(profile, &lists);
	for (uint32_t stack = n_stacks; stack--;)
		push(&lists, profile_call_of(profile, stack), n_calls + stack);
	for (uint32_t done = 0, at = first[owner]; done < n_stacks;) {
		if (!at) {
			at = next[owner];
			owner = calls[owner].caller;
		} else if (at < n_calls) {
			owner = at;
			at = first[at];
		} else {
			sorted[done++] = at - n_calls;
			at = next[at];
		}
	}
	return sorted;
}
