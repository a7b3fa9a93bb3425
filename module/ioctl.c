// SPDX-License-Identifier: GPL-2.0
/* Carries each ioctl's structure in and out, whatever size the caller has. */
#include <linux/nospec.h>

#include "arch.h"
#include "bounds.h"
#include "ioctl.h"
#include "kernel_stack.h"
#include "params.h"
#include "registers.h"

union argument {
	struct jstack_info info;
	struct jstack_config config;
	struct jstack_stats stats;
	struct jstack_table table;
	u32 table_id;
	struct jstack_target target;
	u64 cookie;
	struct jstack_map map;
	struct jstack_threads threads;
	struct jstack_registers registers;
	struct jstack_kernel_symbol symbol;
	struct jstack_resting resting;
	struct jstack_probe probe;
};

static int get_info(struct js_session *session, union argument *arg)
{
	arg->info = (struct jstack_info){
		.abi_version = JSTACK_ABI_VERSION,
		.oldest_abi_version = JSTACK_ABI_VERSION,
		.arch = JS_ARCH,
		.min_period_ns = JS_MIN_PERIOD,
		.max_memory = js_quota_limit(),
		.max_depth = JSTACK_MAX_DEPTH,
		.max_sessions = JS_MAX_SESSIONS,
		.max_targets = JS_MAX_TARGETS,
		.max_tables = JS_MAX_TABLES,
		.max_rows = JS_MAX_ROWS,
		.max_rules = JS_MAX_RULES,
		.max_ranges = JS_MAX_RANGES,
		.max_threads = JS_MAX_THREADS,
		.max_ring_bytes = JS_MAX_RING_BYTES,
		.duty_cycle_percent = READ_ONCE(js_duty_cycle_percent),
	};
	if (js_session_may_see_kernel(session))
		arg->info.flags |= JSTACK_INFO_KERNEL_FRAMES;
	if (!READ_ONCE(js_enabled))
		arg->info.flags |= JSTACK_INFO_DISABLED;
	return 0;
}

static int start(struct js_session *session, union argument *arg)
{
	return js_session_start(session, &arg->config);
}

static int stop(struct js_session *session, union argument *arg)
{
	return js_session_stop(session);
}

static int get_stats(struct js_session *session, union argument *arg)
{
	arg->stats = (struct jstack_stats){};
	js_session_add_stats(session, &arg->stats);
	return 0;
}

static int add_table(struct js_session *session, union argument *arg)
{
	return js_table_add(&session->tables, &session->sampling.quota,
			    &arg->table);
}

static int remove_table(struct js_session *session, union argument *arg)
{
	return js_table_remove(&session->tables, arg->table_id);
}

static int add_target(struct js_session *session, union argument *arg)
{
	return js_target_add(&session->sampling.targets,
			     &session->sampling.quota, &arg->target);
}

static int remove_target(struct js_session *session, union argument *arg)
{
	struct js_target *target =
		js_target_named(&session->sampling.targets, arg->cookie);

	if (!target)
		return -ENOENT;
	js_probes_remove(&session->probes, target);
	js_target_remove(&session->sampling.targets, target);
	return 0;
}

static int set_map(struct js_session *session, union argument *arg)
{
	struct js_target *target =
		js_target_named(&session->sampling.targets, arg->map.cookie);
	struct js_map *map;

	if (!target)
		return -ENOENT;
	map = js_map_create(&session->tables, &session->sampling.quota,
			    &arg->map);
	if (IS_ERR(map))
		return PTR_ERR(map);
	js_target_set_map(target, map);
	return 0;
}

static int set_threads(struct js_session *session, union argument *arg)
{
	struct js_target *target = js_target_named(&session->sampling.targets,
						   arg->threads.cookie);
	struct js_threads *threads;

	if (!target)
		return -ENOENT;
	threads = js_threads_create(&session->sampling.quota, &arg->threads);
	if (IS_ERR(threads))
		return PTR_ERR(threads);
	js_target_set_threads(target, threads);
	return 0;
}

static int get_registers(struct js_session *session, union argument *arg)
{
	struct js_target *target = js_target_named(&session->sampling.targets,
						   arg->registers.cookie);

	return target ? js_registers_get(target, &arg->registers) : -ENOENT;
}

static int name_kernel_pc(struct js_session *session, union argument *arg)
{
	if (!js_session_may_see_kernel(session))
		return -EPERM;
	return js_kernel_pc_name(&arg->symbol);
}

static int count_resting(struct js_session *session, union argument *arg)
{
	struct js_target *target = js_target_named(&session->sampling.targets,
						   arg->resting.cookie);

	return target ? js_count_resting(target, &arg->resting) : -ENOENT;
}

static int add_probe(struct js_session *session, union argument *arg)
{
	struct js_target *target =
		js_target_named(&session->sampling.targets, arg->probe.cookie);

	return target ? js_probe_add(&session->probes, target, &arg->probe) :
			-ENOENT;
}

struct command {
	unsigned int cmd; /* with our own direction and size */
	int (*run)(struct js_session *session, union argument *arg);
};

/* In order of number. */
static const struct command commands[] = {
	{ JSTACK_GET_INFO, get_info },
	{ JSTACK_START, start },
	{ JSTACK_STOP, stop },
	{ JSTACK_GET_STATS, get_stats },
	{ JSTACK_ADD_TABLE, add_table },
	{ JSTACK_REMOVE_TABLE, remove_table },
	{ JSTACK_ADD_TARGET, add_target },
	{ JSTACK_REMOVE_TARGET, remove_target },
	{ JSTACK_SET_MAP, set_map },
	{ JSTACK_SET_THREADS, set_threads },
	{ JSTACK_GET_REGISTERS, get_registers },
	{ JSTACK_NAME_KERNEL_PC, name_kernel_pc },
	{ JSTACK_COUNT_RESTING, count_resting },
	{ JSTACK_ADD_PROBE, add_probe },
};

static int copy_out(void __user *to, size_t user_size, const void *from,
		    size_t size)
{
	if (copy_to_user(to, from, min(size, user_size)))
		return -EFAULT;
	if (user_size > size && clear_user(to + size, user_size - size))
		return -EFAULT;
	return 0;
}

/* @refusal is what copying the argument has failed with, or 0. */
static int run(const struct command *command, struct js_session *session,
	       union argument *arg, int refusal)
{
	int result;

	if (mutex_lock_interruptible(&session->lock))
		return -ERESTARTSYS;
	/* Even failed set-up shows that the caller wants no default session. */
	if (_IOC_DIR(command->cmd) == _IOC_WRITE)
		js_session_touch(session);
	result = refusal ?: command->run(session, arg);
	mutex_unlock(&session->lock);
	return result;
}

long js_ioctl(struct js_session *session, unsigned int cmd, void __user *user)
{
	unsigned int number = _IOC_NR(cmd);
	const struct command *command;
	union argument arg;
	int result = 0;
	size_t size;

	if (_IOC_TYPE(cmd) != JSTACK_IOCTL_TYPE ||
	    number >= ARRAY_SIZE(commands))
		return -ENOTTY;
	command = &commands[array_index_nospec(number, ARRAY_SIZE(commands))];
	size = min_t(size_t, _IOC_SIZE(command->cmd), sizeof(arg));

	if (_IOC_DIR(command->cmd) != _IOC_READ)
		result =
			copy_struct_from_user(&arg, size, user, _IOC_SIZE(cmd));
	result = run(command, session, &arg, result);
	if (!result && (_IOC_DIR(command->cmd) & _IOC_READ))
		result = copy_out(user, _IOC_SIZE(cmd), &arg, size);
	return result;
}
