// SPDX-License-Identifier: GPL-2.0
#include "elf/elf_file.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proc/files.h"

/* Any one table, and all that are held at once: sparse files cost nothing. */
#define MAX_COPY_BYTES (128 << 20)
#define MAX_HELD_BYTES (1 << 30)

#define MAX_SEGMENTS 256
#define MAX_NAMES_BYTES (1 << 20)
#define MAX_NOTES_BYTES 4096
#define MAX_DYNAMIC_BYTES 65536
#define MAX_BUILD_ID_BYTES 64
#define NOTE_PADDED(size) (((size_t)(size) + 3) & ~(size_t)3)

struct copy {
	size_t size;
	uint64_t data[];
};

static size_t held_bytes;

static void free_copy(gpointer copy)
{
	held_bytes -= ((struct copy *)copy)->size;
	g_free(copy);
}

static GBytes *no_copy(const struct elf_file *file, int error)
{
	if (!*file->error)
		*file->error = error;
	return g_bytes_new(NULL, 0);
}

GBytes *elf_file_copy(const struct elf_file *file, uint64_t offset,
		      uint64_t size)
{
	struct copy *copy;
	int error;

	if (offset > file->size || size > file->size - offset)
		return g_bytes_new(NULL, 0);
	if (size > MAX_COPY_BYTES || held_bytes + size > MAX_HELD_BYTES)
		return no_copy(file, EFBIG);

	copy = g_malloc(sizeof(*copy) + size);
	copy->size = size;
	held_bytes += size;
	error = read_whole(file->fd, copy->data, size, offset);
	if (error) {
		free_copy(copy);
		return no_copy(file, error);
	}
	return g_bytes_new_with_free_func(copy->data, size, free_copy, copy);
}

GBytes *elf_file_copy_section(const struct elf_file *file,
			      const Elf64_Shdr *section)
{
	if (!section || section->sh_type == SHT_NOBITS ||
	    section->sh_flags & SHF_COMPRESSED)
		return g_bytes_new(NULL, 0);
	return elf_file_copy(file, section->sh_offset, section->sh_size);
}

GBytes *elf_file_copy_loaded(const struct elf_file *file, uint64_t addr,
			     uint64_t limit)
{
	for (EACH_IN(Elf64_Phdr, segment, file->segments)) {
		uint64_t into = addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && into < segment->p_filesz)
			return elf_file_copy(file, segment->p_offset + into,
					     MIN(limit,
						 segment->p_filesz - into));
	}
	return g_bytes_new(NULL, 0);
}

const char *elf_string(GBytes *table, size_t offset)
{
	size_t size;
	const char *strings = g_bytes_get_data(table, &size);

	return offset < size && !strings[size - 1] ? strings + offset : "";
}

const Elf64_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type,
				   uint32_t flags)
{
	for (EACH_IN(Elf64_Phdr, segment, file->segments))
		if (segment->p_type == type &&
		    (segment->p_flags & flags) == flags)
			return segment;
	return NULL;
}

const Elf64_Shdr *elf_file_section_at(const struct elf_file *file, size_t index)
{
	size_t size;
	const Elf64_Shdr *sections = g_bytes_get_data(file->sections, &size);

	return index < size / sizeof(*sections) ? &sections[index] : NULL;
}

const Elf64_Shdr *elf_file_section_typed(const struct elf_file *file,
					 uint32_t type)
{
	for (EACH_IN(Elf64_Shdr, section, file->sections))
		if (section->sh_type == type)
			return section;
	return NULL;
}

const Elf64_Shdr *elf_file_section_named(const struct elf_file *file,
					 const char *name)
{
	for (EACH_IN(Elf64_Shdr, section, file->sections))
		if (!strcmp(elf_string(file->section_names, section->sh_name),
			    name))
			return section;
	return NULL;
}

static char *to_hex(const uint8_t *bytes, size_t size)
{
	char *text = g_malloc(2 * size + 1);

	for (size_t i = 0; i < size; i++)
		g_snprintf(text + 2 * i, 3, "%02x", bytes[i]);
	return text;
}

static char *build_id_in(GBytes *notes)
{
	size_t size, at = 0;
	const uint8_t *bytes = g_bytes_get_data(notes, &size);

	while (at + sizeof(Elf64_Nhdr) <= size) {
		const Elf64_Nhdr *note = (const void *)(bytes + at);
		size_t value = at + sizeof(*note) + NOTE_PADDED(note->n_namesz);

		at = value + NOTE_PADDED(note->n_descsz);
		if (at <= size && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(note + 1, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) &&
		    note->n_descsz > 1 && note->n_descsz <= MAX_BUILD_ID_BYTES)
			return to_hex(bytes + value, note->n_descsz);
	}
	return NULL;
}

char *elf_file_build_id(const struct elf_file *file)
{
	for (EACH_IN(Elf64_Phdr, segment, file->segments)) {
		g_autoptr(GBytes) notes = NULL;
		char *id;

		if (segment->p_type != PT_NOTE)
			continue;
		notes = elf_file_copy(file, segment->p_offset,
				      MIN(segment->p_filesz, MAX_NOTES_BYTES));
		id = build_id_in(notes);
		if (id)
			return id;
	}
	return NULL;
}

bool elf_file_needs_libraries(const struct elf_file *file)
{
	const Elf64_Phdr *segment = elf_file_segment(file, PT_DYNAMIC, 0);
	g_autoptr(GBytes) entries = NULL;

	if (!segment)
		return false;
	entries = elf_file_copy(file, segment->p_offset,
				MIN(segment->p_filesz, MAX_DYNAMIC_BYTES));
	for (EACH_IN(Elf64_Dyn, entry, entries))
		if (entry->d_tag == DT_NEEDED)
			return true;
	return false;
}

static bool is_supported(const Elf64_Ehdr *header)
{
	return !memcmp(header->e_ident, ELFMAG, SELFMAG) &&
	       header->e_ident[EI_CLASS] == ELFCLASS64 &&
	       header->e_ident[EI_DATA] == ELFDATA2LSB &&
	       (header->e_machine == EM_X86_64 ||
		header->e_machine == EM_AARCH64) &&
	       header->e_phentsize == sizeof(Elf64_Phdr) &&
	       header->e_phnum <= MAX_SEGMENTS;
}

static void read_tables(struct elf_file *file)
{
	const Elf64_Ehdr *header = &file->header;
	const Elf64_Shdr *names;

	file->segments = elf_file_copy(file, header->e_phoff,
				       header->e_phnum * sizeof(Elf64_Phdr));
	file->sections = elf_file_copy(file, header->e_shoff,
				       header->e_shnum * sizeof(Elf64_Shdr));
	names = elf_file_section_at(file, header->e_shstrndx);
	file->section_names = elf_file_copy_section(
		file,
		names && names->sh_size <= MAX_NAMES_BYTES ? names : NULL);
}

/* Gives 0 or an errno. */
static int read_header(struct elf_file *file)
{
	struct stat status;
	int error;

	if (fstat(file->fd, &status))
		return errno;
	file->size = status.st_size;
	if (file->size < sizeof(file->header))
		return ENOEXEC;
	error = read_whole(file->fd, &file->header, sizeof(file->header), 0);
	return error || is_supported(&file->header) ? error : ENOEXEC;
}

struct elf_file *elf_file_new(int fd)
{
	struct elf_file file = { .fd = fd };
	int error;

	if (fd < 0)
		return NULL;
	error = read_header(&file);
	if (error) {
		close(fd);
		errno = error;
		return NULL;
	}
	file.error = g_new0(int, 1);
	read_tables(&file);
	return g_memdup2(&file, sizeof(file));
}

int memory_file(const void *data, size_t size)
{
	int fd = memfd_create("elf", MFD_CLOEXEC);

	if (fd < 0 || write(fd, data, size) == (ssize_t)size)
		return fd;
	close(fd);
	return -1;
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	close(file->fd);
	g_bytes_unref(file->segments);
	g_bytes_unref(file->sections);
	g_bytes_unref(file->section_names);
	g_free(file->error);
	g_free(file);
}
