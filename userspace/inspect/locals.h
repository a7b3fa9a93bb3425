/* SPDX-License-Identifier: GPL-2.0 */
/* An interpreted frame's locals and operands. Nothing else reads them. */
#ifndef KJSTACK_INSPECT_LOCALS_H
#define KJSTACK_INSPECT_LOCALS_H

#include "inspect/places.h"
#include "profile/symbol.h"

void locals_report(GString *report, struct jvm *jvm, uint64_t method,
		   const struct symbol *symbol, const struct place *place);

#endif
