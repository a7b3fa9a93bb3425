/* SPDX-License-Identifier: GPL-2.0 */
/* Lists the JVMs on this host, with their JDK, main class and container. */
#ifndef KJSTACK_HOTSPOT_JVM_LIST_H
#define KJSTACK_HOTSPOT_JVM_LIST_H

#include "proc/process.h"

/* The strings are valid UTF-8, but still the target's text. */
struct jvm_listing {
	pid_t pid;
	char *release;	 /* or NULL */
	char *main;	 /* its class, module or jar; else the program's name */
	char *container; /* or NULL */
};

/* struct jvm_listing, by pid. @cgroup is as for jvm_scanner_new(). */
GArray *jvm_list(const char *cgroup, GError **error);

/* @text is a pid, or one JVM's main class or jar, with or without its path. */
bool jvm_find(const char *text, pid_t *pid, GError **error);

/* The short id or the name of its container, or NULL on the host. */
char *jvm_container(struct process *process);

/* Does @name, from the user, mean a listing's @main? */
bool jvm_name_matches(const char *name, const char *main);

#endif
