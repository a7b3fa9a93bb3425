/* SPDX-License-Identifier: GPL-2.0 */
/* The module's parameters. They change at any time: use READ_ONCE(). */
#ifndef JSTACK_PARAMS_H
#define JSTACK_PARAMS_H

#include <linux/types.h>

extern bool js_enabled;
extern unsigned int js_duty_cycle_percent;
extern unsigned int js_max_memory_mb;

#endif
