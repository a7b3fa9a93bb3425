/* SPDX-License-Identifier: GPL-2.0 */
/* A copy of one file's symbol tables. Its index is made when first needed. */
#ifndef KJSTACK_ELF_SYMBOLS_H
#define KJSTACK_ELF_SYMBOLS_H

#include "elf/elf_file.h"

struct symbols;

/* @debug is NULL, or has the full table that was stripped from @file. */
struct symbols *symbols_new(const struct elf_file *file,
			    const struct elf_file *debug);
void symbols_free(struct symbols *symbols);
bool symbols_equal(const struct symbols *a, const struct symbols *b);

/* As image_find_symbol() and image_function_at(). */
bool symbols_find(const struct symbols *symbols, const char *name,
		  uint64_t *addr);
const char *symbols_function_at(struct symbols *symbols, uint64_t addr);
/* Where the function that holds @addr starts, and its size. */
bool symbols_function_extent(struct symbols *symbols, uint64_t addr,
			     uint64_t *start, uint64_t *size);

/* Sets @starts[i] if a function starts at @addr + i, for each i below @size. */
void symbols_mark_functions(const struct symbols *symbols, uint64_t addr,
			    size_t size, bool *starts);
/* Is it musl's libc, which is its loader too? */
bool symbols_are_musls(const struct symbols *symbols);

/* symbols_function_at() does this when first called. */
void symbols_index(struct symbols *symbols);

#endif
