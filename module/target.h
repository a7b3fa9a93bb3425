/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The processes that a session samples.
 *
 * Changes need the session's lock and never wait for a grace period. The
 * handler runs with interrupts off, which makes it an RCU reader.
 */
#ifndef JSTACK_TARGET_H
#define JSTACK_TARGET_H

#include <linux/hash.h>
#include <linux/rculist.h>
#include <linux/sched/signal.h>

#include "map.h"
#include "threads.h"

#define JS_TARGET_HASH_BITS 10

/*
 * @mm and @tgid are only ever compared. The references keep their addresses
 * from being reused, so exec, exit and pid reuse end the match by themselves.
 */
struct js_target {
	struct hlist_node by_mm;
	struct mm_struct *mm;
	struct pid *tgid;
	u64 cookie;
	struct js_map __rcu *map;
	struct js_threads __rcu *threads;
	struct list_head link;
};

struct js_targets {
	struct list_head all;
	u32 count;
	struct hlist_head by_mm[1 << JS_TARGET_HASH_BITS];
};

void js_targets_init(struct js_targets *targets);
void js_targets_destroy(struct js_targets *targets);

int js_target_add(struct js_targets *targets, struct js_quota *quota,
		  const struct jstack_target *request);
struct js_target *js_target_named(struct js_targets *targets, u64 cookie);
void js_target_remove(struct js_targets *targets, struct js_target *target);

/* The target takes over @map or @threads. */
void js_target_set_map(struct js_target *target, struct js_map *map);
void js_target_set_threads(struct js_target *target,
			   struct js_threads *threads);

static inline struct hlist_head *js_target_bucket(struct js_targets *targets,
						  const struct mm_struct *mm)
{
	return &targets->by_mm[hash_ptr(mm, JS_TARGET_HASH_BITS)];
}

/* A vfork child shares its parent's mm, but not its thread group. */
static inline bool js_target_owns(const struct js_target *target,
				  struct task_struct *task)
{
	return target->mm == task->mm && target->tgid == task_tgid(task);
}

static inline struct js_target *js_current_target(struct js_targets *targets)
{
	struct hlist_head *bucket = js_target_bucket(targets, current->mm);
	struct js_target *target;

	hlist_for_each_entry_rcu(target, bucket, by_mm)
		if (js_target_owns(target, current))
			return target;
	return NULL;
}

#endif
