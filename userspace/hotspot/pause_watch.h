/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds a JVM's safepoints by polling. Its performance counters have their number
 * and total length, and libjvm's local symbols describe the latest (JDK 13 on).
 */
#ifndef KJSTACK_HOTSPOT_PAUSE_WATCH_H
#define KJSTACK_HOTSPOT_PAUSE_WATCH_H

#include "hotspot/jvm.h"

struct pause_watch;

/* Borrows @jvm, which is running. NULL if it has neither source. */
struct pause_watch *pause_watch_new(struct jvm *jvm);
void pause_watch_free(struct pause_watch *watch);

/*
 * Appends a struct pause for those that have ended since the last poll. Their times
 * are CLOCK_MONOTONIC, and their causes last until the next poll. Without counters,
 * only the latest has a length.
 */
void pause_watch_poll(struct pause_watch *watch, GArray *pauses);
/* When to poll next so as to tell pauses apart, going by how often they come. */
int64_t pause_watch_due_us(const struct pause_watch *watch);

#endif
