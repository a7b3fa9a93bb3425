/* SPDX-License-Identifier: GPL-2.0 */
/* The classes that the JIT has seen a method's parameters have, from its MethodData. */
#ifndef KJSTACK_HOTSPOT_TYPE_PROFILE_H
#define KJSTACK_HOTSPOT_TYPE_PROFILE_H

#include "hotspot/java_method.h"

struct parameter_profile {
	uint64_t slot;
	char *declared; /* its type, "this" or NULL */
	char *seen;	/* the name of the one class, or NULL */
	bool has_seen_one;
	bool has_seen_several;
	bool has_seen_null;
};

/* Fails, and names the field, if this JVM does not export its profiles. */
bool type_profiles_are_readable(struct jvm *jvm, GError **error);

/* Its struct parameter_profile, to be unreffed; or NULL, with the reason. */
GArray *type_profile_read(struct jvm *jvm, const struct java_method *method,
			  const char **why_not);

#endif
