/* SPDX-License-Identifier: GPL-2.0 */
/* How kjstack says in pprof's terms what pprof has no field for. */
#ifndef KJSTACK_FORMATS_PPROF_H
#define KJSTACK_FORMATS_PPROF_H

#include "formats/pprof.pb-c.h"
#include "profile/symbol.h"

/* Comments. The first marks a file as kjstack's; most are followed by a value. */
#define PPROF_MAKER "Recorded by kjstack"
#define PPROF_HOST "Host: "
#define PPROF_COMMAND "Command: "
#define PPROF_APPROXIMATE "Inlining is approximate"

/* A frame's kind is the name of its mapping; a native frame's is its library. */
static const char *const pprof_mapping_names[] = {
	[SYMBOL_KERNEL] = "[kernel.kallsyms]",	[SYMBOL_STUB] = "[stub]",
	[SYMBOL_INTERPRETED] = "[interpreted]", [SYMBOL_C1] = "[c1]",
	[SYMBOL_COMPILED] = "[compiled]",	[SYMBOL_INLINED] = "[inlined]",
	[SYMBOL_MARKER] = "[marker]",		[SYMBOL_JAVA] = "[java]",
	[SYMBOL_ORIGIN] = "[origin]",		[SYMBOL_CLASS] = "[class]",
};

#endif
