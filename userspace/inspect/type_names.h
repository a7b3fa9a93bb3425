/* SPDX-License-Identifier: GPL-2.0 */
/* Types as Java writes them. Each result is to be freed, and may be NULL. */
#ifndef KJSTACK_INSPECT_TYPE_NAMES_H
#define KJSTACK_INSPECT_TYPE_NAMES_H

#include "hotspot/jvm.h"

/* Where the type that starts a descriptor ends, or NULL if there is none. */
const char *descriptor_skip(const char *descriptor);
/* "long", "java.lang.String[]": the type that starts a descriptor. */
char *descriptor_type_name(const char *descriptor);

/* "java.lang.String", "[I", as Class.getName() has it. */
char *klass_name(struct jvm *jvm, uint64_t klass);
/* The same for an object's class; or "java.lang.Class for NAME". */
char *object_class_name(struct jvm *jvm, uint64_t object);

#endif
