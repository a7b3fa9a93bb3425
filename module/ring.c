// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/kernel.h>

#include "ring.h"
#include "uapi/jstack.h"

int js_ring_init(struct js_ring *ring, struct js_quota *quota, u32 size,
		 u32 max_record, int node)
{
	u8 *data = js_zalloc_node(quota, size + max_record, node);

	if (IS_ERR(data))
		return PTR_ERR(data);

	*ring = (struct js_ring){
		.data = data,
		.size = size,
		.max_record = max_record,
	};
	return 0;
}

void js_ring_destroy(struct js_ring *ring)
{
	js_free(ring->data);
}

bool js_ring_is_urgent(const struct js_ring *ring)
{
	/* Pairs with js_ring_commit(): C then sees at least this much. */
	return smp_load_acquire(&ring->urgent) > READ_ONCE(ring->tail);
}

size_t js_ring_peek(const struct js_ring *ring, size_t wanted,
		    const void **records)
{
	size_t used = smp_load_acquire(&ring->head) - ring->tail; /* C */
	size_t offset = ring->tail & (ring->size - 1);
	size_t enough = min(wanted, ring->size - offset);
	const void *first = ring->data + offset;
	size_t size = 0;

	*records = first;
	if (used <= enough)
		return used;

	while (size < enough)
		size += ((const struct jstack_record *)(first + size))->size;
	return size;
}

void js_ring_consume(struct js_ring *ring, size_t size)
{
	smp_store_release(&ring->tail, ring->tail + size); /* D */
}
