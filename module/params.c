// SPDX-License-Identifier: GPL-2.0
#include <linux/cache.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/moduleparam.h>

#include "params.h"

bool js_enabled __read_mostly = true; /* events.c sets it */
unsigned int js_duty_cycle_percent __read_mostly = 2;
unsigned int js_max_memory_mb = 1024;

static int set_duty_cycle(const char *text, const struct kernel_param *param)
{
	unsigned int percent;
	int err = kstrtouint(text, 10, &percent);

	if (err)
		return err;
	if (percent < 1 || percent > 100)
		return -ERANGE;
	WRITE_ONCE(js_duty_cycle_percent, percent);
	return 0;
}

static const struct kernel_param_ops duty_cycle_ops = {
	.set = set_duty_cycle,
	.get = param_get_uint,
};

module_param_cb(duty_cycle_percent, &duty_cycle_ops, &js_duty_cycle_percent,
		0644);
MODULE_PARM_DESC(duty_cycle_percent,
		 "Most of a CPU that samples may take, 1 to 100 (default 2)");

module_param_named(max_memory_mb, js_max_memory_mb, uint, 0644);
MODULE_PARM_DESC(max_memory_mb,
		 "Most kernel memory that a session may hold (default 1024)");
