// SPDX-License-Identifier: GPL-2.0
/* What -e alloc needs of a live JVM: its two sites, and its classes' names. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
/* The reader has a fail() of its own. */
#undef fail

#include "hotspot/allocation.h"
#include "hotspot/java_class.h"
#include "hotspot/metadata.h"
#include "isa/breakpoint.h"
#include "support/live_jvm.h"

static void assert_class(struct jvm *jvm, uint64_t klass, const char *expected)
{
	struct java_classes *classes = java_classes_new(jvm);
	uint32_t id = JSTACK_METHOD_ID(jvm_field(jvm, klass_symbol(jvm, klass),
						 jvm->layout.symbol_hash),
				       0);
	g_autofree char *name = java_class_sampled(classes, klass, id);
	g_autofree char *unchecked = java_class_sampled(classes, klass, 0);

	assert_string_equal(name, expected);
	assert_string_equal(unchecked, expected);
	assert_null(java_class_sampled(classes, klass, ~id));
	java_classes_free(classes);
}

static void sites_and_classes_are_found(void **state)
{
	struct jstack_probe sites[ALLOCATION_SITES];
	struct live_jvm live;
	uint64_t object;

	assert_true(live_jvm_start(&live, "Names virtual"));
	assert_true(jvm_allocation_sites(live.jvm, sites, NULL));
	assert_string_equal(image_function_at(live.jvm->libjvm,
					      sites[0].addr - live.jvm->bias),
			    "AllocTracer::send_allocation_in_new_tlab");
	assert_string_equal(image_function_at(live.jvm->libjvm,
					      sites[1].addr - live.jvm->bias),
			    "AllocTracer::send_allocation_outside_tlab");

	object = jvm_word(live.jvm, well_known_klass_slot(live.jvm, "Object"));
	assert_class(live.jvm, object, "java/lang/Object");
	assert_class(live.jvm,
		     jvm_member(live.jvm, object,
				"InstanceKlass::_array_klasses"),
		     "java/lang/Object[]");
	live_jvm_finish(&live);
}

static size_t x86_offset(const char *code)
{
	return breakpoint_offset(&isa_x86_64, (const uint8_t *)code,
				 strlen(code), 1U << X86_RDI);
}

#define PUSH_RBP "\x55"
#define PUSH_R15 "\x41\x57"
#define SET_RBP "\x48\x89\xe5"
#define SET_RDI "\x48\x89\xf7"
#define CLEAR_EDI "\x31\xff"
#define BRANCH "\x74\x10"
#define INT3 "\xcc"

static void a_breakpoint_is_on_a_long_instruction_with_the_arguments(void **s)
{
	assert_int_equal(x86_offset(PUSH_RBP SET_RBP PUSH_R15 PUSH_R15), 4);
	assert_int_equal(x86_offset(PUSH_RBP SET_RBP INT3 "\x57" PUSH_R15), 4);
	assert_int_equal(x86_offset(PUSH_RBP SET_RDI PUSH_R15), 1);
	assert_int_equal(x86_offset(PUSH_RBP CLEAR_EDI PUSH_R15), 1);
	assert_int_equal(x86_offset(PUSH_RBP BRANCH PUSH_R15), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sites_and_classes_are_found),
		cmocka_unit_test(
			a_breakpoint_is_on_a_long_instruction_with_the_arguments),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
