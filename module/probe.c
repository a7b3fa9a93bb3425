// SPDX-License-Identifier: GPL-2.0
/*
 * A uprobe belongs to a file, but its filter keeps the breakpoint to the address
 * space of one target, in a private copy of the page.
 *
 * Skipping samples does not make traps cheaper. So if traps alone take more than
 * the duty cycle, the session's breakpoints are lifted for a while: a rest.
 */
#include <linux/file.h>
#include <linux/magic.h>
#include <linux/sched/mm.h>
#include <linux/workqueue.h>

#include "bounds.h"
#include "handler.h"
#include "params.h"
#include "probe.h"
#include "uprobe.h"
#include "weight.h"

#define REST_JIFFIES msecs_to_jiffies(JSTACK_PROBE_REST_MS)

struct js_probe {
	struct js_uprobe uprobe;
	struct jstack_probe request;
	struct js_probes *owner;
	struct js_target *target; /* outlives the probe */
	struct list_head link;
	bool is_set;
};

/* Covers the list, and each probe's @is_set. */
static DEFINE_MUTEX(probes_lock);
static LIST_HEAD(all_probes);

static void refresh_later(struct work_struct *work)
{
	js_probes_refresh();
}

static DECLARE_DELAYED_WORK(refresh_work, refresh_later);

static unsigned long end_of_rest(void)
{
	return (jiffies + REST_JIFFIES) | 1;
}

static void begin_rest(struct js_probes *probes)
{
	if (cmpxchg(&probes->rest_until, 0, end_of_rest()))
		return;
	atomic_inc(&probes->rests);
	mod_delayed_work(system_long_wq, &refresh_work, 0);
}

/* Ends a rest that is over, and else sees to it that we are asked again. */
static bool is_resting(struct js_probes *probes)
{
	unsigned long until = READ_ONCE(probes->rest_until);

	if (until && time_before(jiffies, until)) {
		queue_delayed_work(system_long_wq, &refresh_work,
				   REST_JIFFIES / 10);
		return true;
	}
	cmpxchg(&probes->rest_until, until, 0);
	return false;
}

static bool is_wanted_in(JS_FILTER_ARGS(consumer, mm))
{
	struct js_probe *probe =
		container_of(consumer, struct js_probe, uprobe.consumer);

	return mm == probe->target->mm;
}

/* In the task that hit the breakpoint. Other tracers' breakpoints come here too. */
static int handle_hit(JS_HANDLER_ARGS(consumer, regs))
{
	struct js_probe *probe =
		container_of(consumer, struct js_probe, uprobe.consumer);
	const struct jstack_probe *request = &probe->request;
	struct js_tick tick = { .regs = regs, .target = probe->target };
	u64 values[JSTACK_NR_REGS + 1] = {};

	/* A forked child has inherited the page. This gives it the original. */
	if (current->mm != probe->target->mm)
		return UPROBE_HANDLER_REMOVE;
	if (!js_target_owns(probe->target, current))
		return 0;

	js_dwarf_regs(values, regs);
	tick.klass = values[request->class_register];
	tick.weight =
		js_weigh(probe->owner->weights, values[request->size_register],
			 values[request->buffer_register], request->period);
	if (!js_handle_probe(probe->owner->sampling, &tick))
		begin_rest(probe->owner);
	return 0;
}

static int set_breakpoint(struct js_probe *probe, bool wanted)
{
	int err = 0;

	if (wanted && !probe->is_set)
		err = js_uprobe_register(&probe->uprobe);
	else if (!wanted && probe->is_set)
		js_uprobe_unregister(&probe->uprobe);
	probe->is_set = wanted && !err;
	return err;
}

static int refresh(struct js_probe *probe)
{
	bool resting = is_resting(probe->owner), was_set = probe->is_set;
	int err = set_breakpoint(probe, !resting && READ_ONCE(js_enabled));

	/* Lifting many takes time, so a rest counts from the last. */
	if (resting && was_set)
		WRITE_ONCE(probe->owner->rest_until, end_of_rest());
	return err;
}

void js_probes_refresh(void)
{
	struct js_probe *probe;

	mutex_lock(&probes_lock);
	list_for_each_entry(probe, &all_probes, link)
		if (refresh(probe))
			pr_notice_ratelimited(
				"jstack: cannot set a probe again\n");
	mutex_unlock(&probes_lock);
}

/*
 * ptrace_may_access() is not exported. But /proc/PID/mem opens only for one who
 * may attach, by the security modules' rules too, and it holds that process's mm.
 */
static bool proves_right_to_trace(int fd, const struct mm_struct *mm)
{
	struct file *file = fget(fd);
	bool proves;

	if (!file)
		return false;
	proves = file_inode(file)->i_sb->s_magic == PROC_SUPER_MAGIC &&
		 !strcmp(file->f_path.dentry->d_name.name, "mem") &&
		 file->private_data == mm;
	fput(file);
	return proves;
}

/* The caller names no file: it is the one whose code the target has at @addr. */
static int find_code(struct js_uprobe *uprobe, struct mm_struct *mm, u64 addr)
{
	const vm_flags_t flags = VM_EXEC | VM_WRITE | VM_MAYSHARE | VM_HUGETLB;
	struct vm_area_struct *vma;

	if (!mmget_not_zero(mm))
		return -ESRCH;
	if (mmap_read_lock_killable(mm)) {
		mmput(mm);
		return -EINTR;
	}
	vma = find_vma(mm, addr);
	if (vma && vma->vm_start <= addr && vma->vm_file &&
	    (vma->vm_flags & flags) == VM_EXEC) {
		uprobe->file = get_file(vma->vm_file);
		uprobe->offset = ((loff_t)vma->vm_pgoff << PAGE_SHIFT) +
				 (addr - vma->vm_start);
	}
	mmap_read_unlock(mm);
	mmput(mm);
	return uprobe->file ? 0 : -EINVAL;
}

static int check_request(const struct js_probes *probes,
			 const struct js_target *target,
			 const struct jstack_probe *request)
{
	if (!probes->weights || request->class_register >= JSTACK_NR_REGS ||
	    request->size_register >= JSTACK_NR_REGS ||
	    request->buffer_register > JSTACK_NO_REGISTER || request->reserved)
		return -EINVAL;
	if (!request->period || request->period > JS_MAX_PERIOD)
		return -ERANGE;
	if (probes->count == JS_MAX_PROBES)
		return -ENOSPC;
	return proves_right_to_trace(request->mem_fd, target->mm) ? 0 : -EPERM;
}

static void free_probe(struct js_probe *probe)
{
	if (probe->uprobe.file)
		fput(probe->uprobe.file);
	js_free(probe);
}

int js_probe_add(struct js_probes *probes, struct js_target *target,
		 const struct jstack_probe *request)
{
	struct js_probe *probe;
	int err = check_request(probes, target, request);

	if (err)
		return err;
	probe = js_zalloc_node(&probes->sampling->quota, sizeof(*probe),
			       NUMA_NO_NODE);
	if (IS_ERR(probe))
		return PTR_ERR(probe);

	probe->uprobe.consumer.handler = handle_hit;
	probe->uprobe.consumer.filter = is_wanted_in;
	probe->request = *request;
	probe->owner = probes;
	probe->target = target;
	err = find_code(&probe->uprobe, target->mm, request->addr);
	if (err)
		goto err_free;

	mutex_lock(&probes_lock);
	err = refresh(probe);
	if (!err)
		list_add(&probe->link, &all_probes);
	mutex_unlock(&probes_lock);
	if (err)
		goto err_free;
	probes->count++;
	return 0;

err_free:
	free_probe(probe);
	/* The kernel's own code for an instruction that it cannot probe. */
	return err == -ENOTSUPP ? -EOPNOTSUPP : err;
}

void js_probes_remove(struct js_probes *probes, const struct js_target *target)
{
	struct js_probe *probe, *next;

	if (!probes->count)
		return;
	mutex_lock(&probes_lock);
	list_for_each_entry_safe(probe, next, &all_probes, link) {
		if (probe->owner != probes ||
		    (target && probe->target != target))
			continue;
		set_breakpoint(probe, false);
		list_del(&probe->link);
		free_probe(probe);
		probes->count--;
	}
	mutex_unlock(&probes_lock);
}

int js_probes_start(struct js_probes *probes, struct js_sampling *sampling)
{
	struct js_weights *weights;

	if (!(sampling->config.flags & JSTACK_START_PROBES))
		return 0;
	if (!IS_ENABLED(CONFIG_UPROBES))
		return -EOPNOTSUPP;
	weights = js_zalloc_node(&sampling->quota, sizeof(*weights),
				 NUMA_NO_NODE);
	if (IS_ERR(weights))
		return PTR_ERR(weights);
	probes->sampling = sampling;
	probes->weights = weights;
	return 0;
}

void js_probes_stop(struct js_probes *probes)
{
	js_probes_remove(probes, NULL);
	js_free(probes->weights);
	probes->weights = NULL;
}

void js_probes_exit(void)
{
	cancel_delayed_work_sync(&refresh_work);
}
