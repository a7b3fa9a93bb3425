/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process that spins with registers of the test's choice, over memory that
 * the test shares with it and may rewrite at any time.
 */
#ifndef JSTACK_SELFTESTS_PUPPET_H
#define JSTACK_SELFTESTS_PUPPET_H

#include "support.h"

#define PAGE 65536 /* the largest of either architecture */
#define STACK_WORDS (3 * JSTACK_MAX_DEPTH)

struct stage {
	__u8 code[PAGE]; /* the puppet spins at the start */
	__u64 stack[STACK_WORDS];
	__u64 data[PAGE / 8];
	__u8 posed;
};

static inline struct stage *make_stage(void)
{
#ifdef __x86_64__
	/* 1: movb $1, (%rdi); jmp 1b */
	const __u8 loop[] = { 0xc6, 0x07, 0x01, 0xeb, 0xfb };
#else
	/* 1: strb w1, [x0]; b 1b */
	const __u32 loop[] = { 0x39000001, 0x17ffffff };
#endif
	struct stage *stage = mmap(NULL, sizeof(*stage),
				   PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	MUST(stage != MAP_FAILED);
	memcpy(stage->code, loop, sizeof(loop));
	__builtin___clear_cache((char *)stage->code, (char *)stage->code + 8);
	return stage;
}

static inline _Noreturn void pose(struct stage *stage, __u64 sp, __u64 fp)
{
	/* The handler takes no page faults, so bring each page in. */
	for (size_t at = 0; at < sizeof(*stage); at += 4096)
		asm volatile("" : : "r"(((volatile __u8 *)stage)[at]));

#ifdef __x86_64__
	asm volatile("mov %0, %%rsp; mov %1, %%rbp; jmp *%2"
		     :
		     : "a"(sp), "c"(fp), "d"(stage->code), "D"(&stage->posed)
		     : "memory");
#else
	asm volatile("mov x0, %3; mov x1, #1; mov x2, %2; mov x3, %1;"
		     "mov sp, %0; mov x29, x3; mov x30, xzr; br x2"
		     :
		     : "r"(sp), "r"(fp), "r"(stage->code), "r"(&stage->posed)
		     : "x0", "x1", "x2", "x3", "memory");
#endif
	__builtin_unreachable();
}

static inline void wait_for_pose(struct stage *stage, pid_t pid)
{
	while (!__atomic_load_n(&stage->posed, __ATOMIC_ACQUIRE)) {
		MUST(!waitpid(pid, NULL, WNOHANG));
		usleep(1000);
	}
}

static inline pid_t start_puppet(struct stage *stage, __u64 sp, __u64 fp)
{
	pid_t pid;

	stage->posed = 0;
	pid = fork_child();
	if (!pid)
		pose(stage, sp, fp);
	wait_for_pose(stage, pid);
	return pid;
}

/* Frame @i returns to an address of its own. */
static inline __u64 return_address(const struct stage *stage, __u32 i)
{
	return ADDRESS(stage->code) + 64 + 4ULL * i;
}

/* Links @count frame records from the bottom of the stack up. */
static inline void chain_frames(struct stage *stage, __u32 count)
{
	for (size_t i = 0; i < count; i++) {
		stage->stack[2 * i] =
			i + 1 < count ? ADDRESS(&stage->stack[2 * i + 2]) : 0;
		stage->stack[2 * i + 1] = return_address(stage, i);
	}
}

/* The rule of a frame that is just such a record. */
static inline struct jstack_rule record_rule(enum jstack_rule_kind kind)
{
	return (struct jstack_rule){
		.kind = kind,
		.sp = { .offset = 16, .base = SP },
		.pc = { .offset = -8, .base = JSTACK_BASE_CFA, .deref = 1 },
		.fp = { .offset = -16, .base = JSTACK_BASE_CFA, .deref = 1 },
	};
}

#endif
