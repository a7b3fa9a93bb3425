// SPDX-License-Identifier: GPL-2.0
/* Rules derived from compiled code, against the CFI of libraries that have some. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
/* The reader has a fail() of its own. */
#undef fail

#include <fcntl.h>
#include <glob.h>

#include "rules/bare_code.h"
#include "rules/eh_frame.h"
#include "rules/image_rules.h"

struct tally {
	unsigned int bytes;
	unsigned int agreed;
	unsigned int differed;
};

static void compare_at(const struct rule_set *derived,
		       const struct rule_set *cfi, uint32_t at,
		       struct tally *tally)
{
	const struct jstack_rule *ours = rule_set_find(derived, at);
	const struct jstack_rule *theirs = rule_set_find(cfi, at);

	if (theirs->kind != JSTACK_RULE_FRAME)
		return;
	tally->bytes++;
	/* One may go by sp and the other by fp, and both be right. */
	if (ours->kind != JSTACK_RULE_FRAME ||
	    ours->sp.base != theirs->sp.base || ours->sp.deref ||
	    theirs->sp.deref)
		return;
	if (ours->sp.offset == theirs->sp.offset)
		tally->agreed++;
	else if (!tally->differed++)
		print_message("%#x: sp is %d away, not %d\n", at,
			      theirs->sp.offset, ours->sp.offset);
}

static void compare_library(const char *path)
{
	struct elf_file *file = elf_file_new(open(path, O_RDONLY));
	struct symbols *symbols = symbols_new(file, NULL);
	struct excerpt code = excerpt_of_section(file, ".text", UINT64_MAX);
	struct excerpt frame =
		excerpt_of_section(file, ".eh_frame", UINT64_MAX);
	struct rule_set *derived = bare_code_rules(&code, symbols, 0);
	struct rule_set *cfi = eh_frame_rules(&frame, 0);
	struct tally tally = { 0 };

	for (uint32_t i = 0; i < g_bytes_get_size(code.bytes); i++)
		compare_at(derived, cfi, code.addr + i, &tally);
	print_message("%s: %u of %u bytes agree, %u differ\n", path,
		      tally.agreed, tally.bytes, tally.differed);
	assert_int_equal(tally.differed, 0);
	assert_true(tally.agreed > tally.bytes / 3);

	rule_set_free(cfi);
	rule_set_free(derived);
	g_bytes_unref(frame.bytes);
	g_bytes_unref(code.bytes);
	symbols_free(symbols);
	elf_file_free(file);
}

static void derived_rules_are_the_compilers(void **state)
{
	glob_t found;

	assert_int_equal(
		glob("/usr/{lib/*-linux-gnu/libz.so.1,aarch64-linux-gnu/lib/libm.so.6}",
		     GLOB_BRACE, NULL, &found),
		0);
	for (size_t i = 0; i < found.gl_pathc; i++)
		compare_library(found.gl_pathv[i]);
	globfree(&found);
}

static void musl_has_rules_where_threads_wait(void **state)
{
	static const char *const names[] = { "pthread_cond_timedwait",
					     "sem_timedwait", "read",
					     "malloc" };
	struct rule_set *set;
	struct image *image;
	uint64_t base, addr;
	glob_t found;

	assert_int_equal(glob("/lib/ld-musl-*.so.1", 0, NULL, &found), 0);
	image = image_for_path(found.gl_pathv[0]);
	set = image_rules(image, &base);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		assert_true(image_find_symbol(image, names[i], &addr));
		assert_int_equal(rule_set_find(set, addr - base)->kind,
				 JSTACK_RULE_FRAME);
	}
	rule_set_free(set);
	image_unref(image);
	globfree(&found);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(derived_rules_are_the_compilers),
		cmocka_unit_test(musl_has_rules_where_threads_wait),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
