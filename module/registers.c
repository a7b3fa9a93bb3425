// SPDX-License-Identifier: GPL-2.0
#include <linux/pid.h>
#include <linux/sched/task.h>

#include "arch.h"
#include "bounds.h"
#include "registers.h"
#include "upload.h"

#define RESTING_BATCH 32

static u64 count_switches(struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

static bool is_on_cpu(struct task_struct *task)
{
#ifdef CONFIG_SMP
	/* Pairs with finish_task(): the switch has been counted by then. */
	return smp_load_acquire(&task->on_cpu);
#else
	return task == current;
#endif
}

/* A task that ran during the copy is still running, or has switched again. */
static int copy_registers(struct task_struct *task,
			  struct jstack_registers *request)
{
	struct pt_regs *user = task_pt_regs(task);
	bool is_64bit;

	request->switches = count_switches(task);
	smp_rmb(); /* the count, then the flag and the registers */
	if (is_on_cpu(task))
		return -EBUSY;

	is_64bit = js_is_64bit(user);
	request->pc = instruction_pointer(user);
	js_dwarf_regs(request->regs, user);

	smp_rmb(); /* the registers, then the flag and the count */
	if (is_on_cpu(task) || count_switches(task) != request->switches)
		return -EBUSY;
	return is_64bit ? 0 : -EOPNOTSUPP;
}

int js_registers_get(const struct js_target *target,
		     struct jstack_registers *request)
{
	struct task_struct *task;
	int err = -ESRCH;

	if (request->reserved)
		return -EINVAL;
	memset(request->regs, 0, sizeof(request->regs));

	rcu_read_lock();
	task = pid_task(find_vpid(request->tid), PIDTYPE_PID);
	if (task) {
		/*
		 * The registers are on the task's kernel stack. It cannot be
		 * freed before exit_mm(), which takes this lock to clear ->mm.
		 */
		task_lock(task);
		if (js_target_owns(target, task) &&
		    !(READ_ONCE(task->flags) & JS_PF_NO_USER_STACK & ~PF_VCPU))
			err = copy_registers(task, request);
		task_unlock(task);
	}
	rcu_read_unlock();
	return err;
}

static bool is_resting(const struct js_target *target, struct pid_namespace *ns,
		       const struct jstack_resting_thread *thread)
{
	struct task_struct *task =
		pid_task(find_pid_ns(thread->tid, ns), PIDTYPE_PID);

	return task && js_target_owns(target, task) && !is_on_cpu(task) &&
	       count_switches(task) == thread->switches;
}

static int count_batch(const struct js_target *target, u64 from, u32 count)
{
	struct pid_namespace *ns = task_active_pid_ns(current);
	struct jstack_resting_thread threads[RESTING_BATCH];
	int i = 0;

	if (js_upload(threads, from, count * sizeof(*threads)))
		return -EFAULT;
	rcu_read_lock();
	while (i < count && !threads[i].reserved &&
	       is_resting(target, ns, &threads[i]))
		i++;
	rcu_read_unlock();
	return i < count && threads[i].reserved ? -EINVAL : i;
}

int js_count_resting(const struct js_target *target,
		     const struct jstack_resting *request)
{
	const size_t size = sizeof(struct jstack_resting_thread);
	int resting = RESTING_BATCH;
	u32 done = 0;

	if (request->reserved)
		return -EINVAL;
	if (request->nr_threads > JS_MAX_THREADS)
		return -ERANGE;

	while (resting == RESTING_BATCH) {
		resting = count_batch(target, request->threads + done * size,
				      min_t(u32, request->nr_threads - done,
					    RESTING_BATCH));
		if (resting < 0)
			return resting;
		done += resting;
		cond_resched();
	}
	return done;
}
