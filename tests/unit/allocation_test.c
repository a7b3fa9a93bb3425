// SPDX-License-Identifier: GPL-2.0
/* What -e alloc needs of a live JVM: its two sites, and its classes' names. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
/* The reader has a fail() of its own. */
#undef fail

#include "hotspot/allocation.h"
#include "hotspot/java_class.h"
#include "hotspot/metadata.h"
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sites_and_classes_are_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
