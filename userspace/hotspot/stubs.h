/* SPDX-License-Identifier: GPL-2.0 */
/* The names of HotSpot's hand-written stubs. */
#ifndef KJSTACK_HOTSPOT_STUBS_H
#define KJSTACK_HOTSPOT_STUBS_H

#include "hotspot/code_cache.h"

struct stub_list;

void stub_list_free(struct stub_list *list);

/* These look for new stubs if they must. A result lasts until the next call. */
const struct code_piece *stub_at(struct jvm *jvm, uint64_t pc);
const struct code_piece *stub_named(struct jvm *jvm, const char *name);

#endif
