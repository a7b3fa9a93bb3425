// SPDX-License-Identifier: GPL-2.0
#include "elf/excerpts.h"

#include <dwarf.h>

#define MAX_ENTRY_BYTES 128
#define MAX_PLT_BYTES (1 << 20)
#define MAX_SEGMENT_BYTES (4 << 20)
/* musl has half a MiB. */
#define MAX_TEXT_BYTES (1 << 20)

struct excerpt excerpt_of_section(const struct elf_file *file, const char *name,
				  uint64_t limit)
{
	const Elf64_Shdr *section = elf_file_section_named(file, name);

	if (section && section->sh_size > limit)
		section = NULL;
	return (struct excerpt){ section ? section->sh_addr : 0,
				 elf_file_copy_section(file, section),
				 file->header.e_machine };
}

static struct excerpt loaded_at(const struct elf_file *file, uint64_t addr,
				uint64_t limit)
{
	return (struct excerpt){ addr, elf_file_copy_loaded(file, addr, limit),
				 file->header.e_machine };
}

/* A file without sections still has .eh_frame_hdr, as a segment. */
static struct excerpt eh_frame_of(const struct elf_file *file)
{
	const Elf64_Phdr *segment = elf_file_segment(file, PT_GNU_EH_FRAME, 0);
	g_autoptr(GBytes) bytes = NULL;
	const struct {
		uint8_t version;
		uint8_t encodings[3];
		int32_t distance; /* from here, in the encoding that all linkers use */
	} * header;

	if (!segment || elf_file_section_named(file, ".eh_frame"))
		return excerpt_of_section(file, ".eh_frame", UINT64_MAX);
	bytes = elf_file_copy_loaded(file, segment->p_vaddr, sizeof(*header));
	header = g_bytes_get_region(bytes, sizeof(*header), 0, 1);
	if (!header || header->version != 1 ||
	    header->encodings[0] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return loaded_at(file, 0, 0);
	/* Its size is not known, but an empty entry ends it. */
	return loaded_at(file, segment->p_vaddr + 4 + header->distance,
			 UINT64_MAX);
}

void excerpts_copy(const struct elf_file *file,
		   struct excerpt parts[NR_EXCERPTS])
{
	static const char *const plts[] = { ".plt", ".plt.got", ".plt.sec",
					    ".iplt" };
	const Elf64_Phdr *code = elf_file_needs_libraries(file) ?
					 NULL :
					 elf_file_segment(file, PT_LOAD, PF_X);

	parts[EXCERPT_EH_FRAME] = eh_frame_of(file);
	parts[EXCERPT_ENTRY] =
		loaded_at(file, file->header.e_entry, MAX_ENTRY_BYTES);
	for (size_t i = 0; i < G_N_ELEMENTS(plts); i++)
		parts[EXCERPT_PLT + i] =
			excerpt_of_section(file, plts[i], MAX_PLT_BYTES);
	parts[EXCERPT_CODE_SEGMENT] =
		code ? loaded_at(file, code->p_vaddr, MAX_SEGMENT_BYTES) :
		       loaded_at(file, 0, 0);
	parts[EXCERPT_TEXT] =
		excerpt_of_section(file, ".text", code ? MAX_TEXT_BYTES : 0);
}
