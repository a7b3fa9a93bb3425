// SPDX-License-Identifier: GPL-2.0
#include "leaves.h"

#include <inttypes.h>
#include <stdio.h>

#include "hotspot/code_cache.h"
#include "rules/hints.h"
#include "isa/insn.h"

/* As far as the walk looks for a stub's push before it believes the list. */
#define ENTRY_INSNS 8

static bool is_frameless(const struct jstack_rule *rule)
{
	return rule->sp.base == isa_aarch64.sp && !rule->sp.offset &&
	       !rule->sp.deref && rule->pc.base == isa_aarch64.link;
}

/* NULL if the list is true of @stub, or the walk will not believe it. */
static const char *objection_to(const struct description *description,
				const struct code_piece *stub)
{
	const struct code_range *range =
		description_find(description, stub->start);
	bool straight = true, described = false;

	for (uint64_t pc = stub->start; range && pc < stub->end; pc += 4) {
		const struct jstack_rule *rule =
			rule_set_find(range->rules, pc - range->start);
		uint8_t code[4] = { 0 };
		struct insn insn;

		if (rule->kind == JSTACK_RULE_FRAME && !is_frameless(rule))
			return straight && pc <= stub->start + 4 * ENTRY_INSNS ?
				       NULL :
				       "it has a frame";
		described |= rule->kind == JSTACK_RULE_FRAME;
		process_read(description->process, pc, code, sizeof(code));
		isa_aarch64.decode(code, sizeof(code), &insn);
		straight &= insn.kind == INSN_PLAIN || insn.kind == INSN_NOP ||
			    insn.kind == INSN_BRANCH;
	}
	return described ? NULL : "its code is not understood";
}

bool leaves_check(const struct description *description)
{
	g_autoptr(GArray) stubs = code_cache_stubs(description->jvm);
	unsigned int listed = 0, wrong = 0;

	for (unsigned int i = 0; i < stubs->len; i++) {
		const struct code_piece *stub =
			&g_array_index(stubs, struct code_piece, i);
		const char *objection;

		if (!hints_is_leaf(stub->name))
			continue;
		listed++;
		objection = objection_to(description, stub);
		if (objection) {
			printf("# %s is listed as a leaf, but %s\n", stub->name,
			       objection);
			wrong++;
		}
	}
	printf("# %u stubs are listed as leaves, %u wrongly\n", listed, wrong);
	return listed && !wrong;
}
