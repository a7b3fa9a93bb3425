// SPDX-License-Identifier: GPL-2.0
/*
 * Taking a CPU offline detaches its events for good, and a hotplug callback
 * cannot make new ones without risking deadlock. So the callback only notes
 * that the CPU is back, and a worker replaces its events.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/cred.h>
#include <linux/ktime.h>
#include <linux/moduleparam.h>
#include <linux/workqueue.h>

#include "events.h"
#include "handler.h"
#include "params.h"
#include "probe.h"

/* Covers the list, and each listed session's samplers[] and their events. */
static DEFINE_MUTEX(events_lock);
static LIST_HEAD(running_sessions);

static struct cpumask returned_cpus;
static int hotplug_state;

static int open_event(struct js_sampler *sampler)
{
	const struct jstack_config *config = &sampler->sampling->config;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = config->event_type,
		.config = config->event_config,
		.sample_period = config->period,
		/* Some PMUs refuse it. The handler skips idle tasks anyway. */
		.exclude_idle = config->event_type == PERF_TYPE_SOFTWARE,
		.exclude_guest = true,
	};
	const struct cred *caller;
	struct perf_event *event;

	/* perf checks the current task, which may be anyone: ask as the opener. */
	caller = override_creds(sampler->sampling->opener);
	event = perf_event_create_kernel_counter(&attr, sampler->cpu, NULL,
						 js_handle_overflow, sampler);
	revert_creds(caller);
	if (IS_ERR(event))
		return PTR_ERR(event);
	/* Only the system call checks this. Such an event would never fire. */
	if (event->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT) {
		perf_event_release_kernel(event);
		return -EOPNOTSUPP;
	}
	sampler->event = event;
	return 0;
}

static void close_event(struct js_sampler *sampler)
{
	if (!sampler || !sampler->event)
		return;
	perf_event_release_kernel(sampler->event);
	sampler->event = NULL;
}

static void close_events(struct js_sampling *sampling)
{
	unsigned int cpu;

	for_each_cpu(cpu, &sampling->cpus)
		close_event(sampling->samplers[cpu]);
}

/* An offline CPU gets its memory now, while the caller's cgroup pays. */
static int equip_cpu(struct js_sampling *sampling, unsigned int cpu)
{
	struct js_sampler *sampler = sampling->samplers[cpu];
	int err;

	if (!sampler) {
		sampler = js_sampler_create(sampling, cpu);
		if (IS_ERR(sampler))
			return PTR_ERR(sampler);
		/* Pairs with js_sampler_of(). */
		smp_store_release(&sampling->samplers[cpu], sampler);
	}
	if (sampler->event || !sampling->config.period ||
	    !READ_ONCE(js_enabled) || !cpu_online(cpu))
		return 0;

	/* ENODEV: the CPU is on its way down, or up, and then we shall hear. */
	err = open_event(sampler);
	if (err == -ENODEV && !cpu_active(cpu))
		return 0;
	sampler->refused = err;
	return err;
}

/* A hybrid processor's small cores may lack an event that its large ones have. */
static int equip_cpus(struct js_sampling *sampling)
{
	bool has_event = false;
	unsigned int cpu;
	int lacking = 0;

	for_each_cpu_and(cpu, &sampling->cpus, cpu_present_mask) {
		int err = equip_cpu(sampling, cpu);

		if (err == -ENOENT || err == -EINVAL || err == -EOPNOTSUPP)
			lacking = err;
		else if (err)
			return err;
		else if (sampling->samplers[cpu]->event)
			has_event = true;
	}
	return has_event ? 0 : lacking;
}

/* Brings the session's time with sampling switched off up to now. */
static void count_disabled_time(struct js_sampling *sampling)
{
	u64 now = ktime_get_ns();

	if (sampling->disabled_since)
		sampling->disabled_ns += now - sampling->disabled_since;
	sampling->disabled_since = READ_ONCE(js_enabled) ? 0 : now;
}

int js_events_start(struct js_sampling *sampling)
{
	int err;

	mutex_lock(&events_lock);
	err = equip_cpus(sampling);
	if (err) {
		close_events(sampling);
	} else {
		list_add(&sampling->running, &running_sessions);
		count_disabled_time(sampling);
	}
	mutex_unlock(&events_lock);

	/* perf's word for an event that no PMU of this machine has. */
	return err == -ENOENT ? -EOPNOTSUPP : err;
}

void js_events_stop(struct js_sampling *sampling)
{
	mutex_lock(&events_lock);
	list_del_init(&sampling->running);
	close_events(sampling);
	count_disabled_time(sampling);
	mutex_unlock(&events_lock);
}

void js_events_add_stats(struct js_sampling *sampling,
			 struct jstack_stats *stats)
{
	unsigned int cpu;

	mutex_lock(&events_lock);
	if (!list_empty(&sampling->running))
		count_disabled_time(sampling);
	stats->disabled_ns += sampling->disabled_ns;
	for_each_cpu_and(cpu, &sampling->cpus, cpu_online_mask)
		if (sampling->samplers[cpu] && sampling->samplers[cpu]->refused)
			stats->unsampled_cpus++;
	mutex_unlock(&events_lock);
}

static void refresh_cpu(unsigned int cpu)
{
	bool stale = cpumask_test_and_clear_cpu(cpu, &returned_cpus);
	struct js_sampling *sampling;

	list_for_each_entry(sampling, &running_sessions, running) {
		int err;

		if (!cpumask_test_cpu(cpu, &sampling->cpus))
			continue;
		if (stale || !READ_ONCE(js_enabled))
			close_event(sampling->samplers[cpu]);

		err = equip_cpu(sampling, cpu);
		if (err)
			pr_notice_ratelimited(
				"jstack: cannot sample CPU %u: error %d\n", cpu,
				err);
	}
}

/* Brings every session in line with js_enabled and with the online CPUs. */
static void refresh_events(void)
{
	struct js_sampling *sampling;
	unsigned int cpu;

	mutex_lock(&events_lock);
	list_for_each_entry(sampling, &running_sessions, running)
		count_disabled_time(sampling);
	for_each_present_cpu(cpu)
		refresh_cpu(cpu);
	mutex_unlock(&events_lock);
}

/* When the write returns, no timer, counter or breakpoint of ours is left. */
static int set_enabled(const char *text, const struct kernel_param *param)
{
	int err = param_set_bool(text, param);

	if (err)
		return err;
	refresh_events();
	js_probes_refresh();
	return 0;
}

static const struct kernel_param_ops enabled_ops = {
	.set = set_enabled,
	.get = param_get_bool,
};

module_param_cb(enabled, &enabled_ops, &js_enabled, 0644);
MODULE_PARM_DESC(enabled, "Take samples; N pauses every session (default Y)");

static void refresh_after_hotplug(struct work_struct *work)
{
	refresh_events();
}

static DECLARE_WORK(hotplug_work, refresh_after_hotplug);

static int cpu_came_online(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &returned_cpus);
	schedule_work(&hotplug_work);
	return 0;
}

int js_events_init(void)
{
	hotplug_state = cpuhp_setup_state_nocalls(
		CPUHP_AP_ONLINE_DYN, "jstack:online", cpu_came_online, NULL);
	return min(hotplug_state, 0);
}

void js_events_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	cancel_work_sync(&hotplug_work);
}
