// SPDX-License-Identifier: GPL-2.0
/*
 * The interrupt: decides whether a tick becomes a sample, and accounts for it.
 *
 * All that it calls runs in a hard interrupt or an NMI, on PREEMPT_RT too. It
 * waits for no lock, allocates nothing, prints nothing, and leaves it to
 * irq_work to wake a reader.
 */
#include <linux/ktime.h>
#include <linux/log2.h>
#include <linux/percpu.h>

#include "breaker.h"
#include "handler.h"
#include "registers.h"
#include "sample.h"

#define MAX_ANCESTORS 64

/* Only the handler writes a counter, but others read it. */
static __always_inline void count(u64 *counter, u64 amount)
{
	WRITE_ONCE(*counter, *counter + amount);
}

struct cpu_state {
	bool busy; /* one session's NMI can land in another's handler */
	struct js_breaker breaker;
};

static DEFINE_PER_CPU(struct cpu_state, cpu_state);

static bool descends_from(const struct pid *ancestor)
{
	struct task_struct *task = current;

	for (u32 i = 0; i < MAX_ANCESTORS && task->pid > 1; i++) {
		task = rcu_dereference_sched(task->real_parent);
		if (task_tgid(task) == ancestor)
			return true;
	}
	return false;
}

static void deliver(struct js_sampler *sampler, const struct js_tick *tick,
		    u64 now)
{
	struct js_sampling *sampling = sampler->sampling;
	struct jstack_sample *sample = js_ring_reserve(&sampler->ring);
	bool urgent;

	if (!sample) {
		count(&sampler->stats.dropped, 1);
		return;
	}

	urgent = js_sample_fill(sample, sampler, tick, now) ||
		 !(sampling->config.flags & JSTACK_START_LAZY_WAKEUP);
	count(&sampler->stats.samples, 1);
	count(&sampler->stats.ends[sample->end % JSTACK_END_MAX], 1);

	if (js_ring_commit(&sampler->ring, sample->record.size, urgent) &&
	    wq_has_sleeper(&sampling->readers))
		irq_work_queue(&sampler->wakeup);
}

static void deliver_within_budget(struct js_sampler *sampler,
				  const struct js_tick *tick,
				  struct js_breaker *breaker)
{
	struct jstack_stats *stats = &sampler->stats;
	u64 start = ktime_get_mono_fast_ns();
	u64 cost;

	if (js_breaker_is_open(breaker, start)) {
		count(&stats->skipped, 1);
		return;
	}

	deliver(sampler, tick, start);

	/* This clock can step back a little in an NMI. */
	cost = clamp_t(s64, ktime_get_mono_fast_ns() - start, 1, U32_MAX);
	js_breaker_charge(breaker, start, cost);
	count(&stats->handler_ns, cost);
	count(&stats->times[ilog2(cost)], 1);
}

static noinline void take_sample(struct js_sampler *sampler,
				 struct js_tick *tick)
{
	struct cpu_state *cpu = this_cpu_ptr(&cpu_state);
	struct pt_regs *regs = tick->regs;

	if (!READ_ONCE(js_enabled) || current->in_execve)
		return;

	if (user_mode(regs))
		tick->user = regs;
	else if (js_user_regs_are_saved(regs))
		tick->user = task_pt_regs(current);
	if (tick->user && !js_is_64bit(tick->user))
		return;

	if (READ_ONCE(cpu->busy)) {
		count(&sampler->stats.skipped, 1);
		return;
	}
	/* An NMI that lands before this store is over before we go on. */
	WRITE_ONCE(cpu->busy, true);
	barrier();
	deliver_within_budget(sampler, tick, &cpu->breaker);
	barrier();
	WRITE_ONCE(cpu->busy, false);
}

/* Whether the session wants the current task although it is no target. */
static bool wants_non_target(struct js_sampling *sampling, struct js_tick *tick)
{
	u32 flags = sampling->config.flags;

	tick->starting = (flags & JSTACK_START_DESCENDANTS) &&
			 descends_from(sampling->starter);
	if (tick->starting)
		return true;
	return (flags & JSTACK_START_ALL_PROCESSES) &&
	       pid_nr_ns(task_tgid(current), sampling->pid_ns);
}

void js_handle_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	struct js_sampler *sampler = event->overflow_handler_context;
	struct js_sampling *sampling = sampler->sampling;
	struct js_tick tick = { .regs = regs };

	if ((current->flags & JS_PF_NO_USER_STACK) || !current->mm)
		return;

	tick.target = js_current_target(&sampling->targets);
	if (tick.target || wants_non_target(sampling, &tick))
		take_sample(sampler, &tick);
}
