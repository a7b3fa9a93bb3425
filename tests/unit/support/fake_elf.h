/* SPDX-License-Identifier: GPL-2.0 */
/* Makes small ELF files to order. Addresses and file offsets are the same. */
#ifndef TESTS_UNIT_SUPPORT_FAKE_ELF_H
#define TESTS_UNIT_SUPPORT_FAKE_ELF_H

#include <elf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "rules/image_rules.h"

#define FAKE_TEXT 0x600
#define FAKE_PLT 0x700
#define FAKE_EH_FRAME 0x800
#define FAKE_ELF_BYTES 0x1000

struct fake_bytes {
	const void *data;
	size_t size;
};

#define FAKE_BYTES(literal) \
	((struct fake_bytes){ literal, sizeof(literal) - 1 })

struct fake_symbol {
	const char *name; /* NULL ends a list */
	uint64_t addr;
	uint64_t size;
	uint8_t type;
};

struct fake_function {
	uint32_t start;
	uint32_t size; /* 0 ends a list */
	struct fake_bytes program;
};

struct fake_elf {
	uint16_t machine;
	uint32_t build_id; /* 0: none */
	uint64_t entry;
	struct fake_bytes text, plt;		/* 256 bytes at most */
	struct fake_bytes debuglink, debugdata; /* one at most */
	const struct fake_function *functions;
	const struct fake_symbol *symbols; /* NULL: stripped */
	bool signal_frames;
	bool needs_libraries;
	bool no_sections;
};

/* The contents of a .gnu_debugdata that holds @file. */
GBytes *fake_elf_pack(const GByteArray *file);
GByteArray *fake_elf_build(const struct fake_elf *elf);
void fake_elf_write(const struct fake_elf *elf, const char *path);
struct image *fake_elf_image(const struct fake_elf *elf);
struct image *image_for_bytes(const void *data, size_t size);

/* What the module would say against @set, or NULL. */
const char *rules_fault(const struct rule_set *set, uint16_t machine);

#endif
