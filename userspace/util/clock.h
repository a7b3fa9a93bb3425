/* SPDX-License-Identifier: GPL-2.0 */
/* Clocks, in microseconds. */
#ifndef KJSTACK_UTIL_CLOCK_H
#define KJSTACK_UTIL_CLOCK_H

#include <glib.h>
#include <stdint.h>
#include <time.h>

static inline int64_t clock_us(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

static inline int64_t thread_cpu_us(void)
{
	return clock_us(CLOCK_THREAD_CPUTIME_ID);
}

/* When to repeat the work done since @start_us, for it to take 1/@share of the time. */
static inline int64_t throttle(int64_t start_us, int share)
{
	return start_us + share * (g_get_monotonic_time() - start_us);
}

#endif
