/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The duty-cycle breaker: a token bucket for one CPU, shared by all sessions.
 *
 * A sample that takes 1 us at 2% is paid off 50 us later. Samples are skipped
 * while the debt reaches further ahead than JS_BREAKER_CREDIT_NS.
 */
#ifndef JSTACK_BREAKER_H
#define JSTACK_BREAKER_H

#include <linux/kernel.h>
#include <linux/time64.h>

#include "params.h"

#define JS_BREAKER_CREDIT_NS (500 * NSEC_PER_MSEC)
/* A guess at what a probe's trap costs, since it is mostly outside our code. */
#define JS_TRAP_NS (2 * NSEC_PER_USEC)

struct js_breaker {
	u64 paid_off_at;
};

static inline bool js_breaker_is_open(const struct js_breaker *breaker, u64 now)
{
	return breaker->paid_off_at > now + JS_BREAKER_CREDIT_NS &&
	       READ_ONCE(js_duty_cycle_percent) < 100;
}

/* A walk gives up after this, so that its debt is within the cap below. */
static inline u64 js_breaker_longest_sample(void)
{
	return JS_BREAKER_CREDIT_NS / 100 * READ_ONCE(js_duty_cycle_percent);
}

static inline void js_breaker_charge(struct js_breaker *breaker, u64 start,
				     u64 cost)
{
	u64 debt = cost * 100 / READ_ONCE(js_duty_cycle_percent);

	/* A hypervisor that stops us in mid-sample must not cost us seconds. */
	debt = min_t(u64, debt, JS_BREAKER_CREDIT_NS);
	breaker->paid_off_at = max(breaker->paid_off_at, start) + debt;
}

/* Samples stop at the credit, so only traps can take the debt to twice that. */
static inline bool js_breaker_charge_trap(struct js_breaker *breaker, u64 now)
{
	if (js_breaker_is_open(breaker, now + JS_BREAKER_CREDIT_NS))
		return false;
	js_breaker_charge(breaker, now, JS_TRAP_NS);
	return true;
}

#endif
