// SPDX-License-Identifier: GPL-2.0
/* The unwinder's small x86-64 decoder, against Zydis; and scans that use it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <Zydis/Zydis.h>
#include <cmocka.h>
#include <glib.h>

#include "module/unwind/arch.h"
#include "module/unwind/memory.h"
#include "module/unwind/scan.h"

#define PC 0x1000
#define FRAME_BYTES 64

static u8 code[WALK_PAGE_SIZE];

bool walk_fetch(void *host, u64 *to, u64 addr, u32 words)
{
	memcpy(to, code + addr - PC, words * sizeof(*to));
	return true;
}

/* Plain random bytes would seldom reach the longer opcode maps. */
static void make_code(GRand *random)
{
	static const char *const starts[] = {
		"",	"\x48", "\x66", "\x0f",	    "\x66\x0f\x38",
		"\xc4", "\xc5", "\x62", "\x49\x0f", "\x66\x0f\x3a"
	};
	const char *start =
		starts[g_rand_int_range(random, 0, G_N_ELEMENTS(starts))];

	for (size_t i = 0; i < 16; i++)
		code[i] = i < strlen(start) ? (u8)start[i] : g_rand_int(random);
}

static struct walk_insn decode_code(struct walk *w)
{
	struct walk_insn insn;

	w->fetches_left = 1;
	walk_open_window(&w->code, PC, PC + 16);
	walk_x86_64_decode(w, PC, &insn);
	return insn;
}

static void lengths_agree_with_zydis(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree struct walk *w = g_new0(struct walk, 1);
	unsigned int valid = 0, decoded = 0;
	ZydisDecoder zydis;

	ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
	for (int round = 0; round < 300000; round++) {
		ZydisDecodedInstruction theirs;
		struct walk_insn ours;

		make_code(random);
		if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(
			    &zydis, NULL, code, 16, &theirs)) ||
		    theirs.encoding == ZYDIS_INSTRUCTION_ENCODING_XOP ||
		    theirs.meta.isa_ext == ZYDIS_ISA_EXT_SSE4A)
			continue; /* AMD's own, which no JIT or libc uses */
		valid++;
		ours = decode_code(w);
		if (ours.kind == INSN_STOP)
			continue;
		decoded++;
		if (ours.size != theirs.length)
			fail_msg("%02x %02x %02x %02x: %u bytes, not %u",
				 code[0], code[1], code[2], code[3], ours.size,
				 theirs.length);
	}
	/* It declines privileged and obsolete instructions, but few others. */
	assert_true(decoded > valid * 0.85);
}

static struct walk_insn decode(const char *bytes, size_t size)
{
	g_autofree struct walk *w = g_new0(struct walk, 1);

	memcpy(code, bytes, size);
	return decode_code(w);
}

static void extreme_operands_leave_room_for_arithmetic(void **state)
{
	struct walk_insn lea = decode("\x48\x8d\xa4\x24\x00\x00\x00\x80", 8);
	struct walk_insn sub = decode("\x48\x81\xec\x00\x00\x00\x80", 7);
	struct walk_insn mov = decode("\x48\x89\xac\x24\xff\xff\xff\x7f", 8);

	assert_int_equal(-lea.sp_delta, 0x80000000LL);
	assert_int_equal(sub.sp_delta, 0x80000000LL);
	assert_int_equal(mov.slot + WORD, 0x80000007LL);
}

#define APPEND(at, times, bytes) append(at, times, bytes, sizeof(bytes) - 1)

static u8 *append(u8 *at, int times, const char *bytes, size_t size)
{
	while (times--)
		at = mempcpy(at, bytes, size);
	return at;
}

/* How far above sp a scan of an nmethod's body, up to @end, puts the caller's. */
static s32 scan_body(const u8 *end, s32 patience)
{
	g_autofree struct walk *w = g_new0(struct walk, 1);
	const struct walk_scan scan = { PC, PC, PC + (end - code), patience,
					.frame_bytes = FRAME_BYTES };
	struct walk_shape shape;

	walk_init(w, JSTACK_ARCH_X86_64);
	w->fetches_left = WALK_READ_BATCH;
	w->decodes_left = sizeof(code);
	assert_int_not_equal(walk_scan(w, &scan, &shape), SCAN_FAILED);
	return shape.sp.offset;
}

/* As the slow paths of C2's GC barriers do. */
static void a_short_scan_sees_past_saved_registers(void **state)
{
	u8 *at = APPEND(code, 32, "\x48\x89\x44\x24\x08"); /* to 8(%rsp) */

	at = APPEND(at, 1, "\xe8\x00\x20\x00\x00");
	at = APPEND(at, 32, "\x48\x8b\x44\x24\x08");
	at = APPEND(at, 1,
		    "\x48\x83\xc4\x20\xeb\xfe"); /* add $32, %rsp; spin */
	assert_int_equal(scan_body(at, SCAN_SHORT), FRAME_BYTES + 32);
}

static void an_osr_frame_outlasts_later_temporaries(void **state)
{
	/* push %rbp; sub $48, %rsp; push %rax; pop %rax; spin */
	u8 *at = APPEND(code, 1, "\x55\x48\x83\xec\x30\x50\x58\xeb\xfe");

	assert_int_equal(scan_body(at, SCAN_LONG), WORD);
}

/* As in String.indexOf, when the room that it makes is that of the frame. */
static void no_prologue_follows_a_branch(void **state)
{
	/* jbe; sub $48, %rsp; spin */
	u8 *at = APPEND(code, 1, "\x76\x04\x48\x83\xec\x30\xeb\xfe");

	assert_int_equal(scan_body(at, SCAN_SHORT), FRAME_BYTES);
}

static void no_scan_gives_up_in_an_epilogue(void **state)
{
	for (int length = 0; length < 1000; length++) {
		u8 *at = APPEND(code, length / 2, "\x50\x58"); /* push; pop */

		at = APPEND(at, length % 2, "\x90");
		at = APPEND(at, 1, "\x48\x83\xc4\x30\x5d\xc3");
		assert_int_equal(scan_body(at, SCAN_LONG), FRAME_BYTES);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lengths_agree_with_zydis),
		cmocka_unit_test(extreme_operands_leave_room_for_arithmetic),
		cmocka_unit_test(a_short_scan_sees_past_saved_registers),
		cmocka_unit_test(an_osr_frame_outlasts_later_temporaries),
		cmocka_unit_test(no_prologue_follows_a_branch),
		cmocka_unit_test(no_scan_gives_up_in_an_epilogue),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
