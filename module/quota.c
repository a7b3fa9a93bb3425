// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/rcupdate.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "params.h"
#include "quota.h"

/* kmalloc() would round a ring or a large table up to twice its size. */
#define MAX_KMALLOC SZ_256K

struct block {
	struct rcu_head rcu;
	struct js_quota *quota;
	size_t size;
	u64 memory[];
};

static struct block *block_of(void *memory)
{
	return memory - offsetof(struct block, memory);
}

u64 js_quota_limit(void)
{
	return (u64)READ_ONCE(js_max_memory_mb) * SZ_1M;
}

static bool try_charge(struct js_quota *quota, size_t size)
{
	if (atomic_long_add_return(size, &quota->used) <= js_quota_limit())
		return true;
	atomic_long_sub(size, &quota->used);
	return false;
}

static bool charge(struct js_quota *quota, size_t size)
{
	if (try_charge(quota, size))
		return true;

	/* What waits for a grace period still counts, so it cannot pile up. */
	rcu_barrier();
	return try_charge(quota, size);
}

/* What the allocator sets aside for @size bytes, at most. */
static size_t footprint(size_t size)
{
	return size > MAX_KMALLOC ? PAGE_ALIGN(size) : roundup_pow_of_two(size);
}

static void *allocate(struct js_quota *quota, size_t size, gfp_t gfp)
{
	struct block *block;

	size = footprint(sizeof(*block) + size);
	if (!charge(quota, size))
		return ERR_PTR(-EDQUOT);

	block = size > MAX_KMALLOC ? __vmalloc(size, gfp) : kvmalloc(size, gfp);
	if (!block) {
		atomic_long_sub(size, &quota->used);
		return ERR_PTR(-ENOMEM);
	}
	block->quota = quota;
	block->size = size;
	return block->memory;
}

void *js_alloc(struct js_quota *quota, size_t size)
{
	return allocate(quota, size, JS_GFP);
}

void *js_zalloc(struct js_quota *quota, size_t size)
{
	return allocate(quota, size, JS_GFP | __GFP_ZERO);
}

static void free_block(struct rcu_head *rcu)
{
	struct block *block = container_of(rcu, struct block, rcu);

	atomic_long_sub(block->size, &block->quota->used);
	kvfree(block);
}

void js_free(void *memory)
{
	if (memory)
		free_block(&block_of(memory)->rcu);
}

void js_free_rcu(void *memory)
{
	if (memory)
		call_rcu(&block_of(memory)->rcu, free_block);
}
