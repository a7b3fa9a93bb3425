// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>

#include "config.h"
#include "sampler.h"

/* Small enough to come from kmalloc(), as it must. */
static_assert(sizeof(struct js_user_memory) < PAGE_SIZE * 7 / 8);

/* On PREEMPT_RT this runs in a thread, where a wait queue's lock may sleep. */
static void wake_readers(struct irq_work *work)
{
	struct js_sampler *sampler =
		container_of(work, struct js_sampler, wakeup);

	js_wake_readers(sampler->sampling);
}

struct js_sampler *js_sampler_create(struct js_sampling *sampling, u32 cpu)
{
	struct js_sampler *sampler;
	int node = cpu_to_node(cpu), err;

	/* An offline CPU's node may not have been set up. */
	if (node != NUMA_NO_NODE && !node_online(node))
		node = NUMA_NO_NODE;

	sampler = js_zalloc_node(&sampling->quota, sizeof(*sampler), node);
	if (IS_ERR(sampler))
		return sampler;

	sampler->memory = js_zalloc_node(&sampling->quota,
					 sizeof(*sampler->memory), node);
	err = PTR_ERR_OR_ZERO(sampler->memory);
	if (err)
		goto err_free_sampler;

	sampler->walk = js_zalloc_node(&sampling->quota, walk_size(), node);
	err = PTR_ERR_OR_ZERO(sampler->walk);
	if (err)
		goto err_free_memory;

	err = js_ring_init(&sampler->ring, &sampling->quota,
			   sampling->config.ring_bytes,
			   js_max_record(&sampling->config), node);
	if (err)
		goto err_free_walk;

	sampler->sampling = sampling;
	sampler->cpu = cpu;
	walk_init(sampler->walk, JS_ARCH);
	js_vmas_init(&sampler->memory->vmas);
	init_irq_work(&sampler->wakeup, wake_readers);
	return sampler;

err_free_walk:
	js_free(sampler->walk);
err_free_memory:
	js_free(sampler->memory);
err_free_sampler:
	js_free(sampler);
	return ERR_PTR(err);
}

void js_sampler_destroy(struct js_sampler *sampler)
{
	js_vmas_destroy(&sampler->memory->vmas);
	irq_work_sync(&sampler->wakeup);
	js_ring_destroy(&sampler->ring);
	js_free(sampler->walk);
	js_free(sampler->memory);
	js_free(sampler);
}

static void add_stats(struct jstack_stats *total,
		      const struct jstack_stats *stats)
{
	total->samples += READ_ONCE(stats->samples);
	total->dropped += READ_ONCE(stats->dropped);
	total->skipped += READ_ONCE(stats->skipped);
	total->handler_ns += READ_ONCE(stats->handler_ns);
	for (u32 i = 0; i < ARRAY_SIZE(stats->ends); i++)
		total->ends[i] += READ_ONCE(stats->ends[i]);
	for (u32 i = 0; i < ARRAY_SIZE(stats->times); i++)
		total->times[i] += READ_ONCE(stats->times[i]);
}

void js_sampler_add_stats(const struct js_sampler *sampler,
			  struct jstack_stats *total)
{
	add_stats(total, &sampler->stats[JS_FROM_EVENT]);
	add_stats(total, &sampler->stats[JS_FROM_PROBE]);
}
