/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KJSTACK_ELF_DEMANGLE_H
#define KJSTACK_ELF_DEMANGLE_H

/*
 * What to call the function whose symbol is @raw: valid UTF-8 of bounded
 * length, with no parameters and no symbol version. The caller frees it.
 */
char *demangle(const char *raw);

#endif
