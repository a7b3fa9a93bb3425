/* SPDX-License-Identifier: GPL-2.0 */
/* Holds the list of aarch64 leaf stubs against the real stubs' code. */
#ifndef STEP_LEAVES_H
#define STEP_LEAVES_H

#include "target/description.h"

/* @description has rules for stubs. */
bool leaves_check(const struct description *description);

#endif
