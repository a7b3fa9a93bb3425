// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* With no padding, 32-bit callers see the same structures as 64-bit ones. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"
#include "uapi/jstack.h"
#pragma GCC diagnostic pop

#include "module/unwind/validate.h"

#define LIMIT (1ULL << 47)
#define X86 JSTACK_ARCH_X86_64
#define ARM JSTACK_ARCH_AARCH64

/* A valid @value has one @change made to it, and then @check is asked. */
#define VERDICT(value, change, check)     \
	({                                \
		typeof(value) it = value; \
		change;                   \
		check;                    \
	})

static struct jstack_rule frame = {
	.kind = JSTACK_RULE_FRAME,
	.sp = { .offset = 16, .base = 7 },
	.pc = { .offset = -8, .base = JSTACK_BASE_CFA, .deref = 1 },
	.fp = { .base = JSTACK_BASE_LOST },
};

static const char *check_one_rule(const struct jstack_rule *rule,
				  enum jstack_arch arch)
{
	/* No row refers to it, and it is checked all the same. */
	const struct jstack_rule rules[] = { frame, *rule };
	const struct jstack_row row = {};

	return validate_table(&(struct walk_table){ &row, rules, 1, 2 }, arch);
}

#define RULE(arch, change) VERDICT(frame, change, check_one_rule(&it, arch))

static void registers_must_be_real(void **state)
{
	for (int base = 0; base < 256; base++) {
		for (enum jstack_arch arch = X86; arch <= ARM; arch++) {
			bool real = base < (arch == X86 ? 16 : 32);
			bool cfa = base == JSTACK_BASE_CFA;
			bool lost = base == JSTACK_BASE_LOST;

			assert_int_equal(!RULE(arch, it.sp.base = base), real);
			assert_int_equal(!RULE(arch, it.pc.base = base),
					 real || cfa);
			assert_int_equal(!RULE(arch, it.fp.base = base),
					 real || cfa || lost);
		}
	}
}

static void rules(void **state)
{
	assert_null(RULE(X86, it.kind = JSTACK_RULE_METHOD_ENTRY));
	assert_null(RULE(X86, it.pc.addend = 8));
	assert_non_null(RULE(X86, it.sp.addend = 8));
	assert_non_null(RULE(X86, it.pc.deref = 2));
	assert_non_null(RULE(X86, it.fp.deref = 1));
	assert_non_null(RULE(X86, it.reserved = 1));
	assert_non_null(RULE(X86, it.kind = JSTACK_RULE_ROOT));

	for (u32 kind = 0; kind < 16; kind++) {
		struct jstack_rule bare = { .kind = kind };

		assert_int_equal(!check_one_rule(&bare, ARM),
				 kind <= JSTACK_RULE_LEAF_STUB);
	}
}

static const char *check_rows(struct jstack_row first, struct jstack_row second)
{
	const struct jstack_row rows[] = { first, second };

	return validate_table(&(struct walk_table){ rows, &frame, 2, 1 }, X86);
}

#define ROW(start, rule) ((struct jstack_row){ start, rule })

static void rows(void **state)
{
	assert_null(check_rows(ROW(0, 0), ROW(UINT32_MAX, 0)));
	assert_non_null(check_rows(ROW(4, 0), ROW(4, 0)));
	assert_non_null(check_rows(ROW(4, 0), ROW(3, 0)));
	assert_non_null(check_rows(ROW(0, 1), ROW(4, 0)));
	assert_non_null(check_rows(ROW(0, 0), ROW(4, UINT32_MAX)));
	assert_non_null(validate_table(&(struct walk_table){}, X86));
}

struct two_ranges {
	struct jstack_range at[2];
};

static void ranges(void **state)
{
	struct two_ranges two = { { { .start = 16, .end = 32 },
				    { .start = 32, .end = 48 } } };

#define RANGES(change) VERDICT(two, change, validate_ranges(it.at, 2, LIMIT))
	assert_null(validate_ranges(NULL, 0, LIMIT));
	assert_null(RANGES(it.at[1].end = LIMIT));
	assert_null(RANGES(it.at[1].flags = JSTACK_RANGE_GENERATED |
					    JSTACK_RANGE_DEOPT));
	assert_non_null(RANGES(it.at[1].flags = 4));
	assert_non_null(RANGES(it.at[1].end = LIMIT + 1));
	assert_non_null(RANGES(it.at[1].base = LIMIT));
	assert_non_null(RANGES(it.at[1].start = 31));
	assert_non_null(RANGES(it.at[1].end = 32));
	assert_non_null(RANGES(it.at[0].start = UINT64_MAX));
}

struct two_threads {
	struct jstack_thread at[2];
};

static void threads(void **state)
{
	struct two_threads two = { { { .own_tid = 5 },
				     { 6, 0, 0x1000, 0x2000, 0x3000 } } };

#define THREADS(change) VERDICT(two, change, validate_threads(it.at, 2, LIMIT))
	assert_null(THREADS(it.at[1].stack_high = LIMIT));
	assert_non_null(THREADS(it.at[1].stack_high = LIMIT + 1));
	assert_non_null(THREADS(it.at[1].stack_low = 0x3001));
	assert_non_null(THREADS(it.at[1].java_thread = LIMIT));
	assert_non_null(THREADS(it.at[1].java_thread = 0x1004));
	assert_non_null(THREADS(it.at[1].own_tid = 5));
	assert_non_null(THREADS(it.at[1].reserved = 1));
}

static struct jstack_hotspot layout(void)
{
	return (struct jstack_hotspot){
		.heaps = { { 0x10000, 0x20000, 0x8000, 7, 0 } },
		.nr_heaps = 1,
		.block_header_size = 16,
	};
}

#define LAYOUT(change) \
	VERDICT(layout(), change, validate_hotspot(&it, X86, LIMIT))

static void heaps_and_addresses(void **state)
{
	assert_null(validate_hotspot(&(struct jstack_hotspot){}, X86, LIMIT));
	for (u32 shift = 0; shift < 70; shift++)
		assert_int_equal(!LAYOUT(it.heaps[0].segment_shift = shift),
				 shift >= 4 && shift <= 16);

	assert_null(LAYOUT(it.slot_monitor_top = -16));
	assert_non_null(LAYOUT(it.slot_monitor_top = -17));
	assert_non_null(LAYOUT(it.slot_monitor_top = -2));
	assert_non_null(LAYOUT(it.slot_bcp = -1));
	assert_non_null(LAYOUT(it.slot_monitor_top = -9; it.slot_locals = 1));
	assert_non_null(LAYOUT(it.heaps[1].start = 8));
	assert_non_null(LAYOUT(it.nr_heaps = 2));
	assert_non_null(LAYOUT(it.nr_heaps = UINT32_MAX));
	assert_non_null(LAYOUT(it.heaps[0].start = 0x10004));
	assert_non_null(LAYOUT(it.heaps[0].end = 0x8000));
	assert_non_null(LAYOUT(it.heaps[0].end = LIMIT + 1));
	assert_non_null(LAYOUT(it.heaps[0].segment_map = LIMIT));
	assert_non_null(LAYOUT(it.heaps[0].reserved = 1));
	assert_non_null(LAYOUT(it.interpreter_start = 1));
	assert_non_null(LAYOUT(it.interpreter_end = LIMIT + 1));
	assert_non_null(LAYOUT(it.call_stub_return = LIMIT));
	assert_non_null(LAYOUT(it.continuation_barrier = LIMIT));
	assert_non_null(LAYOUT(it.continuation_return = LIMIT));
}

static void sizes_and_registers(void **state)
{
	assert_null(LAYOUT(it.sender_sp_register = 15));
	assert_non_null(LAYOUT(it.sender_sp_register = 16));
	assert_non_null(LAYOUT(it.block_header_size = 12));
	assert_non_null(LAYOUT(it.block_header_size = JSTACK_MAX_BLOB_HEADER));
	assert_non_null(LAYOUT(it.block_header_size = -8));
	assert_non_null(LAYOUT(it.thread_anchor = 4));
	assert_non_null(LAYOUT(it.wrapper_anchor = 4));
	assert_non_null(LAYOUT(it.reserved[4] = 1));
}

static bool accepts_field(size_t at, u16 offset, u8 width, u8 flags)
{
	struct jstack_field field = { offset, width, flags };

	return !LAYOUT(memcpy((char *)&it + at, &field, sizeof(field)));
}

#define AT(name) offsetof(struct jstack_hotspot, name)

static void chunks(void **state)
{
	assert_null(
		LAYOUT(it.chunks.yield_end = LIMIT; it.chunks.oop_shift = 8));
	assert_non_null(LAYOUT(it.chunks.yield_start = 1));
	assert_non_null(LAYOUT(it.chunks.yield_end = LIMIT + 1));
	assert_non_null(LAYOUT(it.chunks.collector = LIMIT));
	assert_non_null(LAYOUT(it.chunks.oop_base = LIMIT));
	assert_non_null(LAYOUT(it.chunks.oop_bad_mask = LIMIT));
	assert_non_null(LAYOUT(it.chunks.oop_colour_bits = LIMIT));
	assert_non_null(LAYOUT(it.chunks.chunk_header_size = 44));
	assert_non_null(LAYOUT(it.chunks.oop_shift = 9));
	for (size_t at = AT(chunks.collector_count);
	     at <= AT(chunks.chunk_argsize);
	     at += sizeof(struct jstack_field)) {
		assert_true(accepts_field(at, 1020, 4, 0));
		assert_false(accepts_field(at, 12, 8, 0));
		assert_false(accepts_field(at, 12, 3, 0));
		assert_false(accepts_field(at, 16, 16, 0));
	}
}

static void every_field(void **state)
{
	for (size_t at = AT(block_length); at <= AT(deopt_caller_fp);
	     at += sizeof(struct jstack_field)) {
		for (int width = 0; width < 256; width++)
			assert_int_equal(accepts_field(at, 0, width, 0),
					 width <= 2 || width == 4 ||
						 width == 8);
		assert_true(accepts_field(at, 12, 4, 3));
		assert_false(accepts_field(at, 12, 8, 0));
		assert_false(accepts_field(at, 12, 4, 4));
		assert_false(accepts_field(at, 12, 0, 0));
	}
}

static void blob_fields_lie_in_the_header(void **state)
{
	const u16 end = JSTACK_MAX_BLOB_HEADER;

	assert_true(accepts_field(AT(block_used), end - 1, 1, 0));
	assert_false(accepts_field(AT(block_used), end, 1, 0));
	for (size_t at = AT(blob_name); at <= AT(nmethod_orig_pc_offset);
	     at += sizeof(struct jstack_field)) {
		assert_true(accepts_field(at, end - 16 - 8, 8, 0));
		assert_false(accepts_field(at, end - 16, 1, 0));
	}
	assert_true(accepts_field(AT(method_const), 0xfff8, 8, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(registers_must_be_real),
		cmocka_unit_test(rules),
		cmocka_unit_test(rows),
		cmocka_unit_test(ranges),
		cmocka_unit_test(threads),
		cmocka_unit_test(heaps_and_addresses),
		cmocka_unit_test(sizes_and_registers),
		cmocka_unit_test(chunks),
		cmocka_unit_test(every_field),
		cmocka_unit_test(blob_fields_lie_in_the_header),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
