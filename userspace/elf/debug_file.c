// SPDX-License-Identifier: GPL-2.0
#include "elf/debug_file.h"

#include <fcntl.h>
#include <lzma.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "proc/files.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define MAX_UNPACKED_BYTES (64 << 20)
/* "xz -9" needs 65 MiB. */
#define MAX_XZ_MEMORY (80 << 20)

/* What a debug file must have: the build id, or if there is none, the CRC. */
struct wanted {
	char *build_id;
	uint32_t crc;
};

static bool has_crc(const struct elf_file *file, uint32_t crc)
{
	g_autoptr(GBytes) whole = elf_file_copy(file, 0, file->size);
	size_t size;
	const uint8_t *bytes = g_bytes_get_data(whole, &size);

	return size && crc32(0, bytes, size) == crc;
}

/* Takes @path. */
static struct elf_file *open_if_wanted(const struct wanted *wanted,
				       struct process *process, char *path)
{
	int root = openat(process ? process_dirfd(process) : AT_FDCWD,
			  process ? "root" : "/",
			  O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct elf_file *debug = elf_file_new(open_in_root(root, path));
	g_autofree char *id = debug ? elf_file_build_id(debug) : NULL;

	close(root);
	g_free(path);
	if (debug && elf_file_section_typed(debug, SHT_SYMTAB) &&
	    !g_strcmp0(id, wanted->build_id) &&
	    (id || has_crc(debug, wanted->crc)))
		return debug;
	elf_file_free(debug);
	return NULL;
}

static char *path_by_id(const char *id)
{
	return g_strdup_printf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id,
			       id + 2);
}

/* The section holds a name, padding and a CRC. These are the places of gdb. */
static struct elf_file *follow_link(const struct elf_file *file,
				    const char *path, struct process *process,
				    struct wanted *wanted)
{
	static const char *const places[][2] = { { "/", "" },
						 { "/", ".debug" },
						 { DEBUG_DIRECTORY, "" } };
	g_autoptr(GBytes) link = elf_file_copy_section(
		file, elf_file_section_named(file, ".gnu_debuglink"));
	g_autofree char *directory = g_path_get_dirname(path);
	struct elf_file *debug = NULL;
	size_t size;
	const char *name = g_bytes_get_data(link, &size);

	if (size <= sizeof(wanted->crc) || size > PATH_MAX ||
	    name[size - sizeof(wanted->crc) - 1] || strchr(name, '/'))
		return NULL;
	memcpy(&wanted->crc, name + size - sizeof(wanted->crc),
	       sizeof(wanted->crc));
	for (size_t i = 0; !debug && i < G_N_ELEMENTS(places); i++)
		debug = open_if_wanted(wanted, process,
				       g_build_filename(places[i][0], directory,
							places[i][1], name,
							NULL));
	return debug;
}

struct elf_file *debug_file_find(const struct elf_file *file, const char *path,
				 struct process *process)
{
	g_autofree char *id = elf_file_build_id(file);
	struct wanted wanted = { id };
	struct elf_file *debug = NULL;

	if (elf_file_section_typed(file, SHT_SYMTAB))
		return NULL;
	/* The host's comes first, being the more to be trusted. */
	if (id)
		debug = open_if_wanted(&wanted, NULL, path_by_id(id));
	if (id && process && !debug)
		debug = open_if_wanted(&wanted, process, path_by_id(id));
	return debug ? debug : follow_link(file, path, process, &wanted);
}

struct elf_file *debug_file_unpack(const struct elf_file *file)
{
	g_autoptr(GBytes) packed = elf_file_copy_section(
		file, elf_file_section_named(file, ".gnu_debugdata"));
	size_t size, taken = 0, unpacked_size = 0;
	const uint8_t *bytes = g_bytes_get_data(packed, &size);
	g_autofree uint8_t *unpacked = size ? g_malloc(MAX_UNPACKED_BYTES) :
					      NULL;
	uint64_t memory = MAX_XZ_MEMORY;

	if (!size || lzma_stream_buffer_decode(&memory, 0, NULL, bytes, &taken,
					       size, unpacked, &unpacked_size,
					       MAX_UNPACKED_BYTES) != LZMA_OK)
		return NULL;
	return elf_file_new(memory_file(unpacked, unpacked_size));
}
