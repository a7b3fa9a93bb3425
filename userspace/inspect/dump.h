/* SPDX-License-Identifier: GPL-2.0 */
/* A thread dump in the JDK's layout. */
#ifndef KJSTACK_INSPECT_DUMP_H
#define KJSTACK_INSPECT_DUMP_H

#include <stdio.h>

#include "inspect/inspection.h"
#include "inspect/stack_report.h"

struct dump_options {
	struct stack_style style;
	bool virtual;	    /* show virtual threads */
	bool synchronizers; /* and the java.util.concurrent locks that each holds */
	bool group;
};

/* Returns how many running Java threads it could not show. */
unsigned int dump_threads(FILE *to, const struct inspection *inspection,
			  const struct dump_options *options);

#endif
