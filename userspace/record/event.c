// SPDX-License-Identifier: GPL-2.0
#include "record/event.h"

#include <linux/perf_event.h>

#define MS 1000000ULL

#define TIMER(name, ...)                                                       \
	{                                                                      \
		name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, __VA_ARGS__ \
	}
#define COUNTER(name, counter, period)                                    \
	{                                                                 \
		name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##counter, period \
	}
#define LOAD_MISSES(name, cache, period)                               \
	{                                                              \
		name, PERF_TYPE_HW_CACHE,                              \
			PERF_COUNT_HW_CACHE_##cache |                  \
				PERF_COUNT_HW_CACHE_OP_READ << 8 |     \
				PERF_COUNT_HW_CACHE_RESULT_MISS << 16, \
			period                                         \
	}

/* A counter's period gives some hundreds of samples a second on a busy CPU. */
static const struct event events[] = {
	TIMER("cpu", 10 * MS),
	TIMER("cpu-clock", 10 * MS),
	TIMER("wall", 50 * MS, EVENT_WALL),
	TIMER("lock", 50 * MS, EVENT_LOCK, WEIGHT_NS),
	TIMER("lock-holder", 50 * MS, EVENT_HOLDER, WEIGHT_NS),
	{ "alloc", .default_period = 512 << 10, EVENT_ALLOC, WEIGHT_BYTES },
	COUNTER("cycles", CPU_CYCLES, 10000000),
	COUNTER("instructions", INSTRUCTIONS, 10000000),
	COUNTER("cache-references", CACHE_REFERENCES, 1000000),
	COUNTER("cache-misses", CACHE_MISSES, 100000),
	COUNTER("branch-instructions", BRANCH_INSTRUCTIONS, 2000000),
	COUNTER("branches", BRANCH_INSTRUCTIONS, 2000000),
	COUNTER("branch-misses", BRANCH_MISSES, 100000),
	COUNTER("bus-cycles", BUS_CYCLES, 1000000),
	COUNTER("ref-cycles", REF_CPU_CYCLES, 10000000),
	LOAD_MISSES("L1-dcache-load-misses", L1D, 1000000),
	LOAD_MISSES("LLC-load-misses", LL, 100000),
	LOAD_MISSES("dTLB-load-misses", DTLB, 100000),
};

const struct event *event_named(const char *name, GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);

	/* asprof's other ways to sample CPU time. */
	if (g_str_equal(name, "itimer") || g_str_equal(name, "ctimer"))
		name = "cpu";
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
		if (g_str_equal(name, events[i].name))
			return &events[i];
		g_string_append_printf(known, "%s%s", i ? ", " : "",
				       events[i].name);
	}
	fail(error, "there is no event '%s'; -e takes %s", name, known->str);
	return NULL;
}

bool event_is_timer(const struct event *event)
{
	return event->type == PERF_TYPE_SOFTWARE;
}

bool event_is_ticked(const struct event *event)
{
	return event->kind == EVENT_WALL || event->kind == EVENT_LOCK ||
	       event->kind == EVENT_HOLDER;
}
