/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Java's text as valid UTF-8, to be freed. NUL, half a surrogate pair and
 * malformed bytes each become U+FFFD.
 */
#ifndef KJSTACK_HOTSPOT_JAVA_TEXT_H
#define KJSTACK_HOTSPOT_JAVA_TEXT_H

#include <stddef.h>
#include <stdint.h>

char *java_text_from_utf16(const uint16_t *units, size_t count);
char *java_text_from_latin1(const uint8_t *bytes, size_t count);
char *java_text_from_modified_utf8(const uint8_t *bytes, size_t count);

/* Cuts from a hidden or lambda class's name what differs from run to run. */
void java_text_trim_class_name(char *name);

#endif
