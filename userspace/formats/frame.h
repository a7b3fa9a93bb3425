/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a frame's name and kind, as any profiler may have spelt them. */
#ifndef KJSTACK_FORMATS_FRAME_H
#define KJSTACK_FORMATS_FRAME_H

#include "profile/profile.h"

/*
 * The name in @text, to be freed: valid UTF-8, without its _[x] suffix or any
 * lambda's address.
 */
char *frame_parse(const char *text, enum symbol_kind *kind);

#endif
