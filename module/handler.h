/* SPDX-License-Identifier: GPL-2.0 */
/* Where a perf interrupt enters the module. */
#ifndef JSTACK_HANDLER_H
#define JSTACK_HANDLER_H

#include <linux/perf_event.h>

#include "sample.h"

/* The overflow handler. The event's context is its struct js_sampler. */
void js_handle_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs);
/* False if traps alone have used up this CPU's duty cycle. */
bool js_handle_probe(struct js_sampling *sampling, struct js_tick *tick);

#endif
