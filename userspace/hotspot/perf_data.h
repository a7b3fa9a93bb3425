/* SPDX-License-Identifier: GPL-2.0 */
/* A JVM's performance counters, read from its memory rather than from their file. */
#ifndef KJSTACK_HOTSPOT_PERF_DATA_H
#define KJSTACK_HOTSPOT_PERF_DATA_H

#include "hotspot/jvm.h"

/* The address of a 64-bit counter such as "sun.rt.safepoints", or 0. */
uint64_t perf_data_find(struct jvm *jvm, const char *name);

#endif
