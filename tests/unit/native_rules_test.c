// SPDX-License-Identifier: GPL-2.0
/* Rules for the shapes of code and of CFI that real libraries seldom have. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
/* The reader has a fail() of its own. */
#undef fail

#include <glob.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rules/eh_frame.h"
#include "support/fake_elf.h"

#define X86_ENTRY "sp=r7+8 pc=[cfa-8] fp=r6+0"
#define X86_PUSHED "sp=r7+16 pc=[cfa-8] fp=r6+0"
#define ARM_ENTRY "sp=r31+0 pc=r30+0 fp=r29+0"

static void append_value(GString *text, const char *name,
			 struct jstack_value value)
{
	g_string_append_printf(text, "%s=%s", name, value.deref ? "[" : "");
	if (value.base == JSTACK_BASE_LOST)
		g_string_append(text, "lost");
	else if (value.base == JSTACK_BASE_CFA)
		g_string_append_printf(text, "cfa%+d", value.offset);
	else
		g_string_append_printf(text, "r%d%+d", value.base,
				       value.offset);
	g_string_append(text, value.deref ? "]" : "");
	if (value.addend)
		g_string_append_printf(text, "%+d", value.addend);
}

static struct rule_set *rules_of(struct image *image, uint16_t machine)
{
	uint64_t base = 0;
	struct rule_set *set = image_rules(image, &base);

	image_unref(image);
	assert_int_equal(base, 0);
	if (set)
		assert_null(rules_fault(set, machine));
	return set ? set : rule_set_new();
}

/* The result lasts until the next call. */
static const char *rule_at(const struct fake_elf *elf, uint32_t at)
{
	static const char *const kinds[] = { "none", "", "root", "signal" };
	static GString *text;
	struct rule_set *set = rules_of(fake_elf_image(elf), elf->machine);
	const struct jstack_rule *rule = rule_set_find(set, at);

	text = g_string_assign(text ? text : g_string_new(NULL),
			       kinds[rule->kind]);
	if (rule->kind == JSTACK_RULE_FRAME) {
		append_value(text, "sp", rule->sp);
		append_value(text, " pc", rule->pc);
		append_value(text, " fp", rule->fp);
	}
	rule_set_free(set);
	return text->str;
}

static const char *rule_after(uint16_t machine, struct fake_bytes program)
{
	const struct fake_function functions[] = { { FAKE_TEXT, 64, program },
						   {} };

	return rule_at(&(struct fake_elf){ .machine = machine,
					   .functions = functions },
		       FAKE_TEXT + 63);
}

#define assert_x86(program, rule) \
	assert_string_equal(rule_after(EM_X86_64, FAKE_BYTES(program)), rule)
#define assert_arm(program, rule) \
	assert_string_equal(rule_after(EM_AARCH64, FAKE_BYTES(program)), rule)
#define assert_rule(elf, at, rule) assert_string_equal(rule_at(elf, at), rule)

static void programs_give_their_rules(void **state)
{
	assert_x86("", X86_ENTRY);
	assert_x86("\x41\x0e\x10\x86\x02\x43\x0d\x06",
		   "sp=r6+16 pc=[cfa-8] fp=[cfa-16]");
	/* GCC realigning the stack; then assembly that does. */
	assert_x86("\x10\x06\x02\x76\x00\x0f\x03\x76\x78\x06",
		   "sp=[r6-8] pc=[cfa-8] fp=[r6+0]");
	assert_x86("\x0f\x05\x77\x28\x06\x23\x08",
		   "sp=[r7+40]+8 pc=[cfa-8] fp=r6+0");
	assert_x86("\x0e\x00\x09\x10\x05", "sp=r7+0 pc=r5+0 fp=r6+0");
	assert_x86("\x07\x10", "root");
	assert_x86("\x07\x06", "sp=r7+8 pc=[cfa-8] fp=lost");
	assert_x86("\x0e\x10\x0a\x41\x0e\x08\x41\x0b", X86_PUSHED);
	assert_arm("", ARM_ENTRY);
	assert_arm("\x41\x2d\x41\x0e\x20\x9d\x04\x9e\x03",
		   "sp=r31+32 pc=[cfa-24] fp=[cfa-32]");
	assert_arm("\x0e\x20\x9d\x04\x9e\x03\x41\xde\xdd\x0e\x00", ARM_ENTRY);
}

static void the_lazy_binder_owns_what_the_plt_pushed(void **state)
{
	assert_arm("\x41\x11\x1e\x7f\x41\x0e\xd0\x01",
		   "sp=r31+224 pc=[cfa-8] fp=r29+0");
	assert_arm("\x11\x1e\x7f", "sp=r31+16 pc=[cfa-8] fp=r29+0");
}

static void what_cannot_be_expressed_has_no_rule(void **state)
{
	assert_x86("\x0f\x04\x77\x08\x31\x22", "none"); /* arithmetic */
	assert_x86("\x0f\x07\x77\x28\x06\x23\x80\x80\x02",
		   "none");				/* a large addend */
	assert_x86("\x0e\x80\x80\x80\x80\x10", "none"); /* a 4 GB frame */
	assert_x86("\x0c\x11\x08", "none");		/* xmm0 */
	assert_x86("\x09\x07\x08", "none");		/* sp comes from r8 */
	assert_x86("\x3f", "none");	/* an unknown operation */
	assert_x86("\x0b", "none");	/* nothing was remembered */
	assert_x86("\x0f\x7f", "none"); /* runs off the end */
	assert_x86("\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n",
		   "none"); /* remembers too much */
	assert_x86("\x10\x06\x01\x30", "sp=r7+8 pc=[cfa-8] fp=lost");
}

static void functions_come_in_any_order(void **state)
{
	const struct fake_function functions[] = {
		{ 0x680, 0x10, FAKE_BYTES("\x0e\x10") },
		{ 0x600, 0x10,
		  FAKE_BYTES("\x60\x0e\x40") },	 /* a row past its end */
		{ 0x670, 0x40, FAKE_BYTES("") }, /* overlaps the first */
		{},
	};

	for (int no_sections = 0; no_sections < 2; no_sections++) {
		struct fake_elf elf = { .functions = functions,
					.no_sections = no_sections };

		assert_rule(&elf, 0x5ff, "none");
		assert_rule(&elf, 0x60f, X86_ENTRY);
		assert_rule(&elf, 0x610, "none");
		assert_rule(&elf, 0x620, "none");
		assert_rule(&elf, 0x67f, X86_ENTRY);
		assert_rule(&elf, 0x680, X86_PUSHED);
		assert_rule(&elf, 0x690, "none");
	}
}

#define PLT_PROGRAM \
	FAKE_BYTES("\x0f\x0b\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22")

static void x86_plts_have_rows_with_cfi_or_without(void **state)
{
	const struct fake_function functions[] = {
		{ FAKE_PLT + 16, 16, PLT_PROGRAM }, {}
	};
	const struct fake_elf files[] = {
		{ .functions = functions },
		{ .plt = FAKE_BYTES(
			  "\xff\x35....\xff\x25........\xff\x25....\x68....\xe9....") },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		assert_rule(&files[i], FAKE_PLT + 16, X86_ENTRY);
		assert_rule(&files[i], FAKE_PLT + 26, X86_ENTRY);
		assert_rule(&files[i], FAKE_PLT + 27, X86_PUSHED);
		assert_rule(&files[i], FAKE_PLT + 32, "none");
	}
	assert_rule(&files[1], FAKE_PLT, X86_PUSHED);
	assert_rule(&files[1], FAKE_PLT + 6, "sp=r7+24 pc=[cfa-8] fp=r6+0");
}

static void arm_plts_have_rows(void **state)
{
	/* bti; stp; adrp; br; then an entry: adrp; br */
	const uint32_t code[] = { 0xd503245f, 0xa9bf7bf0, 0x90000010,
				  0xd61f0220, 0x90000010, 0xd61f0220 };
	struct fake_elf elf = { .machine = EM_AARCH64,
				.plt = { code, sizeof(code) } };

	assert_rule(&elf, FAKE_PLT + 4, ARM_ENTRY);
	assert_rule(&elf, FAKE_PLT + 8, "sp=r31+16 pc=r30+0 fp=r29+0");
	assert_rule(&elf, FAKE_PLT + 12, "sp=r31+16 pc=r30+0 fp=r29+0");
	assert_rule(&elf, FAKE_PLT + 16, ARM_ENTRY);
	assert_rule(&elf, FAKE_PLT + 24, "none");
}

static void a_table_without_end_is_refused(void **state)
{
	const struct fake_function functions[] = {
		{ FAKE_PLT, 0xf0000000, PLT_PROGRAM }, {}
	};

	assert_rule(&(struct fake_elf){ .functions = functions }, FAKE_PLT,
		    "none");
}

/* Sanitizers miss what a library reads, but a page that faults does not. */
static void assert_read_within(const uint8_t *section, size_t size)
{
	size_t page = getpagesize();
	uint8_t *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct excerpt frame = { .machine = EM_X86_64 };
	struct rule_set *set;

	assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
	frame.bytes = g_bytes_new_static(
		memcpy(pages + page - size, section, size), size);
	set = eh_frame_rules(&frame, 0);
	assert_int_equal(set->rows->len, 0);
	rule_set_free(set);
	g_bytes_unref(frame.bytes);
	munmap(pages, 2 * page);
}

static void a_cie_cannot_lead_past_the_section(void **state)
{
	static const char *const augmentations[] = {
		"", "eh", "zR", "zP", "zPPPPPP", "zLLLLLLLLLLLLLLLLLLLLLLLL"
	};

	for (size_t i = 0; i < G_N_ELEMENTS(augmentations); i++) {
		for (uint8_t version = 1; version <= 4; version++) {
			uint8_t cie[64] = { [8] = version };
			char *end = stpcpy((char *)cie + 9, augmentations[i]);

			stpcpy(end + 1, "\x01\x78\x10\x01\x1b");
			for (cie[0] = 0; cie[0] + 4U <= sizeof(cie); cie[0]++)
				assert_read_within(cie, cie[0] + 4);
		}
	}
}

static void trampolines_start_a_byte_early(void **state)
{
	const struct fake_function around[] = {
		{ FAKE_TEXT - 16, 64, FAKE_BYTES("") }, {}
	};
	const uint32_t code[] = { 0xd503201f, 0xd2801168, 0xd4000001 };
	struct fake_elf elf = { .machine = EM_AARCH64,
				.text = { code, sizeof(code) },
				.functions = around };

	assert_rule(&elf, FAKE_TEXT + 2, ARM_ENTRY);
	assert_rule(&elf, FAKE_TEXT + 3, "signal");
	assert_rule(&elf, FAKE_TEXT + 11, "signal");
	assert_rule(&elf, FAKE_TEXT + 12, ARM_ENTRY);
	assert_rule(&elf, FAKE_TEXT + 48, "none");
}

static void only_the_kernels_frames_are_signal_frames(void **state)
{
	const struct fake_function functions[] = {
		{ 0x600, 10, FAKE_BYTES("\x0f\x04\x77\xa0\x01\x06") },
		{ 0x610, 10, FAKE_BYTES("\x0e\x10") },
		{},
	};
	struct fake_elf elf = { .functions = functions, .signal_frames = true };

	assert_rule(&elf, 0x600, "signal");
	assert_rule(&elf, 0x610, X86_PUSHED);
}

static void an_entry_point_is_a_root_only_by_its_code(void **state)
{
	struct fake_elf elf = { .entry = FAKE_TEXT };

	elf.text = FAKE_BYTES("\x48\x8d\x3d....\x41\xff\xe4");
	assert_rule(&elf, FAKE_TEXT, "none");
	elf.text = FAKE_BYTES("\x48\x89\xe7\xe8....\x41\xff\xe4");
	assert_rule(&elf, FAKE_TEXT + 10, "root");
	assert_rule(&elf, FAKE_TEXT + 11, "none");

	elf.machine = EM_AARCH64;
	elf.text =
		FAKE_BYTES("\x1d\0\x80\xd2\x1e\0\x80\xd2\x1f\xec\x7c\x92....");
	assert_rule(&elf, FAKE_TEXT + 12, "root");
	assert_rule(&elf, FAKE_TEXT + 16, "none");
}

static unsigned int count_rows(const struct rule_set *set,
			       enum jstack_rule_kind kind)
{
	unsigned int count = 0;

	for (guint i = 0; i < set->rows->len; i++)
		count += rule_set_find(set, g_array_index(set->rows,
							  struct jstack_row, i)
						    .start)
				 ->kind == kind;
	return count;
}

static void musl_has_its_roots_and_its_trampoline(void **state)
{
	struct rule_set *set;
	glob_t found;

	assert_int_equal(glob("/lib/ld-musl-*.so.1", 0, NULL, &found), 0);
	set = rules_of(image_for_path(found.gl_pathv[0]),
		       strstr(found.gl_pathv[0], "aarch64") ? EM_AARCH64 :
							      EM_X86_64);
	/* Its entry point, clone's child, and the callers of main and of a thread. */
	assert_int_equal(count_rows(set, JSTACK_RULE_ROOT), 4);
	assert_int_equal(count_rows(set, JSTACK_RULE_SIGNAL), 1);
	rule_set_free(set);
	globfree(&found);
}

static void a_set_keeps_only_changes(void **state)
{
	const struct jstack_rule a = frameless_rule(EM_X86_64, 0),
				 b = frameless_rule(EM_X86_64, 8);
	struct rule_set *set = rule_set_new();

	rule_set_add(set, 4, &a);
	rule_set_add(set, 8, &a);
	rule_set_add(set, 12, &b);
	rule_set_add(set, 12, &a);
	assert_int_equal(set->rows->len, 1);
	rule_set_add(set, 16, &b);
	rule_set_add(set, 20, &a);
	assert_int_equal(set->rows->len, 3);
	assert_int_equal(set->rules->len, 2);
	assert_int_equal(rule_set_find(set, 3)->kind, JSTACK_RULE_NONE);
	assert_memory_equal(rule_set_find(set, 15), &a, sizeof(a));
	assert_memory_equal(rule_set_find(set, 16), &b, sizeof(b));
	rule_set_free(set);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(programs_give_their_rules),
		cmocka_unit_test(the_lazy_binder_owns_what_the_plt_pushed),
		cmocka_unit_test(what_cannot_be_expressed_has_no_rule),
		cmocka_unit_test(functions_come_in_any_order),
		cmocka_unit_test(x86_plts_have_rows_with_cfi_or_without),
		cmocka_unit_test(arm_plts_have_rows),
		cmocka_unit_test(a_table_without_end_is_refused),
		cmocka_unit_test(a_cie_cannot_lead_past_the_section),
		cmocka_unit_test(trampolines_start_a_byte_early),
		cmocka_unit_test(only_the_kernels_frames_are_signal_frames),
		cmocka_unit_test(an_entry_point_is_a_root_only_by_its_code),
		cmocka_unit_test(musl_has_its_roots_and_its_trampoline),
		cmocka_unit_test(a_set_keeps_only_changes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
