/* SPDX-License-Identifier: GPL-2.0 */
/* Fixed limits, set well above real use. JSTACK_GET_INFO reports most. */
#ifndef JSTACK_BOUNDS_H
#define JSTACK_BOUNDS_H

#include <linux/sizes.h>

#define JS_MAX_SESSIONS 32
#define JS_MAX_TARGETS 1024
#define JS_MAX_TABLES SZ_64K
#define JS_MAX_ROWS SZ_8M
#define JS_MAX_RULES SZ_256K
#define JS_MAX_RANGES SZ_64K
#define JS_MAX_THREADS SZ_128K
#define JS_MAX_RING_BYTES SZ_64M

/* Of all sessions together: the kill switch has to lift them one by one. */
#define JS_MAX_PROBES 256

/* In nanoseconds or in events. */
#define JS_MIN_PERIOD 100000
#define JS_MAX_PERIOD (1ULL << 48)

#endif
