/* SPDX-License-Identifier: GPL-2.0 */
/* What a reader says about a target's threads. A list never changes. */
#ifndef JSTACK_THREADS_H
#define JSTACK_THREADS_H

#include "quota.h"
#include "uapi/jstack.h"

struct js_threads {
	u32 count;
	struct jstack_thread sorted[];
};

/* Free it with js_free_rcu(). */
struct js_threads *js_threads_create(struct js_quota *quota,
				     const struct jstack_threads *request);

/* @threads may be NULL. */
const struct jstack_thread *js_threads_find(const struct js_threads *threads,
					    u32 own_tid);

#endif
