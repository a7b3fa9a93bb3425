/* SPDX-License-Identifier: GPL-2.0 */
/* Scans /proc for JVMs: the processes that have libjvm.so mapped. */
#ifndef KJSTACK_HOTSPOT_JVM_SCANNER_H
#define KJSTACK_HOTSPOT_JVM_SCANNER_H

#include "proc/process.h"

struct jvm_scanner;

/*
 * @cgroup is NULL, a path under the cgroup mount or one as in /proc/PID/cgroup;
 * its descendants count.
 */
struct jvm_scanner *jvm_scanner_new(const char *cgroup, GError **error);
void jvm_scanner_free(struct jvm_scanner *scanner);
/* The pid_t of every JVM, in order; to be freed. Cheap enough for every second. */
GArray *jvm_scanner_poll(struct jvm_scanner *scanner);

/* The code of libjvm.so among @mappings, or NULL. */
const struct mapping *libjvm_mapping(const GArray *mappings);

#endif
