// SPDX-License-Identifier: GPL-2.0
/* An input is a whole ELF file, or else a list of changes to a sound one. */
#include <string.h>

#include "tests/unit/support/fake_elf.h"

/* Its symbols are in a file that it names, or one that it holds. */
static GByteArray *stripped(GByteArray *debug, bool linked)
{
	g_autoptr(GBytes) packed = fake_elf_pack(debug);
	struct fake_elf elf = { 0 };

	g_byte_array_unref(debug);
	if (linked)
		elf.debuglink = FAKE_BYTES("a.debug\0CRC.");
	else
		elf.debugdata.data =
			g_bytes_get_data(packed, &elf.debugdata.size);
	return fake_elf_build(&elf);
}

static GByteArray *sound_file(uint16_t machine)
{
	const struct fake_function functions[] = {
		{ 0x600, 0x20, FAKE_BYTES("\x41\x0e\x10\x86\x02\x43\x0d\x06") },
		{ 0x640, 0x20, FAKE_BYTES("\x0f\x05\x77\x28\x06\x23\x08") },
		{},
	};
	const struct fake_symbol symbols[] = {
		{ "_ZN3BoxIiE3getEv", 0x600, 0x20, STT_FUNC },
		{ "alias", 0x600, 0x10, STT_FUNC },
		{ "data", 0x680, 8, STT_OBJECT },
		{},
	};

	return fake_elf_build(&(struct fake_elf){
		.machine = machine,
		.entry = FAKE_TEXT,
		.text = FAKE_BYTES(
			"\x48\x89\xe7\xe8\x41\xff\xe4\x90\x68\x11\x80\xd2\x01\0\0\xd4"),
		.plt = FAKE_BYTES(
			"\xff\x35..\xf0\x7b\xbf\xa9\x20\x02\x1f\xd6....\xff\x25.............."),
		.functions = functions,
		.symbols = symbols,
	});
}

/* Each change is two bytes of offset and one of value. */
static GByteArray *make_file(const uint8_t *data, size_t size)
{
	size_t shape = size % 16;
	GByteArray *file;

	if (size >= SELFMAG && !memcmp(data, ELFMAG, SELFMAG))
		return g_byte_array_append(g_byte_array_new(), data, size);
	file = sound_file(size % 2 ? EM_AARCH64 : EM_X86_64);
	if (shape < 2)
		file = stripped(file, shape);
	for (; size >= 3; data += 3, size -= 3)
		file->data[(data[0] | data[1] << 8) %
			   (shape < 2 ? file->len : FAKE_EH_FRAME + 0x80)] =
			data[2];
	if (shape == 2)
		file = stripped(file, false);
	return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GByteArray) file = make_file(data, size);
	struct image *image = image_for_bytes(file->data, file->len);
	struct mapping mapping = { .start = 0x10000,
				   .end = 0x11000,
				   .executable = true };
	struct rule_set *set;
	uint64_t addr;

	if (!image)
		return 0;
	set = image_rules(image, &addr);
	if (set)
		g_assert_cmpstr(
			rules_fault(set, ((Elf64_Ehdr *)file->data)->e_machine),
			==, NULL);
	rule_set_free(set);
	image_bias(image, &mapping, &addr);
	image_find_symbol(image, "data", &addr);
	for (addr = FAKE_TEXT; addr < FAKE_PLT; addr += 0x10) {
		const char *name = image_function_at(image, addr);

		g_assert_true(!name || g_utf8_validate(name, -1, NULL));
	}
	image_unref(image);
	return 0;
}
