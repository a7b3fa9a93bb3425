/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of the parts of an ELF file from which its unwind rules are derived. */
#ifndef KJSTACK_ELF_EXCERPTS_H
#define KJSTACK_ELF_EXCERPTS_H

#include "elf/elf_file.h"

enum excerpt_kind {
	EXCERPT_EH_FRAME,
	EXCERPT_ENTRY, /* the first instructions at e_entry */
	EXCERPT_PLT,
	EXCERPT_PLT_GOT,
	EXCERPT_PLT_SEC,
	EXCERPT_IPLT,
	/* Only if it needs no library: musl, loaders, the vDSO, static programs. */
	EXCERPT_CODE_SEGMENT,
	EXCERPT_TEXT,
	NR_EXCERPTS,
};

struct excerpt {
	uint64_t addr;
	GBytes *bytes; /* empty if the part is missing or too large */
	uint16_t machine;
};

struct excerpt excerpt_of_section(const struct elf_file *file, const char *name,
				  uint64_t limit);
void excerpts_copy(const struct elf_file *file,
		   struct excerpt parts[NR_EXCERPTS]);

#endif
