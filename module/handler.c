// SPDX-License-Identifier: GPL-2.0
/*
 * The interrupt: decides whether a tick becomes a sample, and accounts for it.
 *
 * All that it calls runs in a hard interrupt or an NMI, on PREEMPT_RT too, or for
 * a probe with interrupts off. It waits for no lock, allocates nothing, prints
 * nothing, and leaves it to irq_work to wake a reader.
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
	bool busy; /* an NMI can land in another handler */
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

static struct jstack_stats *stats_of(struct js_sampler *sampler,
				     const struct js_tick *tick)
{
	return &sampler->stats[tick->weight ? JS_FROM_PROBE : JS_FROM_EVENT];
}

static void deliver(struct js_sampler *sampler, const struct js_tick *tick,
		    u64 now)
{
	struct js_sampling *sampling = sampler->sampling;
	struct jstack_sample *sample = js_ring_reserve(&sampler->ring);
	bool urgent;

	if (!sample) {
		count(&stats_of(sampler, tick)->dropped, 1);
		return;
	}

	urgent = js_sample_fill(sample, sampler, tick, now) ||
		 !(sampling->config.flags & JSTACK_START_LAZY_WAKEUP);
	count(&stats_of(sampler, tick)->samples, 1);
	count(&stats_of(sampler, tick)->ends[sample->end % JSTACK_END_MAX], 1);

	if (js_ring_commit(&sampler->ring, sample->record.size, urgent) &&
	    wq_has_sleeper(&sampling->readers))
		irq_work_queue(&sampler->wakeup);
}

static void deliver_within_budget(struct js_sampler *sampler,
				  const struct js_tick *tick,
				  struct js_breaker *breaker)
{
	struct jstack_stats *stats = stats_of(sampler, tick);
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
		count(&stats_of(sampler, tick)->skipped, 1);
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

bool js_handle_probe(struct js_sampling *sampling, struct js_tick *tick)
{
	struct js_sampler *sampler;
	unsigned long flags;
	bool affordable;

	/* As in an interrupt. A timer that comes due waits, and loses nothing. */
	local_irq_save(flags);
	affordable = js_breaker_charge_trap(&this_cpu_ptr(&cpu_state)->breaker,
					    ktime_get_mono_fast_ns());
	sampler = js_sampler_of(sampling, smp_processor_id());
	if (sampler && tick->weight)
		take_sample(sampler, tick);
	local_irq_restore(flags);
	return affordable;
}
