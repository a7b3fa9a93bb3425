// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/pid_namespace.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "bounds.h"
#include "config.h"
#include "events.h"
#include "session.h"

#define DEFAULT_HZ 99

static atomic_t nr_sessions;

/*
 * Kernel counters skip most of perf's checks, and offsets of the caller's choice
 * make a session a reader of any process's memory.
 */
static bool may_open(void)
{
	if (ns_capable_noaudit(&init_user_ns, CAP_PERFMON) &&
	    ns_capable_noaudit(&init_user_ns, CAP_SYS_PTRACE))
		return true;
	return capable(CAP_SYS_ADMIN);
}

bool js_session_may_see_kernel(const struct js_session *session)
{
	return session->opener_has_syslog &&
	       !security_locked_down(LOCKDOWN_PERF);
}

struct js_session *js_session_create(void)
{
	struct js_session *session;
	size_t size = struct_size(session, samplers, nr_cpu_ids);

	if (!may_open())
		return ERR_PTR(-EPERM);
	if (!atomic_add_unless(&nr_sessions, 1, JS_MAX_SESSIONS))
		return ERR_PTR(-EUSERS);

	session = kvzalloc(size, JS_GFP);
	if (!session) {
		atomic_dec(&nr_sessions);
		return ERR_PTR(-ENOMEM);
	}

	mutex_init(&session->lock);
	session->sampling.opener = get_current_cred();
	session->opener_has_syslog =
		ns_capable_noaudit(&init_user_ns, CAP_SYSLOG);
	session->sampling.pid_ns = get_pid_ns(task_active_pid_ns(current));
	atomic_long_set(&session->sampling.quota.used, size);
	init_waitqueue_head(&session->sampling.readers);
	INIT_LIST_HEAD(&session->sampling.running);
	session->sampling.samplers = session->samplers;
	js_stream_init(&session->stream, &session->sampling);
	js_probes_init(&session->probes, &session->sampling);
	js_tables_init(&session->tables);
	js_targets_init(&session->sampling.targets);
	return session;
}

void js_session_touch(struct js_session *session)
{
	if (session->stream.state == JS_UNTOUCHED)
		js_stream_set_state(&session->stream, JS_PREPARING);
}

/* Undoes a start, whole or failed, whose events have gone. */
static void free_samplers(struct js_session *session)
{
	unsigned int cpu;

	synchronize_rcu();
	for_each_cpu(cpu, &session->sampling.cpus) {
		if (session->samplers[cpu])
			js_sampler_destroy(session->samplers[cpu]);
		session->samplers[cpu] = NULL;
	}
	put_pid(session->sampling.starter);
}

int js_session_start(struct js_session *session,
		     const struct jstack_config *config)
{
	int err;

	if (session->stream.state >= JS_RUNNING)
		return -EBUSY;

	session->sampling.config = *config;
	err = js_config_resolve(&session->sampling.config,
				&session->sampling.cpus);
	if (err)
		return err;
	if ((config->flags & JSTACK_START_KERNEL_FRAMES) &&
	    !js_session_may_see_kernel(session))
		return -EPERM;

	session->sampling.starter = get_pid(task_tgid(current));
	err = js_probes_start(&session->probes);
	if (!err)
		err = js_events_start(&session->sampling);
	if (err) {
		js_probes_stop(&session->probes);
		free_samplers(session);
		return err;
	}
	js_stream_set_state(&session->stream, JS_RUNNING);
	return 0;
}

static int start_default(struct js_session *session)
{
	struct jstack_config config = {
		.abi_version = JSTACK_ABI_VERSION,
		.flags = JSTACK_START_ALL_PROCESSES,
		.event_type = PERF_TYPE_SOFTWARE,
		.event_config = PERF_COUNT_SW_CPU_CLOCK,
		.period = NSEC_PER_SEC / DEFAULT_HZ,
	};

	if (js_session_may_see_kernel(session))
		config.flags |= JSTACK_START_KERNEL_FRAMES;
	return js_session_start(session, &config);
}

int js_session_start_default(struct js_session *session)
{
	int err = 0;

	if (js_stream_state(&session->stream) != JS_UNTOUCHED)
		return 0;

	if (mutex_lock_interruptible(&session->lock))
		return -ERESTARTSYS;
	if (session->stream.state == JS_UNTOUCHED)
		err = start_default(session);
	mutex_unlock(&session->lock);
	return err;
}

int js_session_stop(struct js_session *session)
{
	if (session->stream.state < JS_RUNNING)
		return -EINVAL;
	if (session->stream.state == JS_RUNNING) {
		js_events_stop(&session->sampling);
		js_probes_stop(&session->probes);
		js_stream_set_state(&session->stream, JS_STOPPED);
	}
	return 0;
}

void js_session_add_stats(struct js_session *session,
			  struct jstack_stats *stats)
{
	unsigned int cpu;

	stats->memory += atomic_long_read(&session->sampling.quota.used);
	js_probes_add_stats(&session->probes, stats);
	js_events_add_stats(&session->sampling, stats);
	for_each_possible_cpu(cpu) {
		struct js_sampler *sampler =
			js_sampler_of(&session->sampling, cpu);

		if (sampler)
			js_sampler_add_stats(sampler, stats);
	}
}

void js_session_destroy(struct js_session *session)
{
	if (session->stream.state >= JS_RUNNING) {
		js_session_stop(session);
		free_samplers(session);
	}
	js_targets_destroy(&session->sampling.targets);
	js_tables_destroy(&session->tables);

	/* Deferred frees refer to the quota, and to this module's code. */
	rcu_barrier();
	put_pid_ns(session->sampling.pid_ns);
	put_cred(session->sampling.opener);
	kvfree(session);
	atomic_dec(&nr_sessions);
}
