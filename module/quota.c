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
	struct page **pages; /* if they were mapped by map_on_node() */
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

static void free_pages_of(struct page **pages, size_t count)
{
	while (count)
		__free_page(pages[--count]);
	kvfree(pages);
}

/* No exported vmalloc() takes both a node and flags. */
static struct block *map_on_node(size_t size, gfp_t gfp, int node)
{
	size_t wanted = size / PAGE_SIZE, count = 0;
	struct page **pages = kvmalloc_array(wanted, sizeof(*pages), JS_GFP);
	struct block *block = NULL;

	while (pages && count < wanted) {
		pages[count] = alloc_pages_node(node, gfp, 0);
		if (!pages[count])
			break;
		count++;
		cond_resched();
	}
	if (count == wanted)
		block = vmap(pages, count, VM_MAP, PAGE_KERNEL);
	if (block)
		block->pages = pages;
	else
		free_pages_of(pages, count);
	return block;
}

static struct block *get_block(size_t size, gfp_t gfp, int node)
{
	struct block *block;

	if (size > MAX_KMALLOC && node != NUMA_NO_NODE)
		return map_on_node(size, gfp, node);
	if (size <= MAX_KMALLOC)
		block = kvmalloc_node(size, gfp, node);
	else /* Linux 6.19 refuses the first flag here. Neither kills anything. */
		block = __vmalloc(size,
				  (gfp & ~__GFP_RETRY_MAYFAIL) | __GFP_NORETRY);
	if (block)
		block->pages = NULL;
	return block;
}

static void *allocate(struct js_quota *quota, size_t size, gfp_t gfp, int node)
{
	struct block *block;

	size = footprint(sizeof(*block) + size);
	if (!charge(quota, size))
		return ERR_PTR(-EDQUOT);

	block = get_block(size, gfp, node);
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
	return allocate(quota, size, JS_GFP, NUMA_NO_NODE);
}

void *js_zalloc_node(struct js_quota *quota, size_t size, int node)
{
	return allocate(quota, size, JS_GFP | __GFP_ZERO, node);
}

static void free_block(struct rcu_head *rcu)
{
	struct block *block = container_of(rcu, struct block, rcu);
	struct page **pages = block->pages;
	size_t size = block->size;

	atomic_long_sub(size, &block->quota->used);
	if (!pages) {
		kvfree(block);
		return;
	}
	vunmap(block);
	free_pages_of(pages, size / PAGE_SIZE);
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
