/* SPDX-License-Identifier: GPL-2.0 */
/* The classes that the JIT has seen a method's parameters have. */
#ifndef KJSTACK_INSPECT_PARAMETER_TYPES_H
#define KJSTACK_INSPECT_PARAMETER_TYPES_H

#include "hotspot/java_method.h"
#include "hotspot/jvm.h"

/* Fails, and names the field, if this JVM does not export its profiles. */
bool parameter_types_are_readable(struct jvm *jvm, GError **error);

/* A line for each profiled parameter of the Method at @addr, or why there is none. */
void parameter_types_report(GString *report, struct jvm *jvm, uint64_t addr,
			    const struct java_method *method);

#endif
