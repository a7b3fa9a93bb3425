/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A 64-bit little-endian ELF file for x86-64 or aarch64, which may lie about
 * anything and change at any time. So it is copied from, never mapped, and no
 * size that it claims is allocated unchecked, as libelf would.
 */
#ifndef KJSTACK_ELF_ELF_FILE_H
#define KJSTACK_ELF_ELF_FILE_H

#include <elf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct elf_file {
	int fd;
	int *error; /* the errno of the first copy that failed, or 0 */
	uint64_t size;
	Elf64_Ehdr header;
	GBytes *segments; /* Elf64_Phdr */
	GBytes *sections; /* Elf64_Shdr */
	GBytes *section_names;
};

/* Takes @fd. Gives NULL with errno ENOEXEC if it is no such file; -1 keeps errno. */
struct elf_file *elf_file_new(int fd);
void elf_file_free(struct elf_file *file);

/* A descriptor for it that holds a copy of @data, or -1. */
int memory_file(const void *data, size_t size);

/* These give no bytes, rather than some, for what cannot be had whole. */
GBytes *elf_file_copy(const struct elf_file *file, uint64_t offset,
		      uint64_t size);
GBytes *elf_file_copy_section(const struct elf_file *file,
			      const Elf64_Shdr *section);
/* What is loaded from @addr to the end of its segment, up to @limit bytes. */
GBytes *elf_file_copy_loaded(const struct elf_file *file, uint64_t addr,
			     uint64_t limit);

/* Each gives the first that fits, or NULL. */
const Elf64_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type,
				   uint32_t flags);
const Elf64_Shdr *elf_file_section_at(const struct elf_file *file,
				      size_t index);
const Elf64_Shdr *elf_file_section_typed(const struct elf_file *file,
					 uint32_t type);
const Elf64_Shdr *elf_file_section_named(const struct elf_file *file,
					 const char *name);

/* In hexadecimal, or NULL. */
char *elf_file_build_id(const struct elf_file *file);
bool elf_file_needs_libraries(const struct elf_file *file);

/* The string at @offset in @table, or "" if there is none. */
const char *elf_string(GBytes *table, size_t offset);

static inline const void *end_of_items(GBytes *bytes, size_t item_size)
{
	size_t size;
	const char *data = g_bytes_get_data(bytes, &size);

	return size ? data + (size - size % item_size) : data;
}

/* The head of a for loop that points @item at each whole @type in @bytes. */
#define EACH_IN(type, item, bytes)                                    \
	const typeof(type) *(item) = g_bytes_get_data(bytes, NULL),   \
			   *end_ = end_of_items(bytes, sizeof(type)); \
	(item) != end_;                                               \
	(item)++

#endif
