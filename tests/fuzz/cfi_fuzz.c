// SPDX-License-Identifier: GPL-2.0
/* An input is a byte of choices, then an .eh_frame or one function's program. */
#include "rules/eh_frame.h"
#include "tests/unit/support/fake_elf.h"

#define MAX_PROGRAM_BYTES 1024

static GBytes *wrap_program(struct fake_elf elf, const uint8_t *data,
			    size_t size)
{
	const struct fake_function functions[] = {
		{ FAKE_TEXT, 0x400, { data, MIN(size, MAX_PROGRAM_BYTES) } },
		{},
	};
	g_autoptr(GByteArray) file = NULL;

	elf.functions = functions;
	file = fake_elf_build(&elf);
	return g_bytes_new(file->data + FAKE_EH_FRAME,
			   file->len - FAKE_EH_FRAME);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct excerpt frame = { .addr = FAKE_EH_FRAME };
	struct fake_elf elf = { 0 };
	struct rule_set *set;

	if (!size)
		return 0;
	frame.machine = elf.machine = data[0] & 1 ? EM_AARCH64 : EM_X86_64;
	elf.signal_frames = data[0] & 2;
	frame.bytes = data[0] & 4 ? g_bytes_new(data + 1, size - 1) :
				    wrap_program(elf, data + 1, size - 1);

	set = eh_frame_rules(&frame, 0);
	/* Whatever the file says, the module must accept the table. */
	if (set->rows->len)
		g_assert_cmpstr(rules_fault(set, frame.machine), ==, NULL);
	rule_set_free(set);
	g_bytes_unref(frame.bytes);
	return 0;
}
