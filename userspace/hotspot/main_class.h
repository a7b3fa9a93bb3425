/* SPDX-License-Identifier: GPL-2.0 */
/* What a JVM is running. */
#ifndef KJSTACK_HOTSPOT_MAIN_CLASS_H
#define KJSTACK_HOTSPOT_MAIN_CLASS_H

#include "hotspot/jvm.h"

/*
 * Its class, module/class or jar, as valid UTF-8 to be freed. NULL while it is
 * loading, or if it is embedded in some other program.
 */
char *jvm_main_class(struct jvm *jvm);

/* The same, given the JVM's own command and the text of /proc/PID/cmdline. */
char *main_class_of(const char *command, const GString *cmdline);

#endif
