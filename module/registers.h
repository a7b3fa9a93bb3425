/* SPDX-License-Identifier: GPL-2.0 */
/* The user registers of a thread that is not running, and whether it has run since. */
#ifndef JSTACK_REGISTERS_H
#define JSTACK_REGISTERS_H

#include "target.h"

/* Tasks whose user registers are missing, or say nothing of what they do. */
#ifdef PF_USER_WORKER
#define JS_PF_NO_USER_STACK \
	(PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER | PF_EXITING | PF_VCPU)
#else
#define JS_PF_NO_USER_STACK (PF_KTHREAD | PF_IO_WORKER | PF_EXITING | PF_VCPU)
#endif

int js_registers_get(const struct js_target *target,
		     struct jstack_registers *request);
int js_count_resting(const struct js_target *target,
		     const struct jstack_resting *request);

#endif
