/* SPDX-License-Identifier: GPL-2.0 */
/* Where a JVM reports the objects that did not fit in their thread's TLAB. */
#ifndef KJSTACK_HOTSPOT_ALLOCATION_H
#define KJSTACK_HOTSPOT_ALLOCATION_H

#include "hotspot/jvm.h"

#define ALLOCATION_SITES 2

/* Fills in each probe's address and registers, for a JVM that is running. */
bool jvm_allocation_sites(struct jvm *jvm,
			  struct jstack_probe sites[ALLOCATION_SITES],
			  GError **error);

#endif
