/* SPDX-License-Identifier: GPL-2.0 */
/* Where a Java class puts its fields. */
#ifndef KJSTACK_HOTSPOT_JAVA_FIELDS_H
#define KJSTACK_HOTSPOT_JAVA_FIELDS_H

#include "hotspot/jvm.h"

/* The offset of an instance field that @klass itself declares, or 0. */
uint32_t java_field_offset(struct jvm *jvm, uint64_t klass, const char *name);

#endif
