// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/perf_event.h>

#include "bounds.h"
#include "config.h"
#include "upload.h"

#define KNOWN_FLAGS                                                \
	(JSTACK_START_KERNEL_FRAMES | JSTACK_START_ALL_PROCESSES | \
	 JSTACK_START_DESCENDANTS | JSTACK_START_LAZY_WAKEUP |     \
	 JSTACK_START_ABSENT_PAGES | JSTACK_START_PROBES)

#define DEFAULT_RING_BYTES SZ_512K

/* Other kinds fire where a walk is not safe, as under the runqueue lock. */
static bool is_supported(const struct jstack_config *config)
{
	switch (config->event_type) {
	case PERF_TYPE_SOFTWARE:
		return config->event_config == PERF_COUNT_SW_CPU_CLOCK;
	case PERF_TYPE_HARDWARE:
	case PERF_TYPE_HW_CACHE:
	case PERF_TYPE_RAW:
		return true;
	default:
		return false;
	}
}

u32 js_max_record(const struct jstack_config *config)
{
	u32 frames = config->max_depth, size = sizeof(struct jstack_sample);

	if (config->flags & JSTACK_START_KERNEL_FRAMES)
		frames += JSTACK_MAX_KERNEL_DEPTH;
	if (config->flags & JSTACK_START_ABSENT_PAGES)
		size += sizeof(struct jstack_absent_pages) +
			JSTACK_MAX_ABSENT_PAGES * sizeof(u64);
	if (config->flags & JSTACK_START_PROBES)
		size += sizeof(struct jstack_frame) +
			sizeof(struct jstack_weight);
	return size + frames * sizeof(struct jstack_frame);
}

/* With room for two records, the reader is woken before any is dropped. */
static int resolve_ring(struct jstack_config *config)
{
	u32 max_record = js_max_record(config);

	if (!config->ring_bytes)
		config->ring_bytes = max_t(u32, DEFAULT_RING_BYTES,
					   roundup_pow_of_two(4 * max_record));
	if (!is_power_of_2(config->ring_bytes))
		return -EINVAL;
	if (config->ring_bytes < 2 * max_record ||
	    config->ring_bytes > JS_MAX_RING_BYTES)
		return -ERANGE;
	return 0;
}

/* As for sched_setaffinity(), CPUs that the machine cannot have are ignored. */
static int resolve_cpus(const struct jstack_config *config,
			struct cpumask *cpus)
{
	size_t size = min_t(size_t, config->cpus_bytes, cpumask_size());

	if (!config->cpus != !config->cpus_bytes)
		return -EINVAL;
	if (!config->cpus) {
		cpumask_copy(cpus, cpu_possible_mask);
		return 0;
	}

	cpumask_clear(cpus);
	if (js_upload(cpumask_bits(cpus), config->cpus, size))
		return -EFAULT;
	cpumask_and(cpus, cpus, cpu_possible_mask);
	return cpumask_intersects(cpus, cpu_online_mask) ? 0 : -ENODEV;
}

int js_config_resolve(struct jstack_config *config, struct cpumask *cpus)
{
	bool has_event = config->period ||
			 !(config->flags & JSTACK_START_PROBES);

	if (config->abi_version != JSTACK_ABI_VERSION)
		return -EPROTONOSUPPORT;
	if (config->flags & ~KNOWN_FLAGS)
		return -EINVAL;
	if (has_event && !is_supported(config))
		return -EOPNOTSUPP;
	if ((has_event && config->period < JS_MIN_PERIOD) ||
	    config->period > JS_MAX_PERIOD ||
	    config->max_depth > JSTACK_MAX_DEPTH)
		return -ERANGE;

	if (!config->max_depth)
		config->max_depth = JSTACK_DEFAULT_DEPTH;
	return resolve_ring(config) ?: resolve_cpus(config, cpus);
}
