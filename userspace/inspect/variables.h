/* SPDX-License-Identifier: GPL-2.0 */
/* What each local slot of a method holds at one bytecode. */
#ifndef KJSTACK_INSPECT_VARIABLES_H
#define KJSTACK_INSPECT_VARIABLES_H

#include "hotspot/jvm.h"
#include "profile/symbol.h"

struct variable {
	char *name;	  /* or NULL */
	char *descriptor; /* NULL if the type is not certain */
};

/*
 * A struct variable for each local slot of @method, which @symbol names. With
 * SYMBOL_NO_BCI for @bci, only what holds throughout. Unref the array.
 */
GArray *variables_at(struct jvm *jvm, uint64_t method,
		     const struct symbol *symbol, int32_t bci);

#endif
