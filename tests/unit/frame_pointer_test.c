// SPDX-License-Identifier: GPL-2.0
/* A blocked thread's fp follows from its code, or stays unknown. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
/* The reader has a fail() of its own. */
#undef fail

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proc/tasks.h"
#include "rules/image_rules.h"
#include "target/frame_pointer.h"

#ifdef __x86_64__

#define FP 6
#define SP 7

uint64_t true_fp;

void fixed_frame(size_t unused);
void variable_frame(size_t bytes);
void split_frame(size_t unused);

/* Each blocks in pause(), below a callee that leaves fp alone. */
__asm__(".pushsection .text\n"
	".macro begin name\n"
	"	.type \\name, @function; \\name: .cfi_startproc\n"
	".endm\n"
	".macro end name\n"
	"	.cfi_endproc; .size \\name, . - \\name\n"
	".endm\n"
	".macro prologue\n"
	"	push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
	"	mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
	"	mov %rbp, true_fp(%rip)\n"
	".endm\n"
	"begin block; mov $34, %eax; syscall; ret; end block\n"
	"begin fixed_frame; prologue; push %rbx; sub $0x68, %rsp\n"
	"	call block; leave; ret; end fixed_frame\n"
	"begin variable_frame; prologue; sub %rdi, %rsp\n"
	"	call block; leave; ret; end variable_frame\n"
	"begin split_frame; prologue; sub $0x40, %rsp; jmp cold; end split_frame\n"
	"begin cold; .cfi_def_cfa %rbp, 16; .cfi_offset %rbp, -16\n"
	"	call block; jmp split_frame; end cold\n"
	".popsection");

/* By a map of the one file that @regs are in. */
static void recover(struct description *description, struct walk_regs *regs)
{
	const struct code_range *code = description_find(description, regs->pc);
	uint64_t base;
	struct rule_set *set = image_rules(code->image, &base);
	const struct walk_table table = { (void *)set->rows->data,
					  (void *)set->rules->data,
					  set->rows->len, set->rules->len };
	const struct walk_range range = { code->start, code->end,
					  code->bias + base, &table, 0 };

	frame_pointer_recover(description,
			      &(struct walk_map){ &range, .nr_ranges = 1 },
			      regs);
	rule_set_free(set);
}

/* Returns whether an fp was found, which must then be the true one. */
static bool is_recovered(void (*function)(size_t))
{
	struct description *description;
	struct walk_regs regs = { .known = 1 << SP };
	uint64_t fp = 0, sp, pc;
	pid_t pid;

	if (geteuid()) /* for map_files */
		skip();
	pid = fork();
	if (!pid) {
		function(0x100);
		_exit(1);
	}
	description = description_new(process_open(pid, NULL), true);
	while (!fp || !task_position(description->process, pid, &sp, &pc))
		assert_true(process_read(description->process,
					 (uintptr_t)&true_fp, &fp, sizeof(fp)));
	assert_true(description_refresh(description, NULL));
	regs.regs[SP] = sp;
	regs.pc = pc;
	recover(description, &regs);
	description_free(description);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	if (regs.known & 1 << FP)
		assert_int_equal(regs.regs[FP], fp);
	return regs.known & 1 << FP;
}

static void only_a_frame_of_known_size_gives_fp(void **state)
{
	assert_true(is_recovered(fixed_frame));
	assert_false(is_recovered(variable_frame));
	assert_false(is_recovered(split_frame));
}

#else

/* There, compilers describe a frame of known size in terms of sp. */
static void only_a_frame_of_known_size_gives_fp(void **state)
{
	skip();
}

#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_frame_of_known_size_gives_fp),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
