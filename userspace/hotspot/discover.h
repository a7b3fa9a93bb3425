/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the JVMs on this host: the processes that have libjvm.so mapped. */
#ifndef KJSTACK_HOTSPOT_DISCOVER_H
#define KJSTACK_HOTSPOT_DISCOVER_H

#include "proc/process.h"

/* The strings are valid UTF-8, but still the target's text. */
struct jvm_listing {
	pid_t pid;
	char *release;	 /* or NULL */
	char *main;	 /* its class, module or jar; else the program's name */
	char *container; /* or NULL */
};

/*
 * struct jvm_listing, by pid. @cgroup is NULL, a path under the cgroup mount or
 * one as in /proc/PID/cgroup; its descendants count.
 */
GArray *discover_jvms(const char *cgroup, GError **error);

/* The one JVM whose main class or jar is @main_class, with or without its path. */
bool discover_by_name(const char *main_class, pid_t *pid, GError **error);

/* The short id or the name of its container, or NULL on the host. */
char *discover_container(struct process *process);

/* The code of libjvm.so among @mappings, or NULL. */
const struct mapping *discover_libjvm(const GArray *mappings);

/* Does @name, from the user, mean a listing's @main? */
bool discover_name_matches(const char *name, const char *main);

/* Watches for JVMs, cheaply enough to be polled once a second. */
struct discovery;

struct discovery *discovery_new(const char *cgroup, GError **error);
void discovery_free(struct discovery *discovery);
/* The pid_t of every JVM that there is now, old and new, in order; to be freed. */
GArray *discovery_poll(struct discovery *discovery);

#endif
