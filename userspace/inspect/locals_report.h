/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a dump that show an interpreted frame's locals and operands. */
#ifndef KJSTACK_INSPECT_LOCALS_REPORT_H
#define KJSTACK_INSPECT_LOCALS_REPORT_H

#include "hotspot/frame.h"

void locals_report(GString *report, struct jvm *jvm,
		   const struct java_frame *frame, const struct symbol *symbol,
		   bool is_native);

#endif
