/* SPDX-License-Identifier: GPL-2.0 */
/* Unwind rules for a JVM's generated code, other than its compiled methods. */
#ifndef KJSTACK_RULES_GENERATED_H
#define KJSTACK_RULES_GENERATED_H

#include "hotspot/jvm.h"
#include "rules/rule_set.h"

/* Replaces any earlier range that it overlaps. */
struct generated_range {
	uint64_t start; /* also the base of the rows */
	uint64_t end;
	uint32_t flags;		/* JSTACK_RANGE_* */
	struct rule_set *rules; /* the receiver frees them */
};

struct generated;

/* Without @stub_rules, stubs get only their hints. */
struct generated *generated_new(struct jvm *jvm, bool stub_rules);
void generated_free(struct generated *generated);

/* Appends to @ranges what is worth describing up front and is not yet. */
void generated_scan(struct generated *generated, GArray *ranges);
/*
 * A sample had a stub frame at @pc. Appends its blob to @ranges if that is not
 * described yet, or has grown since. Cheap when there is nothing to do.
 */
void generated_visit(struct generated *generated, uint64_t pc, GArray *ranges);

#endif
