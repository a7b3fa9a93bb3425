/* SPDX-License-Identifier: GPL-2.0 */
/* How many allocated bytes one hit of a probe stands for. */
#ifndef JSTACK_WEIGHT_H
#define JSTACK_WEIGHT_H

#include <linux/types.h>

#define JS_WEIGHT_SETS 8192
#define JS_WEIGHT_WAYS 8

/* A cache of each thread's unclaimed bytes, with its tid in the upper half. */
struct js_weights {
	u64 sets[JS_WEIGHT_SETS][JS_WEIGHT_WAYS];
};

/*
 * An object of @size has not fitted in the current thread's buffer. It begins a
 * new one of @buffer bytes, unless that is 0. Returns 0 if it is not sampled.
 */
u64 js_weigh(struct js_weights *weights, u64 size, u64 buffer, u64 period);

#endif
