// SPDX-License-Identifier: GPL-2.0
/* The rules of real libraries, against libdw's reading of the same CFI. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
/* The reader has a fail() of its own. */
#undef fail

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "rules/eh_frame.h"
#include "support/fake_elf.h"

static const struct jstack_value lost = { .base = JSTACK_BASE_LOST };

static struct jstack_value value_of(const Dwarf_Op *op, size_t count)
{
	const Dwarf_Op *end = op + count;
	struct jstack_value value = { .offset = (int32_t)op->number };

	if (op->atom == DW_OP_call_frame_cfa) {
		/* libdw pushes it before any expression, needed or not. */
		if (count > 1 && op[1].atom >= DW_OP_breg0 &&
		    op[1].atom <= DW_OP_breg31)
			return value_of(op + 1, count - 1);
		value = (struct jstack_value){ .base = JSTACK_BASE_CFA };
		if (count > 1 && op[1].atom == DW_OP_plus_uconst)
			value.offset = (int32_t)(++op)->number;
	} else if (op->atom == DW_OP_bregx) {
		value = (struct jstack_value){ .base = op->number,
					       .offset = (int32_t)op->number2 };
	} else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
		value.base = op->atom - DW_OP_breg0;
	} else {
		return lost;
	}
	if (++op < end && op->atom == DW_OP_deref) {
		value.deref = true;
		if (++op < end && op->atom == DW_OP_plus_uconst)
			value.addend = (int16_t)(op++)->number;
	}
	return op == end ? value : lost;
}

/* False if the caller's value is undefined. */
static bool register_value(Dwarf_Frame *frame, int reg,
			   struct jstack_value *value)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	assert_int_equal(dwarf_frame_register(frame, reg, room, &ops, &count),
			 0);
	if (!count) {
		*value = ops ? lost : (struct jstack_value){ .base = reg };
		return !ops;
	}
	if (ops[0].atom == DW_OP_regx) {
		*value = (struct jstack_value){ .base = ops[0].number };
	} else if (ops[count - 1].atom == DW_OP_stack_value) {
		*value = value_of(ops, count - 1);
	} else {
		*value = value_of(ops, count);
		if (value->deref || value->base == JSTACK_BASE_LOST)
			*value = lost;
		else
			value->deref = true;
	}
	return true;
}

static struct jstack_value cfa_value(Dwarf_Frame *frame, uint64_t addr)
{
	Dwarf_Op *ops;
	size_t count;

	/* Some assembly breaks DWARF's rules, and must then have none of ours. */
	if (dwarf_frame_cfa(frame, &ops, &count))
		return lost;
	if (count == 9 && ops[5].atom == DW_OP_ge) /* the x86-64 PLT */
		return (struct jstack_value){
			.base = X86_RSP,
			.offset = (int)(addr & 15) >= ops[4].atom - DW_OP_lit0 ?
					  16 :
					  8,
		};
	return count ? value_of(ops, count) : lost;
}

static struct jstack_rule rule_of(Dwarf_Frame *frame, uint64_t addr, bool arm)
{
	struct jstack_rule rule = { .kind = JSTACK_RULE_FRAME,
				    .sp = cfa_value(frame, addr) };
	struct jstack_value sp;
	bool signal;
	int return_register = dwarf_frame_info(frame, NULL, NULL, &signal);

	if (signal)
		return (struct jstack_rule){ .kind = JSTACK_RULE_SIGNAL };
	if (!register_value(frame, return_register, &rule.pc)) {
		if (!arm || return_register == ARM_LR)
			return (struct jstack_rule){ .kind = JSTACK_RULE_ROOT };
		/* libdw takes a scratch register for undefined, even this one. */
		rule.pc = (struct jstack_value){ .base = return_register };
	}
	register_value(frame, arm ? ARM_FP : X86_RBP, &rule.fp);
	if (rule.sp.base == JSTACK_BASE_LOST ||
	    rule.pc.base == JSTACK_BASE_LOST ||
	    (register_value(frame, arm ? ARM_SP : X86_RSP, &sp) &&
	     (sp.base != JSTACK_BASE_CFA || sp.offset || sp.deref)))
		return (struct jstack_rule){ .kind = JSTACK_RULE_NONE };
	return rule;
}

/* Only glibc's lazy binder has its return address just above its CFA. */
static bool is_lazy_binder(Dwarf_CFI *cfi, uint64_t addr)
{
	const struct jstack_value above = { .base = JSTACK_BASE_CFA,
					    .offset = 8,
					    .deref = 1 };
	struct jstack_rule rule;
	Dwarf_Frame *frame;

	if (dwarf_cfi_addrframe(cfi, addr, &frame))
		return false;
	rule = rule_of(frame, addr, true);
	free(frame);
	return !memcmp(&rule.pc, &above, sizeof(above));
}

/* Returns the end of libdw's row, or of the byte if it has none. */
static uint64_t compare_at(Dwarf_CFI *cfi, const struct rule_set *set,
			   uint64_t addr, bool arm)
{
	struct jstack_rule expected = { .kind = JSTACK_RULE_NONE };
	Dwarf_Addr end = addr + 1;
	Dwarf_Frame *frame;

	if (!dwarf_cfi_addrframe(cfi, addr, &frame)) {
		expected = rule_of(frame, addr, arm);
		dwarf_frame_info(frame, NULL, &end, NULL);
		free(frame);
	}
	/* Its CFI is wrong from the instruction before. */
	if (arm &&
	    (is_lazy_binder(cfi, addr) || is_lazy_binder(cfi, addr + 4))) {
		expected.sp.offset += 16;
		expected.pc.offset -= expected.pc.deref ? 16 : 0;
	}
	if (memcmp(&expected, rule_set_find(set, addr), sizeof(expected)) != 0)
		print_error("at %#lx:\n", addr);
	assert_memory_equal(&expected, rule_set_find(set, addr),
			    sizeof(expected));
	return end;
}

/* Both ends of each of our rows, and the start of each of libdw's within it. */
static void compare_rows(Dwarf_CFI *cfi, const struct rule_set *set, bool arm)
{
	const struct jstack_row *rows = (void *)set->rows->data;

	compare_at(cfi, set, rows[0].start - 1, arm);
	for (guint i = 0; i + 1 < set->rows->len; i++) {
		for (uint64_t at = rows[i].start; at < rows[i + 1].start;)
			at = compare_at(cfi, set, at, arm);
		compare_at(cfi, set, rows[i + 1].start - 1, arm);
	}
	compare_at(cfi, set, rows[set->rows->len - 1].start, arm);
}

static uint16_t compare_file(const char *path)
{
	struct elf_file *file = elf_file_new(open(path, O_RDONLY));
	struct excerpt frame =
		excerpt_of_section(file, ".eh_frame", UINT64_MAX);
	struct rule_set *set = eh_frame_rules(&frame, 0);
	Elf *elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);

	print_message("%s: %u rows\n", path, set->rows->len);
	assert_non_null(cfi);
	assert_null(rules_fault(set, frame.machine));
	compare_rows(cfi, set, frame.machine == EM_AARCH64);

	dwarf_cfi_end(cfi);
	elf_end(elf);
	rule_set_free(set);
	g_bytes_unref(frame.bytes);
	elf_file_free(file);
	return frame.machine;
}

/* JSTACK_ORACLE_FILES is a pattern for other libraries to try. */
static void rows_agree_with_libdw(void **state)
{
	const char *others = getenv("JSTACK_ORACLE_FILES");
	unsigned int arm = 0, x86 = 0;
	glob_t found;

	elf_version(EV_CURRENT);
	glob("/usr/{lib/*-linux-gnu,*-linux-gnu/lib}/"
	     "{libc.so.6,libm.so.6,libstdc++.so.6,ld-linux-*.so.?,libcrypto.so.3}",
	     GLOB_BRACE, NULL, &found);
	if (others)
		glob(others, GLOB_BRACE | GLOB_APPEND, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct image *image = image_for_path(found.gl_pathv[i]);

		if (image && compare_file(found.gl_pathv[i]) == EM_AARCH64)
			arm++;
		else if (image)
			x86++;
		image_unref(image);
	}
	globfree(&found);
	/* The cross compiler brings the other architecture's libraries. */
	assert_true(arm && x86);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_agree_with_libdw),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
