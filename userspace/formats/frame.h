/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a frame's name and kind, as any profiler may have spelt them. */
#ifndef KJSTACK_FORMATS_FRAME_H
#define KJSTACK_FORMATS_FRAME_H

#include "profile/profile.h"

/*
 * The name in @text, to be freed: valid UTF-8, without its _[x] suffix or any
 * lambda's address. @kind is NULL if it is known, and @text then has no suffix.
 */
char *frame_parse(const char *text, enum symbol_kind *kind);

/*
 * Rewrites each ';' in a collapsed @stack that is part of a Java name, as in
 * Ljava/io/Reader;::read or read(Ljava/nio/CharBuffer;)I, and so parts no frames.
 */
void frame_hide_semicolons(char *stack);

/* @name, to be freed, without the numbers that a generated class has in one run. */
char *frame_without_numbers(const char *name);

#endif
