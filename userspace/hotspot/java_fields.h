/* SPDX-License-Identifier: GPL-2.0 */
/* Where a Java class puts its fields. */
#ifndef KJSTACK_HOTSPOT_JAVA_FIELDS_H
#define KJSTACK_HOTSPOT_JAVA_FIELDS_H

#include "hotspot/jvm.h"

/*
 * The offset of a field that @klass itself declares, or 0. A static one lies in
 * the class's mirror. From 21, those that the VM injects are found too.
 */
uint32_t java_field_offset(struct jvm *jvm, uint64_t klass, const char *name);

#endif
