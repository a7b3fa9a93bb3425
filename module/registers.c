// SPDX-License-Identifier: GPL-2.0
#include <linux/pid.h>
#include <linux/sched/task.h>

#include "arch.h"
#include "registers.h"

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
