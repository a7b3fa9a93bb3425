/* SPDX-License-Identifier: GPL-2.0 */
/* The settings that a session starts with. */
#ifndef JSTACK_CONFIG_H
#define JSTACK_CONFIG_H

#include <linux/cpumask.h>

#include "uapi/jstack.h"

/* Checks @config, fills in its defaults, and fetches its CPUs. */
int js_config_resolve(struct jstack_config *config, struct cpumask *cpus);
/* The largest record that a session with this configuration can make. */
u32 js_max_record(const struct jstack_config *config);

#endif
