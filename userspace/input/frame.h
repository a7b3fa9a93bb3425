/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a symbol of a frame's name, as any profiler may have spelt it. */
#ifndef KJSTACK_INPUT_FRAME_H
#define KJSTACK_INPUT_FRAME_H

#include "aggregate/profile.h"

/*
 * Sets @symbol's name and kind from @text. The name, which is returned to be
 * freed, is valid UTF-8 and has lost its _[x] suffix and any lambda's address.
 */
char *frame_parse(const char *text, struct symbol *symbol);

#endif
