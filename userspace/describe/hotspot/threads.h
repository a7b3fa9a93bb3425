/* SPDX-License-Identifier: GPL-2.0 */
/* A JVM's Java threads. */
#ifndef KJSTACK_DESCRIBE_HOTSPOT_THREADS_H
#define KJSTACK_DESCRIBE_HOTSPOT_THREADS_H

#include "describe/hotspot/jvm.h"

/* struct jstack_thread, sorted by own_tid, each tid once. The caller frees it. */
GArray *jvm_threads(struct jvm *jvm);

/* The whole java.lang.Thread name as valid UTF-8, to be freed; or NULL. */
char *jvm_thread_name(struct jvm *jvm, uint64_t java_thread);

#endif
