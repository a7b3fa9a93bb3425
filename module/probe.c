// SPDX-License-Identifier: GPL-2.0
/*
 * A uprobe belongs to a file, but its filter keeps the breakpoint to the address
 * space of one target, in a private copy of the page.
 *
 * Only a worker sets and lifts breakpoints. The kernel does both through page
 * faults that a fatal signal ends, so a killed reader would leave its own behind.
 *
 * Skipping samples does not make traps cheaper. So if traps alone take more than
 * the duty cycle, the session's breakpoints are lifted for a time: a back-off.
 */
#include <linux/ktime.h>

#include "bounds.h"
#include "handler.h"
#include "params.h"
#include "probe.h"
#include "uprobe.h"
#include "weight.h"

struct js_probe {
	struct js_uprobe uprobe;
	struct jstack_probe request;
	struct js_probes *owner;
	struct js_target *target; /* outlives the probe */
	struct list_head link;
	bool is_set;
	bool is_leaving;
	int error; /* why it could not be set; it is not tried again */
};

/* Covers these, and each probe's last four fields. */
static DEFINE_MUTEX(probes_lock);
static LIST_HEAD(all_probes);
static u32 nr_probes;

static bool is_wanted(const struct js_probe *probe)
{
	return READ_ONCE(js_enabled) && !probe->owner->are_lifted &&
	       !probe->is_leaving && !probe->error;
}

static void lift_unwanted(void)
{
	struct js_probe *probe;
	bool any = false;

	list_for_each_entry(probe, &all_probes, link) {
		if (!probe->is_set || is_wanted(probe))
			continue;
		js_uprobe_unregister(&probe->uprobe);
		probe->is_set = false;
		any = true;
	}
	if (any)
		js_uprobes_sync();
}

static void set_wanted(void)
{
	struct js_probe *probe;

	list_for_each_entry(probe, &all_probes, link) {
		if (probe->is_set || !is_wanted(probe))
			continue;
		probe->error = js_uprobe_register(&probe->uprobe);
		probe->is_set = !probe->error;
		if (probe->error)
			atomic_inc(&probe->owner->failed);
	}
}

static void refresh(struct work_struct *work)
{
	mutex_lock(&probes_lock);
	lift_unwanted();
	set_wanted();
	mutex_unlock(&probes_lock);
}

/* With shared work, flush_work() could miss what another caller is queueing. */
void js_probes_refresh(void)
{
	struct work_struct work;

	INIT_WORK_ONSTACK(&work, refresh);
	queue_work(system_long_wq, &work);
	flush_work(&work);
	destroy_work_on_stack(&work);
}

static void begin_backoff(struct js_probes *probes)
{
	spin_lock(&probes->backoff_lock);
	if (!probes->backoff_since) {
		WRITE_ONCE(probes->backoff_since, ktime_get_ns());
		queue_delayed_work(system_long_wq, &probes->backoff_work, 0);
	}
	spin_unlock(&probes->backoff_lock);
}

static u64 total_backoff_ns(const struct js_probes *probes)
{
	u64 since = probes->backoff_since;

	return probes->backoff_ns + (since ? ktime_get_ns() - since : 0);
}

static void end_backoff(struct js_probes *probes)
{
	spin_lock(&probes->backoff_lock);
	probes->backoff_ns = total_backoff_ns(probes);
	WRITE_ONCE(probes->backoff_since, 0);
	spin_unlock(&probes->backoff_lock);
}

/* Runs twice for each back-off: to lift the breakpoints, and to set them again. */
static void turn_backoff(struct work_struct *work)
{
	struct js_probes *probes =
		container_of(work, struct js_probes, backoff_work.work);

	mutex_lock(&probes_lock);
	probes->are_lifted = !probes->are_lifted;
	mutex_unlock(&probes_lock);
	refresh(work);
	if (probes->are_lifted)
		queue_delayed_work(system_long_wq, &probes->backoff_work,
				   msecs_to_jiffies(JSTACK_PROBE_BACKOFF_MS));
	else
		end_backoff(probes);
}

static bool belongs_in(JS_FILTER_ARGS(consumer, mm))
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
	/* As a back-off begins or ends, half the probes would skew the picture. */
	if (!js_target_owns(probe->target, current) ||
	    READ_ONCE(probe->owner->backoff_since))
		return 0;

	js_dwarf_regs(values, regs);
	tick.klass = values[request->class_register];
	tick.weight =
		js_weigh(probe->owner->weights, values[request->size_register],
			 values[request->buffer_register], request->period);
	if (!js_handle_probe(probe->owner->sampling, &tick))
		begin_backoff(probe->owner);
	return 0;
}

static int check_request(const struct js_probes *probes,
			 const struct jstack_probe *request)
{
	if (!probes->weights || request->class_register >= JSTACK_NR_REGS ||
	    request->size_register >= JSTACK_NR_REGS ||
	    request->buffer_register > JSTACK_NO_REGISTER || request->reserved)
		return -EINVAL;
	if (!request->period || request->period > JS_MAX_PERIOD)
		return -ERANGE;
	return 0;
}

static int enlist(struct js_probe *probe)
{
	struct js_probe *other;
	int err;

	mutex_lock(&probes_lock);
	err = nr_probes < JS_MAX_PROBES ? 0 : -ENOSPC;
	list_for_each_entry(other, &all_probes, link)
		if (other->target == probe->target &&
		    js_probe_site_equals(&other->uprobe.site,
					 &probe->uprobe.site))
			err = -EEXIST;
	if (!err) {
		list_add(&probe->link, &all_probes);
		nr_probes++;
		probe->owner->count++;
	}
	mutex_unlock(&probes_lock);
	return err;
}

static void delist(struct js_probe *probe)
{
	list_del(&probe->link);
	nr_probes--;
	probe->owner->count--;
}

/* One that fails at once is the caller's error, and no loss to count. */
static int set_first_time(struct js_probe *probe)
{
	int err;

	js_probes_refresh();
	mutex_lock(&probes_lock);
	err = probe->error;
	if (err) {
		delist(probe);
		atomic_dec(&probe->owner->failed);
	}
	mutex_unlock(&probes_lock);
	/* The kernel's own code for an instruction that it cannot probe. */
	return err == -ENOTSUPP ? -EOPNOTSUPP : err;
}

static void free_probe(struct js_probe *probe)
{
	js_probe_site_put(&probe->uprobe.site);
	js_free(probe);
}

int js_probe_add(struct js_probes *probes, struct js_target *target,
		 const struct jstack_probe *request)
{
	struct js_probe *probe;
	int err = check_request(probes, request);

	if (err)
		return err;
	probe = js_zalloc_node(&probes->sampling->quota, sizeof(*probe),
			       NUMA_NO_NODE);
	if (IS_ERR(probe))
		return PTR_ERR(probe);

	probe->uprobe.consumer.handler = handle_hit;
	probe->uprobe.consumer.filter = belongs_in;
	probe->request = *request;
	probe->owner = probes;
	probe->target = target;
	err = js_probe_site_get(&probe->uprobe.site, target->mm, request);
	if (!err)
		err = enlist(probe);
	if (!err)
		err = set_first_time(probe);
	if (err)
		free_probe(probe);
	return err;
}

void js_probes_remove(struct js_probes *probes, const struct js_target *target)
{
	struct js_probe *probe, *next;

	if (!probes->count)
		return;
	mutex_lock(&probes_lock);
	list_for_each_entry(probe, &all_probes, link)
		if (probe->owner == probes)
			probe->is_leaving = !target || probe->target == target;
	mutex_unlock(&probes_lock);

	js_probes_refresh();

	mutex_lock(&probes_lock);
	list_for_each_entry_safe(probe, next, &all_probes, link) {
		if (probe->owner != probes || !probe->is_leaving)
			continue;
		delist(probe);
		free_probe(probe);
	}
	mutex_unlock(&probes_lock);
}

void js_probes_add_stats(struct js_probes *probes, struct jstack_stats *stats)
{
	stats->failed_probes += atomic_read(&probes->failed);
	spin_lock(&probes->backoff_lock);
	stats->backoff_ns += total_backoff_ns(probes);
	spin_unlock(&probes->backoff_lock);
}

void js_probes_init(struct js_probes *probes, struct js_sampling *sampling)
{
	probes->sampling = sampling;
	spin_lock_init(&probes->backoff_lock);
	INIT_DELAYED_WORK(&probes->backoff_work, turn_backoff);
}

int js_probes_start(struct js_probes *probes)
{
	struct js_weights *weights;

	if (!(probes->sampling->config.flags & JSTACK_START_PROBES))
		return 0;
	if (!IS_ENABLED(CONFIG_UPROBES))
		return -EOPNOTSUPP;
	weights = js_zalloc_node(&probes->sampling->quota, sizeof(*weights),
				 NUMA_NO_NODE);
	if (IS_ERR(weights))
		return PTR_ERR(weights);
	probes->weights = weights;
	return 0;
}

void js_probes_stop(struct js_probes *probes)
{
	js_probes_remove(probes, NULL);
	cancel_delayed_work_sync(&probes->backoff_work);
	end_backoff(probes);
	js_free(probes->weights);
	probes->weights = NULL;
}
