/* SPDX-License-Identifier: GPL-2.0 */
/* The disagreements that are understood. docs/shapes.md gives each one's reason. */
#ifndef JSTACK_SHAPES_CLASSES_H
#define JSTACK_SHAPES_CLASSES_H

#include "trial.h"

struct finding {
	const struct analysis *flow;
	const struct point *point;
	enum arrival arrival;
	bool rules;
	struct verdict verdict;
};

/* The name of its class, or NULL. */
const char *explain(const struct finding *finding);

#endif
