/* SPDX-License-Identifier: GPL-2.0 */
/* Finds how far a thread can run at full speed without missing a walk. */
#ifndef STEP_SHORTCUT_H
#define STEP_SHORTCUT_H

#include "place.h"
#include "tracee.h"

/*
 * The tracee is at a place that is worn out. Gives the addresses at one of which
 * it must leave such places. False if stepping there would be as quick.
 */
bool shortcut_find(const struct tracee *tracee, struct places *places,
		   unsigned int repeats, struct stops *stops);

#endif
