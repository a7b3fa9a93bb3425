// SPDX-License-Identifier: GPL-2.0
#include "profile/ends.h"

#include <glib.h>

#include "uapi/jstack.h"

const char *end_name(unsigned int end)
{
	static const char *const names[] = {
		[JSTACK_END_ROOT] = "root",
		[JSTACK_END_TRUNCATED] = "truncated",
		[JSTACK_END_STARTING] = "starting",
		[JSTACK_END_REGISTERS] = "registers",
		[JSTACK_END_MEMORY] = "memory",
		[JSTACK_END_STACK] = "stack",
		[JSTACK_END_UNKNOWN_CODE] = "unknown_code",
		[JSTACK_END_NATIVE] = "native",
		[JSTACK_END_STUB] = "stub",
		[JSTACK_END_COMPILED] = "compiled",
		[JSTACK_END_INTERPRETED] = "interpreted",
		[JSTACK_END_ENTRY] = "entry",
		[JSTACK_END_DEOPT] = "deopt",
		[JSTACK_END_CONTINUATION] = "continuation",
		[JSTACK_END_BUDGET] = "budget",
	};

	return end < G_N_ELEMENTS(names) ? names[end] : "unknown";
}

const char *gap_name(unsigned int gap)
{
	static const char *const names[] = {
		"unknown",
		[JSTACK_GAP_NATIVE] = "native",
		[JSTACK_GAP_FROZEN] = "frozen",
		[JSTACK_GAP_KERNEL] = "kernel",
	};

	return names[gap < G_N_ELEMENTS(names) ? gap : 0];
}
