/* SPDX-License-Identifier: GPL-2.0 */
/* Names generated code that is no Java method's. */
#ifndef KJSTACK_HOTSPOT_JAVA_STUB_H
#define KJSTACK_HOTSPOT_JAVA_STUB_H

#include "hotspot/code_cache.h"

/* The name of what holds the byte at @pc, or NULL. It may lie in @scratch. */
const char *java_stub_name(struct jvm *jvm, uint64_t pc,
			   struct code_blob *scratch);

#endif
