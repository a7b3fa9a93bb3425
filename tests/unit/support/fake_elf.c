// SPDX-License-Identifier: GPL-2.0
#include "fake_elf.h"

#include <lzma.h>
#include <string.h>
#include <unistd.h>

#include "module/unwind/validate.h"

enum {
	SEGMENTS = sizeof(Elf64_Ehdr),
	NOTE = 0x140,
	DYNAMIC = 0x160,
	EH_HEADER = 0x170,
	SECTION_NAMES = 0x180,
	SECTIONS = 0x1c0,
	SYMBOLS = 0x380,
	STRINGS = 0x500,
};

static const char section_names[] =
	"\0.shstrtab\0.plt\0.eh_frame\0.strtab\0.symtab";

static void put(uint8_t *file, size_t at, const void *data, size_t size)
{
	g_assert(at + size <= FAKE_ELF_BYTES);
	if (size)
		memcpy(file + at, data, size);
}

#define PUT(file, at, type, ...) \
	put(file, at, (type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }))

/* A CIE like the compiler's: the frame as it is on entry. */
static size_t put_cie(uint8_t *file, const struct fake_elf *elf)
{
	struct fake_bytes head = elf->signal_frames ? FAKE_BYTES("\1zRS\0") :
						      FAKE_BYTES("\1zR\0");
	struct fake_bytes body =
		elf->machine == EM_AARCH64 ?
			FAKE_BYTES("\x04\x78\x1e\x01\x1b\x0c\x1f\x00") :
			FAKE_BYTES("\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01");
	const uint32_t length = 20;

	PUT(file, FAKE_EH_FRAME, uint32_t, length, 0);
	put(file, FAKE_EH_FRAME + 8, head.data, head.size);
	put(file, FAKE_EH_FRAME + 8 + head.size, body.data, body.size);
	return 4 + length;
}

static size_t put_eh_frame(uint8_t *file, const struct fake_elf *elf)
{
	size_t size = put_cie(file, elf);

	for (const struct fake_function *f = elf->functions; f && f->size;
	     f++) {
		uint32_t at = FAKE_EH_FRAME + size;
		uint32_t length = (13 + f->program.size + 3) & ~3U;

		PUT(file, at, uint32_t, length, size + 4, f->start - (at + 8),
		    f->size);
		put(file, at + 17, f->program.data, f->program.size);
		size += 4 + length;
	}
	return size + 4;
}

static size_t put_symbols(uint8_t *file, const struct fake_symbol *symbol)
{
	size_t at = SYMBOLS + sizeof(Elf64_Sym), name = 1;

	for (; symbol && symbol->name; symbol++, at += sizeof(Elf64_Sym)) {
		PUT(file, at, Elf64_Sym,
		    { name, symbol->type, 0, 1, symbol->addr, symbol->size });
		put(file, STRINGS + name, symbol->name, strlen(symbol->name));
		name += strlen(symbol->name) + 1;
	}
	g_assert(at <= STRINGS && STRINGS + name <= FAKE_TEXT);
	return at - SYMBOLS;
}

static Elf64_Shdr section(uint32_t name, uint32_t type, uint64_t at,
			  uint64_t size)
{
	const uint32_t strings = 4;

	return (Elf64_Shdr){ name, type, 0, at, at, size, strings, 0, 0, 0 };
}

static void put_sections(uint8_t *file, const struct fake_elf *elf)
{
	size_t eh_frame = put_eh_frame(file, elf),
	       symbols = put_symbols(file, elf->symbols);

	put(file, SECTION_NAMES, section_names, sizeof(section_names));
	put(file, FAKE_TEXT, elf->text.data, elf->text.size);
	put(file, FAKE_PLT, elf->plt.data, elf->plt.size);
	PUT(file, SECTIONS + sizeof(Elf64_Shdr), Elf64_Shdr,
	    section(1, SHT_STRTAB, SECTION_NAMES, SECTIONS - SECTION_NAMES),
	    section(11, SHT_PROGBITS, FAKE_PLT, elf->plt.size),
	    section(16, SHT_PROGBITS, FAKE_EH_FRAME, eh_frame),
	    section(26, SHT_STRTAB, STRINGS, FAKE_TEXT - STRINGS),
	    section(sizeof(section_names), SHT_PROGBITS, FAKE_ELF_BYTES,
		    elf->debuglink.size + elf->debugdata.size),
	    section(34, elf->symbols ? SHT_SYMTAB : SHT_NULL, SYMBOLS,
		    symbols));
	strcpy((char *)file + SECTION_NAMES + sizeof(section_names),
	       elf->debuglink.size ? ".gnu_debuglink" : ".gnu_debugdata");
}

static Elf64_Phdr segment(uint32_t type, uint64_t at, uint64_t size)
{
	return (Elf64_Phdr){ type, PF_R | PF_X, at, at, at, size, size, 0 };
}

static void put_segments(uint8_t *file, const struct fake_elf *elf)
{
	PUT(file, SEGMENTS, Elf64_Phdr, segment(PT_LOAD, 0, FAKE_ELF_BYTES),
	    segment(PT_NOTE, NOTE, 20), segment(PT_DYNAMIC, DYNAMIC, 16),
	    segment(PT_GNU_EH_FRAME, EH_HEADER, 8));
	PUT(file, NOTE, uint32_t, 4, 4, elf->build_id ? NT_GNU_BUILD_ID : 0, 0,
	    GUINT32_TO_BE(elf->build_id));
	put(file, NOTE + sizeof(Elf64_Nhdr), ELF_NOTE_GNU,
	    sizeof(ELF_NOTE_GNU));
	PUT(file, DYNAMIC, uint64_t,
	    elf->needs_libraries ? DT_NEEDED : DT_NULL);
	PUT(file, EH_HEADER, uint32_t, 0xffff1b01,
	    FAKE_EH_FRAME - (EH_HEADER + 4));
}

GByteArray *fake_elf_build(const struct fake_elf *elf)
{
	struct fake_bytes debug = elf->debuglink.size ? elf->debuglink :
							elf->debugdata;
	uint8_t *file = g_malloc0(FAKE_ELF_BYTES);
	Elf64_Ehdr header = {
		.e_ident = ELFMAG "\2\1\1",
		.e_type = ET_DYN,
		.e_machine = elf->machine ? elf->machine : EM_X86_64,
		.e_entry = elf->entry,
		.e_phoff = SEGMENTS,
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = 4,
		.e_shoff = SECTIONS,
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = elf->no_sections ? 0 : 7,
		.e_shstrndx = 1,
	};

	put(file, 0, &header, sizeof(header));
	put_segments(file, elf);
	put_sections(file, elf);
	return g_byte_array_append(g_byte_array_new_take(file, FAKE_ELF_BYTES),
				   debug.data, debug.size);
}

GBytes *fake_elf_pack(const GByteArray *file)
{
	size_t room = lzma_stream_buffer_bound(file->len), size = 0;
	uint8_t *packed = g_malloc(room);

	if (lzma_easy_buffer_encode(0, LZMA_CHECK_NONE, NULL, file->data,
				    file->len, packed, &size, room) != LZMA_OK)
		g_error("cannot compress");
	return g_bytes_new_take(packed, size);
}

void fake_elf_write(const struct fake_elf *elf, const char *path)
{
	g_autoptr(GByteArray) file = fake_elf_build(elf);
	g_autofree char *directory = g_path_get_dirname(path);

	g_mkdir_with_parents(directory, 0755);
	if (!g_file_set_contents(path, (char *)file->data, file->len, NULL))
		g_error("cannot write %s", path);
}

struct image *image_for_bytes(const void *data, size_t size)
{
	int fd = memory_file(data, size);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct image *image;

	if (fd < 0)
		g_error("cannot fill a memfd");
	image = image_for_path(path);
	close(fd);
	return image;
}

struct image *fake_elf_image(const struct fake_elf *elf)
{
	g_autoptr(GByteArray) file = fake_elf_build(elf);

	return image_for_bytes(file->data, file->len);
}

const char *rules_fault(const struct rule_set *set, uint16_t machine)
{
	struct walk_table table = {
		.rows = (void *)set->rows->data,
		.rules = (void *)set->rules->data,
		.nr_rows = set->rows->len,
		.nr_rules = set->rules->len,
	};

	return validate_table(&table, machine == EM_AARCH64 ?
					      JSTACK_ARCH_AARCH64 :
					      JSTACK_ARCH_X86_64);
}
