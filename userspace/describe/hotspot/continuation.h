/* SPDX-License-Identifier: GPL-2.0 */
/* What a walk needs to get from a virtual thread to its carrier. */
#ifndef KJSTACK_DESCRIBE_HOTSPOT_CONTINUATION_H
#define KJSTACK_DESCRIBE_HOTSPOT_CONTINUATION_H

#include "describe/hotspot/jvm.h"

/* Adds to a running JVM's layout whatever of that has come into being. */
void continuation_refresh(struct jvm *jvm);

#endif
