/* SPDX-License-Identifier: GPL-2.0 */
/* Text that a dump has made for one thread, and that others can share. */
#ifndef KJSTACK_INSPECT_KNOWN_LINES_H
#define KJSTACK_INSPECT_KNOWN_LINES_H

#include <glib.h>
#include <stdint.h>

#include "uapi/jstack.h"

struct known_lines;

struct known_lines *known_lines_new(void);
void known_lines_free(struct known_lines *known);

/*
 * A frame's lines, or NULL. They are true of any thread that has rested since before
 * they were added, as the JVM frees no code or method that is on a stack.
 */
const char *known_frame(const struct known_lines *known,
			const struct jstack_frame *frame);
void known_frame_add(struct known_lines *known,
		     const struct jstack_frame *frame, const char *lines);

/* The title of a lock's owner, or NULL. It may be running, so forget these soon. */
const char *known_owner(const struct known_lines *known, uint64_t key);
/* Takes over @title. */
void known_owner_add(struct known_lines *known, uint64_t key, char *title);
void known_lines_forget_owners(struct known_lines *known);

#endif
