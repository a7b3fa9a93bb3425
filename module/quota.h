/* SPDX-License-Identifier: GPL-2.0 */
/* A session's kernel memory: bounded, and charged to the caller's cgroup. */
#ifndef JSTACK_QUOTA_H
#define JSTACK_QUOTA_H

#include <linux/atomic.h>
#include <linux/gfp.h>
#include <linux/types.h>

/* A profiler's needs are no reason to kill anything: fail instead. */
#define JS_GFP (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

struct js_quota {
	atomic_long_t used;
};

u64 js_quota_limit(void);

/* These return an error pointer on failure. */
void *js_alloc(struct js_quota *quota, size_t size);
/* Prefers @node. Only with NUMA_NO_NODE is what it gives for js_free_rcu(). */
void *js_zalloc_node(struct js_quota *quota, size_t size, int node);

/* These take NULL. The quota must outlive js_free_rcu(): see rcu_barrier(). */
void js_free(void *memory);
void js_free_rcu(void *memory);

#endif
