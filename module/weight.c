// SPDX-License-Identifier: GPL-2.0
/*
 * Objects that fit in a thread's buffer are never seen. The first that does not
 * fit is the one across the buffer's end, so it is a fair draw of one byte, and
 * stands for the buffer. That holds even if it is then placed outside: to give
 * the buffer to whichever object opens the next would favour small ones.
 *
 * It cannot stand for the last @size bytes, where nothing so large would fit.
 * Those are left for the next object that misses. An object larger than the
 * buffer therefore stands only for itself, and no byte is counted twice.
 */
#include <linux/kernel.h>
#include <linux/random.h>
#include <linux/sched.h>

#include "bounds.h"
#include "weight.h"

/* Two threads may race for a slot. One then loses a buffer, as on eviction. */
static u64 *slot_of(struct js_weights *weights, u32 tid, u64 *unclaimed)
{
	u64 *set = weights->sets[tid % JS_WEIGHT_SETS];

	for (u32 i = 0; i < JS_WEIGHT_WAYS; i++) {
		u64 slot = READ_ONCE(set[i]);

		/* Ways fill in order, and are never emptied. */
		if (!slot || upper_32_bits(slot) == tid) {
			*unclaimed = lower_32_bits(slot);
			return &set[i];
		}
	}
	*unclaimed = 0;
	return &set[get_random_u32() % JS_WEIGHT_WAYS];
}

u64 js_weigh(struct js_weights *weights, u64 size, u64 buffer, u64 period)
{
	u64 unclaimed, weight;
	u64 *slot = slot_of(weights, current->pid, &unclaimed);

	weight = clamp_t(u64, size, unclaimed, JS_MAX_PERIOD);
	unclaimed = min(size, unclaimed) + (buffer > size ? buffer - size : 0);
	WRITE_ONCE(*slot,
		   (u64)current->pid << 32 | min_t(u64, unclaimed, U32_MAX));

	if (weight >= period)
		return weight;
	/* Kept by a chance of weight in period, it stands for a whole period. */
	return get_random_u64() % period < weight ? period : 0;
}
