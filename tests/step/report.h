/* SPDX-License-Identifier: GPL-2.0 */
/* Counts steps by window, and failures by place. */
#ifndef STEP_REPORT_H
#define STEP_REPORT_H

#include "oracle.h"

enum fault {
	FAULT_FALSE,
	FAULT_BROKEN,
	FAULT_GAP, /* whole, but for native frames */
	NR_FAULTS,
};

void report_step(const struct stack *stack);
/* Shows the first at each place in full. @before may be NULL. */
void report_fault(struct process *process, enum fault fault, const char *why,
		  const struct stack *now, const struct stack *before);
unsigned int report_count(enum fault fault);
/* False if a step entered none of some window in the @required list. */
bool report_finish(char **required);

#endif
