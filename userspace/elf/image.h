/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An ELF file that some target has mapped, or the vDSO. Addresses here are the
 * file's own; add the mapping's bias to get the target's. Images are shared
 * without locks, so one thread alone may use them.
 */
#ifndef KJSTACK_ELF_IMAGE_H
#define KJSTACK_ELF_IMAGE_H

#include "elf/excerpts.h"
#include "elf/symbols.h"
#include "proc/process.h"

/* Read-only, but for what symbols.c indexes on demand. */
struct image {
	grefcount references;
	char *name;
	uint64_t base;	  /* where its first page is loaded */
	GBytes *segments; /* Elf64_Phdr */
	struct excerpt parts[NR_EXCERPTS];
	struct symbols *symbols;
};

/* Every process that maps one file gets the same image, with a reference. */
struct image *image_for_mapping(struct process *process,
				const struct mapping *mapping);
/* The same for a file of the reader's own choice. Both give NULL if no ELF. */
struct image *image_for_path(const char *path);
struct image *image_ref(struct image *image);
void image_unref(struct image *image);

/* "libz.so.1.2.13" or "[vdso]", as valid UTF-8. */
const char *image_name(const struct image *image);
bool image_bias(const struct image *image, const struct mapping *mapping,
		uint64_t *bias);

/* Finds a symbol by its raw name: a dynamic one first, else a local one. */
bool image_find_symbol(struct image *image, const char *name, uint64_t *addr);
/*
 * The demangled function that holds @addr, without parameters, or NULL. It
 * lives as long as the image.
 */
const char *image_function_at(struct image *image, uint64_t addr);
/* Does now the work that the first image_function_at() would stall on. */
void image_prepare_names(struct image *image);

#endif
