// SPDX-License-Identifier: GPL-2.0
/* The rule at each instruction of small routines shaped like HotSpot's. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "rules/hints.h"
#include "rules/routines.h"

/* @rule gives the caller's sp, pc and fp. NULL: as on the line before. */
struct line {
	const char *hex;
	const char *source;
	const char *rule;
};

struct listing {
	const struct isa *isa;
	enum code_kind kind;
	const struct line *lines;
};

/* As the SHA-512 stubs: fp is scratch, and the old sp is on the stack. */
static const struct line realigned_frame[] = {
	{ "55", "push rbp", "sp+8 [cfa-8] fp" },
	{ "4889e0", "mov rax, rsp", "sp+16 [cfa-8] fp" },
	{ "31ed", "xor ebp, ebp", NULL },
	{ "4883e4e0", "and rsp, -32", "sp+16 [cfa-8] [cfa-16]" },
	{ "4883ec40", "sub rsp, 64", "r0+16 [cfa-8] [cfa-16]" },
	{ "4889442408", "mov [rsp+8], rax", NULL },
	{ "c5fe7f442410", "1: vmovdqu [rsp+16], ymm0",
	  "[sp+8]+16 [cfa-8] [cfa-16]" },
	{ "ffc8", "dec eax", NULL },
	{ "75f6", "jnz 1b", NULL },
	{ "488b642408", "mov rsp, [rsp+8]", NULL },
	{ "5d", "pop rbp", "sp+16 [cfa-8] [cfa-16]" },
	{ "c3", "ret", "sp+8 [cfa-8] fp" },
	{ 0 },
};

/* As the call stub. */
static const struct line pushing_loop[] = {
	{ "55", "push rbp", "sp+8 [cfa-8] fp" },
	{ "4889e5", "mov rbp, rsp", "sp+16 [cfa-8] fp" },
	{ "50", "1: push rax", "fp+16 [cfa-8] [cfa-16]" },
	{ "ffc9", "dec ecx", NULL },
	{ "75fb", "jnz 1b", NULL },
	{ "ffd6", "call rsi", NULL },
	{ "c9", "leave", NULL },
	{ "c3", "ret", "sp+8 [cfa-8] fp" },
	{ 0 },
};

/* Nothing names the second stub, and nothing visible reaches its tail. */
static const struct line tables_and_computed_jumps[] = {
	{ "c3", "ret", "sp+8 [cfa-8] fp" },
	{ "00000000000000", ".byte 0,0,0,0,0,0,0", "none" },
	{ "5006060606060606", ".quad 0x0606060606060650", NULL },
	{ "53", "push rbx", "sp+8 [cfa-8] fp" },
	{ "ffe0", "jmp rax", "sp+16 [cfa-8] fp" },
	{ "5b", "pop rbx", NULL },
	{ "c3", "ret", "sp+8 [cfa-8] fp" },
	{ 0 },
};

/* One path returns to whatever it pushed, so nothing is believed. */
static const struct line paths_that_disagree[] = {
	{ "53", "push rbx", "none" }, { "7401", "jz 1f", NULL },
	{ "50", "push rax", NULL },   { "5b", "1: pop rbx", NULL },
	{ "c3", "ret", NULL },	      { 0 },
};

/* A wide store takes a slot with it. */
static const struct line overwritten_return_address[] = {
	{ "0f114424f8", "movups [rsp-8], xmm0", "sp+8 [cfa-8] fp" },
	{ "ffe0", "jmp rax", "none" },
	{ 0 },
};

/* The return address is in rax while the locals are pushed. */
static const struct line method_entry[] = {
	{ "58", "pop rax", "entry r13 [sp] fp" },
	{ "6a00", "1: push 0", "entry r13 r0 fp" },
	{ "ffca", "dec edx", NULL },
	{ "7ffa", "jg 1b", NULL },
	{ "50", "push rax", NULL },
	{ "55", "push rbp", "entry r13 [sp] fp" },
	{ "4889e5", "mov rbp, rsp", "entry r13 [sp+8] fp" },
	{ "4155", "push r13", "entry r13 [sp+8] [sp]" },
	{ "6a00", "push 0", "entry [sp] [sp+16] [sp+8]" },
	{ "4c8b6b08", "mov r13, [rbx+8]", "entry [sp+8] [sp+24] [sp+16]" },
	{ "53", "push rbx", NULL },
	{ "410fb65d00", "movzx ebx, byte ptr [r13]",
	  "entry [sp+16] [sp+32] [sp+24]" },
	{ "41ff24da", "jmp [r10+rbx*8]", "interpreted" },
	{ 0 },
};

/* Shenandoah's barrier borrows rbx while the frame is half built (JDK 26+). */
static const struct line borrowed_method_register[] = {
	{ "55", "push rbp", "entry r13 [sp] fp" },
	{ "4889e5", "mov rbp, rsp", "entry r13 [sp+8] fp" },
	{ "53", "push rbx", "entry r13 [sp+8] [sp]" },
	{ "bb00100000", "mov ebx, 4096", "entry r13 [sp+16] [sp+8]" },
	{ "5b", "pop rbx", "r13 [sp+16] [sp+8]" },
	{ "52", "push rdx", "entry r13 [sp+8] [sp]" },
	{ "41ff24da", "jmp [r10+rbx*8]", "entry r13 [sp+16] [sp+8]" },
	{ 0 },
};

/* With a call to the VM by way of a local subroutine. */
static const struct line method_exit[] = {
	{ "e802000000", "call 1f", "interpreted" },
	{ "eb03", "jmp 2f", NULL },
	{ "ffd0", "1: call rax", NULL },
	{ "c3", "ret", NULL },
	{ "488b5df8", "2: mov rbx, [rbp-8]", NULL },
	{ "c9", "leave", NULL },
	{ "415d", "pop r13", "r3 [sp] fp" },
	{ "4889dc", "mov rsp, rbx", "r3 r13 fp" },
	{ "41ffe5", "jmp r13", "sp r13 fp" },
	{ 0 },
};

/* i2c loses the sp that its caller has no use for; c2i must not. */
static const struct line adapters[] = {
	{ "488b0424", "mov rax, [rsp]", "sp+8 [cfa-8] fp" },
	{ "4883e4f0", "and rsp, -16", NULL },
	{ "50", "push rax", "sp r0 fp" },
	{ "41ffe3", "jmp r11", "sp+8 [sp] fp" },
	{ "58", "pop rax", "sp+8 [cfa-8] fp" },
	{ "4989e5", "mov r13, rsp", "sp r0 fp" },
	{ "4883ec20", "sub rsp, 32", NULL },
	{ "48890424", "mov [rsp], rax", "sp+32 r0 fp" },
	{ "ffe1", "jmp rcx", "sp+32 [cfa-32] fp" },
	{ 0 },
};

/* The return address comes from the thread. */
static const struct line loop_poll[] = {
	{ "53", "push rbx", "sp [r15+64] fp" },
	{ "55", "push rbp", "sp+8 [r15+64] fp" },
	{ "4889e5", "mov rbp, rsp", "sp+16 [r15+64] fp" },
	{ "498b5f40", "mov rbx, [r15+64]", "sp+16 [r15+64] [cfa-16]" },
	{ "48895d08", "mov [rbp+8], rbx", "sp+16 r3 [cfa-16]" },
	{ "ffd0", "call rax", "sp+16 [cfa-8] [cfa-16]" },
	{ "5d", "pop rbp", NULL },
	{ "c3", "ret", "sp+8 [cfa-8] fp" },
	{ 0 },
};

/* The return address comes in rdx. */
static const struct line exception_blob[] = {
	{ "52", "push rdx", "sp r1 fp" },
	{ "ffd0", "call rax", "sp+8 [cfa-8] fp" },
	{ "5a", "pop rdx", NULL },
	{ "ffe0", "jmp rax", "sp r1 fp" },
	{ 0 },
};

/* Lost among the new frames, until it builds its own again. */
static const struct line deoptimization[] = {
	{ "4801cc", "add rsp, rcx", "sp+8 [cfa-8] fp" },
	{ "50", "push rax", "none" },
	{ "55", "push rbp", NULL },
	{ "4889e5", "mov rbp, rsp", NULL },
	{ "ffd0", "call rax", "sp+16 [cfa-8] [cfa-16]" },
	{ "c9", "leave", NULL },
	{ "c3", "ret", "sp+8 [cfa-8] fp" },
	{ 0 },
};

/* With vector saves, of fixed and of scalable size. */
static const struct line signed_frame[] = {
	{ "d503233f", "paciasp", "sp r30 fp" },
	{ "a9bf7bfd", "stp x29, x30, [sp, #-16]!", NULL },
	{ "910003fd", "mov x29, sp", "sp+16 [cfa-8] fp" },
	{ "d10103ff", "sub sp, sp, #64", "sp+16 [cfa-8] [cfa-16]" },
	{ "4c002fe8", "st1 {v8.2d-v11.2d}, [sp]", "sp+80 [cfa-8] [cfa-16]" },
	{ "d63f0100", "blr x8", NULL },
	{ "4cdf2fe8", "ld1 {v8.2d-v11.2d}, [sp], #64", NULL },
	{ "043f57df", "addvl sp, sp, #-2", "sp+16 [cfa-8] [cfa-16]" },
	{ "910003bf", "mov sp, x29", "fp+16 [cfa-8] [cfa-16]" },
	{ "a8c17bfd", "ldp x29, x30, [sp], #16", "sp+16 [cfa-8] [cfa-16]" },
	{ "d65f0bff", "retaa", "sp r30 fp" },
	{ 0 },
};

/* Each class of instruction that can overwrite one of them. */
static const struct line link_register_copies[] = {
	{ "aa1e03e1", "mov x1, x30", "sp r30 fp" },
	{ "aa1e03e2", "mov x2, x30", NULL },
	{ "aa1e03e3", "mov x3, x30", NULL },
	{ "aa1e03e4", "mov x4, x30", NULL },
	{ "aa1e03e5", "mov x5, x30", NULL },
	{ "aa1e03e6", "mov x6, x30", NULL },
	{ "aa1e03e7", "mov x7, x30", NULL },
	{ "aa1e03e8", "mov x8, x30", NULL },
	{ "aa1e03e9", "mov x9, x30", NULL },
	{ "1000001e", "adr x30, .", NULL },
	{ "fa410009", "ccmp x0, x1, #9, eq", "sp r9 fp" },
	{ "f9800009", "prfm #9, [x0]", NULL },
	{ "0e033c09", "umov w9, v0.b[1]", NULL },
	{ "9e660008", "fmov x8, d0", "sp r8 fp" },
	{ "c8077c00", "stxr w7, x0, [x0]", "sp r7 fp" },
	{ "f8200006", "ldadd x0, x6, [x0]", "sp r6 fp" },
	{ "c8e5fc00", "casal x5, x0, [x0]", "sp r5 fp" },
	{ "d53b4204", "mrs x4, nzcv", "sp r4 fp" },
	{ "38606803", "ldrb w3, [x0, x0]", "sp r3 fp" },
	{ "0420e3e2", "cntb x2", "sp r2 fp" },
	{ "d65f0020", "ret x1", "sp r1 fp" },
	{ 0 },
};

/* As ghash_processBlocks, then a jump into an unrolled loop. */
static const struct line table_before_code[] = {
	{ "00000087", ".word 0x87", "none" },
	{ "00000000", ".word 0", NULL },
	{ "f81f0ff3", "str x19, [sp, #-16]!", "sp r30 fp" },
	{ "d61f0120", "br x9", "sp+16 r30 fp" },
	{ "a8817c1f", "stp xzr, xzr, [x0], #16", NULL },
	{ "f84107f3", "ldr x19, [sp], #16", NULL },
	{ "d65f03c0", "ret", "sp r30 fp" },
	{ 0 },
};

/* While a barrier borrows fp, no rule would show the method. */
static const struct line aarch64_method_entry[] = {
	{ "927ced1f", "and sp, x8, #-16", "entry r13 r30 fp" },
	{ "a9ba5bf4", "stp x20, x22, [sp, #-96]!", NULL },
	{ "a90333ff", "stp xzr, x12, [sp, #48]", NULL },
	{ "a9057bfd", "stp x29, x30, [sp, #80]", NULL },
	{ "910143fd", "add x29, sp, #80", "entry r13 [sp+88] fp" },
	{ "a90437ff", "stp xzr, x13, [sp, #64]", "entry r13 [sp+88] [sp+80]" },
	{ "d63f0100", "blr x8", "entry [sp+72] [sp+88] [sp+80]" },
	{ "a9bf7bfd", "stp x29, x30, [sp, #-16]!", "interpreted" },
	{ "910003fd", "mov x29, sp", NULL },
	{ "a8c17bfd", "ldp x29, x30, [sp], #16", "none" },
	{ "d61f0120", "br x9", "interpreted" },
	{ 0 },
};

/* Read as code, the table runs on into the middle of the stub. */
static const struct line table_that_swallows_a_prologue[] = {
	{ "c3", "ret", "sp+8 [cfa-8] fp" },
	{ "010101010101b8", ".byte 1,1,1,1,1,1,0xb8", "none" },
	{ "55", "push rbp", "sp+8 [cfa-8] fp" },
	{ "4889e5", "mov rbp, rsp", "sp+16 [cfa-8] fp" },
	{ "c9", "leave", "sp+16 [cfa-8] [cfa-16]" },
	{ "c3", "ret", "sp+8 [cfa-8] fp" },
	{ 0 },
};

/* As the safepoint and resolve blobs save registers. */
static const struct line vector_saves_by_stride[] = {
	{ "b27ae7e8", "orr x8, xzr, #-64", "sp r30 fp" },
	{ "d10103ff", "sub sp, sp, #64", NULL },
	{ "4c882fe4", "st1 {v4.2d-v7.2d}, [sp], x8", "sp+64 r30 fp" },
	{ "910203ff", "add sp, sp, #128", "sp+128 r30 fp" },
	{ "d65f03c0", "ret", "sp r30 fp" },
	{ 0 },
};

static const struct jstack_row *row_at(const struct rule_set *set, uint32_t at)
{
	const struct jstack_row *row = (struct jstack_row *)set->rows->data;

	for (unsigned int i = 1; i < set->rows->len && row[1].start <= at; i++)
		row++;
	return row;
}

static void print_value(GString *text, const struct isa *isa,
			const struct jstack_value *value)
{
	g_string_append(text, value->deref ? " [" : " ");
	if (value->base == JSTACK_BASE_CFA)
		g_string_append(text, "cfa");
	else if (value->base == isa->sp || value->base == isa->fp)
		g_string_append(text, value->base == isa->sp ? "sp" : "fp");
	else
		g_string_append_printf(text, "r%d", value->base);
	if (value->offset)
		g_string_append_printf(text, "%+d", value->offset);
	g_string_append(text, value->deref ? "]" : "");
	if (value->addend)
		g_string_append_printf(text, "%+d", value->addend);
}

static char *rule_text(const struct isa *isa, const struct jstack_rule *rule)
{
	GString *text;

	if (rule->kind == JSTACK_RULE_NONE)
		return g_strdup("none");
	if (rule->kind == JSTACK_RULE_INTERPRETED)
		return g_strdup("interpreted");
	text = g_string_new(rule->kind == JSTACK_RULE_FRAME ? "" : "entry");
	print_value(text, isa, &rule->sp);
	print_value(text, isa, &rule->pc);
	print_value(text, isa, &rule->fp);
	return g_strchug(g_string_free(text, false));
}

/* x86-64 is listed by bytes, aarch64 by words. */
static void append_code(GByteArray *bytes, const struct isa *isa,
			const char *hex)
{
	size_t size = strlen(hex) / 2;

	for (size_t i = 0; i < size; i++) {
		const char *pair =
			hex + 2 * (isa == &isa_aarch64 ? size - 1 - i : i);
		uint8_t byte = g_ascii_xdigit_value(pair[0]) << 4 |
			       g_ascii_xdigit_value(pair[1]);

		g_byte_array_append(bytes, &byte, 1);
	}
}

static void check_listing(void **state)
{
	const struct listing *listing = *state;
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct code code = { listing->isa, listing->kind, .sender_sp = 13 };
	struct rule_set *rules = rule_set_new();
	const char *expected = NULL;
	uint32_t offset = 0;

	for (const struct line *line = listing->lines; line->hex; line++)
		append_code(bytes, code.isa, line->hex);
	code.bytes = bytes->data;
	code.size = bytes->len;
	routines_describe(&code, 0, rules);

	for (const struct line *line = listing->lines; line->hex; line++) {
		g_autofree char *found =
			rule_text(code.isa, rule_set_find(rules, offset));

		expected = line->rule ?: expected;
		if (g_strcmp0(found, expected))
			fail_msg("at \"%s\": %s, not %s", line->source, found,
				 expected);
		offset += strlen(line->hex) / 2;
	}
	rule_set_free(rules);
}

static void adjacent_hints_keep_their_entries(void **state)
{
	const struct code code = { .isa = &isa_aarch64, .size = 64 };
	struct rule_set *rules = rule_set_new();

	hints_add(rules, &code, 0, 16, false);
	hints_add(rules, &code, 16, 32, false);
	assert_int_equal(row_at(rules, 64 + 12)->start, 64);
	assert_int_equal(row_at(rules, 64 + 28)->start, 64 + 16);
	assert_int_equal(rule_set_find(rules, 64 + 28)->kind, JSTACK_RULE_STUB);
	assert_int_equal(rule_set_find(rules, 64 + 32)->kind, JSTACK_RULE_NONE);
	rule_set_free(rules);
}

static void wide_ghash_is_no_leaf(void **state)
{
	assert_true(hints_is_leaf("ghash_processBlocks"));
	assert_false(hints_is_leaf("ghash_processBlocks_wide"));
	assert_false(hints_is_leaf("sha512_implCompress"));
}

static struct CMUnitTest listing_test(const char *name, struct listing *listing)
{
	return (struct CMUnitTest){ name, check_listing,
				    .initial_state = listing };
}

#define LISTING(lines, isa, kind) \
	listing_test(#lines, &(struct listing){ &(isa), kind, lines })

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTING(realigned_frame, isa_x86_64, CODE_STUBS),
		LISTING(pushing_loop, isa_x86_64, CODE_STUBS),
		LISTING(tables_and_computed_jumps, isa_x86_64, CODE_STUBS),
		LISTING(paths_that_disagree, isa_x86_64, CODE_STUBS),
		LISTING(overwritten_return_address, isa_x86_64, CODE_STUBS),
		LISTING(method_entry, isa_x86_64, CODE_METHOD_ENTRY),
		LISTING(borrowed_method_register, isa_x86_64,
			CODE_METHOD_ENTRY),
		LISTING(method_exit, isa_x86_64, CODE_BYTECODES),
		LISTING(adapters, isa_x86_64, CODE_ADAPTERS),
		LISTING(loop_poll, isa_x86_64, CODE_SAFEPOINT),
		LISTING(exception_blob, isa_x86_64, CODE_EXCEPTION),
		LISTING(deoptimization, isa_x86_64, CODE_DEOPT),
		LISTING(signed_frame, isa_aarch64, CODE_STUBS),
		LISTING(link_register_copies, isa_aarch64, CODE_STUBS),
		LISTING(table_before_code, isa_aarch64, CODE_STUBS),
		LISTING(aarch64_method_entry, isa_aarch64, CODE_METHOD_ENTRY),
		LISTING(table_that_swallows_a_prologue, isa_x86_64, CODE_STUBS),
		LISTING(vector_saves_by_stride, isa_aarch64, CODE_STUBS),
		cmocka_unit_test(adjacent_hints_keep_their_entries),
		cmocka_unit_test(wide_ghash_is_no_leaf),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
