/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ring of records with one producer, the handler, and one consumer, read().
 *
 * No record wraps. One that starts near the end runs on into slack beyond it,
 * and the bytes that it would have taken at the front go unused. So the walk
 * writes frames straight into the ring, and they are copied only once, to the
 * reader. A record's size is not known beforehand, so the ring counts as full
 * when the largest would not fit.
 *
 * @head and @tail only grow, and only by whole records.
 *
 *   producer                        consumer
 *   load-acquire tail   (A)         load-acquire head    (C)
 *   write the record                copy records out
 *   store-release head  (B)         store-release tail   (D)
 *
 * B pairs with C, so that a record is whole when it is read. D pairs with A,
 * so that it has been read when it is overwritten.
 */
#ifndef JSTACK_RING_H
#define JSTACK_RING_H

#include <linux/cache.h>

#include "quota.h"

struct js_ring {
	u8 *data;
	u32 size;
	u32 max_record;
	u64 head;
	u64 urgent; /* the consumer should not sleep until it has read to here */
	u64 tail;
};

int js_ring_init(struct js_ring *ring, struct js_quota *quota, u32 size,
		 u32 max_record, int node);
void js_ring_destroy(struct js_ring *ring);

/* Returns room for the largest record, or NULL. */
static inline void *js_ring_reserve(struct js_ring *ring)
{
	u64 used = ring->head - smp_load_acquire(&ring->tail); /* A */

	if (used + ring->max_record > ring->size)
		return NULL;
	return ring->data + (ring->head & (ring->size - 1));
}

/* Returns whether to wake the consumer: if @urgent, or a quarter is used. */
static inline bool js_ring_commit(struct js_ring *ring, u32 size, bool urgent)
{
	u64 head = ring->head + size;

	smp_store_release(&ring->head, head); /* B */
	if (!urgent && head - READ_ONCE(ring->tail) < ring->size / 4)
		return false;
	smp_store_release(&ring->urgent, head); /* after B */
	return true;
}

bool js_ring_is_urgent(const struct js_ring *ring);

/*
 * Finds the oldest records that lie in one piece, and stops at the first that
 * brings them to @wanted bytes. Returns their size, for js_ring_consume().
 */
size_t js_ring_peek(const struct js_ring *ring, size_t wanted,
		    const void **records);
void js_ring_consume(struct js_ring *ring, size_t size);

#endif
