// SPDX-License-Identifier: GPL-2.0
/* Walks from aarch64 stubs whose rules the reader could derive only in part. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "rules/hints.h"
#include "tests/unit/support/fake_jvm.h"

#define LR 30
#define CALLER_FRAME 48

/*
 * Each stub ends in a loop that only a computed jump leads to. The derivation
 * does not find it, and reading ahead from it finds no return.
 */
static const uint32_t stubs[] = {
	0xa9bf7bfd, /* framed: stp x29, x30, [sp, #-16]! */
	0x910003fd, /* mov x29, sp */
	0xd61f0100, /* br x8 */
	0x14000000, /* b . */
	0xd503201f, /* leaf: nop */
	0xd61f0100, /* br x8 */
	0x14000000, /* b . */
	0x14000000, /* b . (in no stub) */
};

enum {
	FRAMED = 0,
	FRAMED_LOOP = 12,
	LEAF = 16,
	LEAF_LOOP = 24,
	UNLISTED = 28
};

static struct fake_jvm jvm;
static struct walk *walk;
static struct rule_set *rules;
static uint64_t blob, back;

bool walk_fetch(void *host, u64 *to, u64 addr, u32 words)
{
	return fake_fetch(host, to, addr, words);
}

static void describe(bool with_hints)
{
	const uint32_t entries[] = { FRAMED, LEAF };
	const struct code code = {
		.isa = &isa_aarch64,
		.kind = CODE_STUBS,
		.bytes = (const uint8_t *)stubs,
		.size = sizeof(stubs),
		.entries = entries,
		.nr_entries = G_N_ELEMENTS(entries),
	};

	routines_describe(&code, 0, rules);
	if (with_hints) {
		hints_add(rules, &code, FRAMED, LEAF, false);
		hints_add(rules, &code, LEAF, UNLISTED, true);
	}
	jvm.tables[0] = (struct walk_table){
		.rows = (struct jstack_row *)rules->rows->data,
		.rules = (struct jstack_rule *)rules->rules->data,
		.nr_rows = rules->rows->len,
		.nr_rules = rules->rules->len,
	};
	jvm.ranges[0] = (struct walk_range){ blob, blob + sizeof(stubs), blob,
					     &jvm.tables[0],
					     JSTACK_RANGE_GENERATED };
}

/* An nmethod has just called a stub, through a register. */
static int set_up(void **state)
{
	const uint32_t caller[] = { 0xd63f0100, 0x14000000 }; /* blr x8; b . */

	walk = g_malloc0(walk_size());
	walk_init(walk, JSTACK_ARCH_AARCH64);
	rules = rule_set_new();
	fake_init(&jvm, JSTACK_ARCH_AARCH64);
	blob = fake_blob(&jvm, "StubRoutines", 0, -1, stubs, sizeof(stubs));
	back = 4 + fake_blob(&jvm, "nmethod", CALLER_FRAME, 0, caller,
			     sizeof(caller));
	fake_enter_java(&jvm);
	fake_enter_compiled(&jvm, FAKE_CALL_STUB_RETURN, CALLER_FRAME);
	jvm.regs.regs[LR] = back;
	return 0;
}

static int tear_down(void **state)
{
	rule_set_free(rules);
	g_free(walk);
	return 0;
}

static void push_frame(void)
{
	fake_enter_compiled(&jvm, back, 16);
	jvm.fp = jvm.sp;
	jvm.sp -= 64;
	jvm.regs.regs[LR] = 0;
}

static bool finds_caller(uint32_t offset)
{
	struct walk_result result;

	fake_stop_at(&jvm, blob + offset);
	result = fake_walk(&jvm, walk, FAKE_MAX_FRAMES);
	return result.end == JSTACK_END_ROOT && result.nr_frames == 2 &&
	       jvm.frames[1].addr == back;
}

static void hints_leave_the_rules_in_place(void **state)
{
	describe(true);
	assert_int_equal(rule_set_find(rules, FRAMED)->kind, JSTACK_RULE_FRAME);
	assert_int_equal(rule_set_find(rules, LEAF)->kind, JSTACK_RULE_FRAME);
	assert_true(finds_caller(FRAMED));
	assert_true(finds_caller(LEAF));
}

static void without_hints_the_loops_break(void **state)
{
	describe(false);
	assert_false(finds_caller(LEAF_LOOP));
	push_frame();
	assert_false(finds_caller(FRAMED_LOOP));
}

static void a_pc_without_a_rule_is_judged_by_its_stubs_entry(void **state)
{
	describe(true);
	assert_int_equal(rule_set_find(rules, FRAMED_LOOP)->kind,
			 JSTACK_RULE_NONE);
	push_frame();
	assert_true(finds_caller(FRAMED_LOOP));
}

static void or_by_its_stubs_name(void **state)
{
	describe(true);
	assert_int_equal(rule_set_find(rules, LEAF_LOOP)->kind,
			 JSTACK_RULE_NONE);
	assert_true(finds_caller(LEAF_LOOP));
}

static void a_hint_ends_with_its_stub(void **state)
{
	describe(true);
	assert_false(finds_caller(UNLISTED));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(hints_leave_the_rules_in_place),
		TEST(without_hints_the_loops_break),
		TEST(a_pc_without_a_rule_is_judged_by_its_stubs_entry),
		TEST(or_by_its_stubs_name),
		TEST(a_hint_ends_with_its_stub),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
