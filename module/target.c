// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/pid.h>
#include <linux/sched/mm.h>

#include "bounds.h"
#include "target.h"

/* The leader may have exited before the other threads. */
static struct mm_struct *get_process_mm(struct pid *tgid)
{
	struct task_struct *leader, *thread;
	struct mm_struct *mm = NULL;

	rcu_read_lock();
	leader = pid_task(tgid, PIDTYPE_TGID);
	if (leader) {
		for_each_thread(leader, thread) {
			mm = get_task_mm(thread);
			if (mm)
				break;
		}
	}
	rcu_read_unlock();
	return mm;
}

/* Holds the mm_struct but not the address space, which goes at exit. */
static int hold_process(struct js_target *target, u32 pid)
{
	target->tgid = pid <= INT_MAX ? find_get_pid(pid) : NULL;
	target->mm = get_process_mm(target->tgid);
	if (!target->mm) {
		put_pid(target->tgid);
		return -ESRCH;
	}
	mmgrab(target->mm);
	mmput(target->mm);
	return 0;
}

static void release_process(struct js_target *target)
{
	mmdrop(target->mm);
	put_pid(target->tgid);
}

static bool is_duplicate(struct js_targets *targets,
			 const struct js_target *new)
{
	struct js_target *old;

	list_for_each_entry(old, &targets->all, link)
		if (old->cookie == new->cookie ||
		    (old->mm == new->mm && old->tgid == new->tgid))
			return true;
	return false;
}

int js_target_add(struct js_targets *targets, struct js_quota *quota,
		  const struct jstack_target *request)
{
	struct js_target *target;
	int err;

	if (!request->cookie || request->flags)
		return -EINVAL;
	if (targets->count == JS_MAX_TARGETS)
		return -ENOSPC;

	target = js_zalloc_node(quota, sizeof(*target), NUMA_NO_NODE);
	if (IS_ERR(target))
		return PTR_ERR(target);

	target->cookie = request->cookie;
	err = hold_process(target, request->pid);
	if (err)
		goto err_free;
	if (is_duplicate(targets, target)) {
		err = -EEXIST;
		goto err_release;
	}

	targets->count++;
	list_add(&target->link, &targets->all);
	hlist_add_head_rcu(&target->by_mm,
			   js_target_bucket(targets, target->mm));
	return 0;

err_release:
	release_process(target);
err_free:
	js_free(target);
	return err;
}

struct js_target *js_target_named(struct js_targets *targets, u64 cookie)
{
	struct js_target *target;

	list_for_each_entry(target, &targets->all, link)
		if (target->cookie == cookie)
			return target;
	return NULL;
}

void js_target_set_map(struct js_target *target, struct js_map *map)
{
	js_map_destroy(rcu_replace_pointer(target->map, map, true));
}

void js_target_set_threads(struct js_target *target, struct js_threads *threads)
{
	js_free_rcu(rcu_replace_pointer(target->threads, threads, true));
}

void js_target_remove(struct js_targets *targets, struct js_target *target)
{
	hlist_del_rcu(&target->by_mm);
	list_del(&target->link);
	targets->count--;

	/*
	 * A handler that still sees the target compares these with its own
	 * task's, which were alive while we held ours and so are not reuses.
	 */
	release_process(target);
	js_map_destroy(rcu_dereference_protected(target->map, true));
	js_free_rcu(rcu_dereference_protected(target->threads, true));
	js_free_rcu(target);
}

void js_targets_init(struct js_targets *targets)
{
	INIT_LIST_HEAD(&targets->all);
}

void js_targets_destroy(struct js_targets *targets)
{
	struct js_target *target, *next;

	list_for_each_entry_safe(target, next, &targets->all, link) {
		js_target_remove(targets, target);
		cond_resched();
	}
}
