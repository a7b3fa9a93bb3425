// SPDX-License-Identifier: GPL-2.0
/* The unwinder, on stacks that are built by hand. tests/step has real ones. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "tests/unit/support/fake_jvm.h"

#define X86 JSTACK_ARCH_X86_64
#define ARM JSTACK_ARCH_AARCH64
#define LR 30
#define CALLER_FRAME 48
#define CALLEE_FRAME 32

#define A64_NOP 0xd503201f
#define A64_RET 0xd65f03c0
#define A64_LOOP 0x14000000
#define A64_PUSH_RECORD 0xa9bf7bfd
#define A64_SET_FP 0x910003fd
#define A64_PUSH_X19_X20 0xa9be53f3 /* 32 bytes */

static struct fake_jvm jvm;
static struct walk *walk;

/* A word that the JVM clears just before one of a walk's reads. */
static u64 *cleared_word;
static unsigned long clearing_fetch;

bool walk_fetch(void *host, u64 *to, u64 addr, u32 words)
{
	if (cleared_word && jvm.fetches == clearing_fetch)
		*cleared_word = 0;
	return fake_fetch(host, to, addr, words);
}

static struct walk_result walk_from(u64 pc)
{
	fake_stop_at(&jvm, pc);
	return fake_walk(&jvm, walk, FAKE_MAX_FRAMES);
}

static void expect(struct walk_result result, enum jstack_end end,
		   u32 nr_frames)
{
	assert_int_equal(result.end, end);
	assert_int_equal(result.nr_frames, nr_frames);
}

/* Starts a stack with an nmethod that calls @callee. Returns the return address. */
static u64 enter_caller(u64 callee)
{
	u64 code = jvm.next_block + 128;
	s32 distance = (s32)(callee - code);
	u32 arm[] = { 0x94000000 | (distance / 4 & 0x3ffffff), A64_LOOP };
	u8 x86[8] = { 0xe8, [5] = 0xeb, 0xfe };

	distance -= 5;
	memcpy(x86 + 1, &distance, sizeof(distance));
	fake_blob(&jvm, "nmethod", CALLER_FRAME, 0,
		  jvm.arch == ARM ? (void *)arm : x86, 8);
	fake_enter_java(&jvm);
	fake_enter_compiled(&jvm, FAKE_CALL_STUB_RETURN, CALLER_FRAME);
	return code + (jvm.arch == ARM ? 4 : 5);
}

static void expect_called_from(struct walk_result result, u64 pc)
{
	expect(result, JSTACK_END_ROOT, 2);
	assert_int_equal(jvm.frames[1].addr, pc);
}

/* The state of the stack before the instruction at @offset. */
struct moment {
	u8 offset;
	u8 pushed; /* bytes below the caller's sp */
	bool record_saved;
};

static void check_moments(enum jstack_arch arch, const void *code, size_t size,
			  s32 complete, const struct moment *moments,
			  size_t count)
{
	for (const struct moment *moment = moments; moment < moments + count;
	     moment++) {
		u64 callee, back, *top;

		fake_init(&jvm, arch);
		callee = fake_blob(&jvm, "nmethod", CALLEE_FRAME, complete,
				   code, size);
		back = enter_caller(callee);
		top = fake_word(&jvm, jvm.sp);
		if (arch == X86 || moment->record_saved)
			top[-1] = back;
		else
			jvm.regs.regs[LR] = back;
		if (moment->record_saved) {
			top[-2] = jvm.fp;
			jvm.fp = 0xbad;
		}
		jvm.sp -= moment->pushed;
		expect_called_from(walk_from(callee + moment->offset), back);
	}
}

static void x86_nmethod_is_whole_at_each_instruction(void **state)
{
	static const u8 code[] = {
		0x89, 0x84, 0x24, 0x00, 0xc0, 0xfe, 0xff, /* stack bang */
		0x55,					  /* push %rbp */
		0x48, 0x83, 0xec, 0x10,			  /* sub $16, %rsp */
		0x50, 0x51, 0x59, 0x58,			  /* two temporaries */
		0x48, 0x83, 0xc4, 0x10,			  /* add $16, %rsp */
		0x5d,					  /* pop %rbp */
		0x49, 0x3b, 0x67, 0x40,			  /* return poll */
		0x77, 0x01, 0xc3,			  /* ja; ret */
		0xe9, 0x00, 0x10, 0x00, 0x00, /* to the safepoint blob */
	};
	static const struct moment moments[] = {
		{ 0, 8, false },  { 7, 8, false },  { 8, 16, true },
		{ 12, 32, true }, { 13, 40, true }, { 14, 48, true },
		{ 15, 40, true }, { 16, 32, true }, { 20, 16, true },
		{ 21, 8, false }, { 25, 8, false }, { 27, 8, false },
		{ 28, 8, false },
	};

	check_moments(X86, code, sizeof(code), 12, moments,
		      ARRAY_SIZE(moments));
}

/* A method that takes a ReentrantLock inlines one with @ReservedStackAccess. */
static void x86_epilogue_may_call_without_a_frame(void **state)
{
	static const u8 code[] = {
		0x90,			      /* the body */
		0x48, 0x83, 0xc4, 0x10,	      /* add $16, %rsp */
		0x5d,			      /* pop %rbp */
		0x49, 0x3b, 0x67, 0x40,	      /* the reserved-stack check */
		0x72, 0x12,		      /* jb to the return */
		0x48, 0x83, 0xec, 0x08,	      /* sub $8, %rsp */
		0xe8, 0x00, 0x20, 0x00, 0x00, /* call the VM */
		0x48, 0x83, 0xc4, 0x08,	      /* add $8, %rsp */
		0xe9, 0x00, 0x10, 0x00, 0x00, /* to the stub that throws */
		0xc3,
	};
	static const struct moment moments[] = {
		{ 0, 32, true },   { 1, 32, true },   { 5, 16, true },
		{ 6, 8, false },   { 10, 8, false },  { 12, 8, false },
		{ 16, 16, false }, { 21, 16, false }, { 25, 8, false },
		{ 30, 8, false },
	};

	check_moments(X86, code, sizeof(code), 0, moments, ARRAY_SIZE(moments));
}

static void aarch64_nmethod_is_whole_at_each_instruction(void **state)
{
	static const u32 code[] = {
		A64_NOP,    0xd10083ff, /* sub sp, sp, #32 */
		0xa9017bfd,		/* stp x29, x30, [sp, #16] */
		0xa9bf33ff,		/* stp xzr, x12, [sp, #-16]! */
		0xa8c133ff,		/* and back */
		0xa9417bfd,		/* ldp x29, x30, [sp, #16] */
		0x910083ff,		/* add sp, sp, #32 */
		A64_RET,
	};
	static const struct moment moments[] = {
		{ 0, 0, false },   { 4, 0, false },  { 8, 32, false },
		{ 12, 32, true },  { 16, 48, true }, { 20, 32, true },
		{ 24, 32, false }, { 28, 0, false },
	};

	check_moments(ARM, code, sizeof(code), 12, moments,
		      ARRAY_SIZE(moments));
}

/* The epilogue of a method that takes a ReentrantLock is long, on any path. */
static void aarch64_epilogue_may_be_long(void **state)
{
	u32 code[24] = { 0xa9417bfd, 0x910083ff }; /* ldp x29, x30; add sp */
	u64 callee, back;

	for (size_t i = 2; i < ARRAY_SIZE(code); i++)
		code[i] = i + 1 < ARRAY_SIZE(code) ? A64_NOP : A64_RET;
	fake_init(&jvm, ARM);
	callee =
		fake_blob(&jvm, "nmethod", CALLEE_FRAME, 0, code, sizeof(code));
	back = enter_caller(callee);
	fake_enter_compiled(&jvm, back, CALLEE_FRAME);
	/* A frame further up lies an old return address that would pass. */
	*fake_word(&jvm, jvm.sp + 2 * CALLEE_FRAME - 8) = back;
	expect_called_from(walk_from(callee), back);
}

/* A native wrapper's GC barrier makes a frame record of its own. */
static void aarch64_frame_records_may_nest(void **state)
{
	static const u32 code[] = {
		0x910003bf, 0xa8c17bfd, /* mov sp, x29; ldp x29, x30, [sp], #16 */
		0x910003bf, 0xa8c17bfd, A64_RET,
	};
	u64 callee, back;

	fake_init(&jvm, ARM);
	callee = fake_blob(&jvm, "native nmethod", CALLEE_FRAME, 0, code,
			   sizeof(code));
	back = enter_caller(callee);
	fake_enter_compiled(&jvm, back, CALLEE_FRAME);
	fake_push(&jvm, 0);
	fake_push(&jvm, jvm.sp + 8 + CALLEE_FRAME - 16);
	jvm.fp = jvm.sp;
	jvm.sp -= 128;
	expect_called_from(walk_from(callee), back);
}

/* C1 reaches its monitorexit stub so, here in a method that was called virtually. */
static void aarch64_call_may_be_a_jump(void **state)
{
	static const u32 code[] = { A64_LOOP, 0x14001000 }; /* b to the stub */
	u64 callee, back;

	fake_init(&jvm, ARM);
	callee =
		fake_blob(&jvm, "nmethod", CALLEE_FRAME, 0, code, sizeof(code));
	back = enter_caller(callee);
	memcpy(fake_word(&jvm, back - 4), &(u32){ 0xd63f0100 }, 4); /* blr x8 */
	fake_enter_compiled(&jvm, back, CALLEE_FRAME);
	jvm.regs.regs[LR] = callee;
	expect_called_from(walk_from(callee + 4), back);
}

/* It has no frame, but ZGC's and Shenandoah's load barriers save registers. */
static void a_method_handle_intrinsic_may_push(void **state)
{
	static const u8 code[] = {
		0x41, 0x54,		      /* push %r12 */
		0xe8, 0x00, 0x20, 0x00, 0x00, /* call the collector */
		0x41, 0x5c,		      /* pop %r12 */
		0xff, 0x63, 0x40,	      /* jump to the target */
	};
	static const struct moment moments[] = {
		{ 0, 8 }, { 2, 16 }, { 7, 16 }, { 9, 8 }
	};

	for (size_t i = 0; i < ARRAY_SIZE(moments); i++) {
		u64 linker, back;

		fake_init(&jvm, X86);
		linker = fake_blob(&jvm, "native nmethod", 0, sizeof(code),
				   code, sizeof(code));
		back = enter_caller(linker);
		fake_push(&jvm, back);
		jvm.sp -= moments[i].pushed - 8;
		expect_called_from(walk_from(linker + moments[i].offset), back);
	}
}

/* Stops in an endless loop of an x86-64 nmethod, and returns where. */
static u64 enter_spinner(u64 *back)
{
	static const u8 spin[] = { 0xeb, 0xfe };
	u64 callee;

	fake_init(&jvm, X86);
	callee =
		fake_blob(&jvm, "nmethod", CALLEE_FRAME, 0, spin, sizeof(spin));
	*back = enter_caller(callee);
	fake_enter_compiled(&jvm, *back, CALLEE_FRAME);
	return callee;
}

static u64 *return_slot(void)
{
	return fake_word(&jvm, jvm.sp + CALLEE_FRAME - 8);
}

static void a_caller_must_follow_a_call(void **state)
{
	u64 back, pc = enter_spinner(&back);

	*return_slot() = back + 1;
	expect(walk_from(pc), JSTACK_END_COMPILED, 1);
}

static void a_guess_is_taken_back_unless_it_reaches_the_root(void **state)
{
	u64 back, pc = enter_spinner(&back);

	return_slot()[CALLER_FRAME / 8] = 0x1234;
	expect(walk_from(pc), JSTACK_END_UNKNOWN_CODE, 1);
}

static void a_stack_as_deep_as_the_limit_is_whole(void **state)
{
	u64 back, pc = enter_spinner(&back);

	fake_stop_at(&jvm, pc);
	expect(fake_walk(&jvm, walk, 2), JSTACK_END_ROOT, 2);
	expect(fake_walk(&jvm, walk, 1), JSTACK_END_TRUNCATED, 1);
}

static void freed_and_reused_code_is_noticed(void **state)
{
	u64 back, pc = enter_spinner(&back);
	u64 *block = fake_word(&jvm, fake_block_of(back - 5));

	assert_true(walk_from(pc).novel);
	assert_false(walk_from(pc).novel);
	assert_int_equal(jvm.frames[1].id, 2);

	block[2 + jvm.layout.nmethod_compile_id.offset / 8] = 77;
	assert_true(walk_from(pc).novel);
	assert_int_equal(jvm.frames[1].id, 77);

	block[1] = false;
	expect(walk_from(pc), JSTACK_END_UNKNOWN_CODE, 1);
}

static void code_that_is_freed_during_a_walk_is_not_remembered(void **state)
{
	for (clearing_fetch = 0;; clearing_fetch++) {
		u64 back, pc = enter_spinner(&back);
		u64 *used = fake_word(&jvm, fake_block_of(back - 5)) + 1;

		cleared_word = used;
		walk_from(pc);
		cleared_word = NULL;
		if (*used)
			break;
		expect(walk_from(pc), JSTACK_END_UNKNOWN_CODE, 1);
	}
	assert_true(clearing_fetch > 0);
}

static void a_used_flag_far_into_its_block_is_heeded(void **state)
{
	u64 back, pc = enter_spinner(&back);
	u64 *used = fake_word(&jvm, fake_block_of(back - 5)) + 2;

	/* The blob's first word, which is its name, stands in for the flag. */
	jvm.layout.block_used = (struct jstack_field){ 16, 8, 0 };
	for (int i = 0; i < 2; i++)
		expect_called_from(walk_from(pc), back);
	*used = false;
	expect(walk_from(pc), JSTACK_END_UNKNOWN_CODE, 1);
}

static void a_proof_is_forgotten_with_its_caller(void **state)
{
	u64 back, pc = enter_spinner(&back);
	u64 *block = fake_word(&jvm, fake_block_of(back - 5));

	for (int i = 0; i < 3; i++)
		expect_called_from(walk_from(pc), back);
	/* Another nmethod takes its place, and has no call there. */
	block[2 + jvm.layout.nmethod_compile_id.offset / 8] = 77;
	*fake_word(&jvm, back - 5) = 0;
	expect(walk_from(pc), JSTACK_END_COMPILED, 1);
}

static void reused_code_is_noticed_amid_a_run_of_frames(void **state)
{
	static const u8 spin[] = { 0xeb, 0xfe };
	u64 back, pc = enter_spinner(&back);
	u64 outer = fake_blob(&jvm, "nmethod", CALLEE_FRAME, 0, spin, 2);
	u64 *block = fake_word(&jvm, fake_block_of(outer));

	fake_enter_java(&jvm);
	fake_enter_compiled(&jvm, FAKE_CALL_STUB_RETURN, CALLEE_FRAME);
	fake_enter_compiled(&jvm, outer + 1, CALLER_FRAME);
	fake_enter_compiled(&jvm, back, CALLEE_FRAME);
	for (int i = 0; i < 2; i++)
		expect(walk_from(pc), JSTACK_END_ROOT, 3);
	assert_int_equal(jvm.frames[2].id, 3);

	block[2 + jvm.layout.nmethod_compile_id.offset / 8] = 77;
	expect(walk_from(pc), JSTACK_END_ROOT, 3);
	assert_int_equal(jvm.frames[2].id, 77);

	block[1] = false;
	expect(walk_from(pc), JSTACK_END_UNKNOWN_CODE, 1);
}

/* Two JVMs may have the same address, block length and compile id in use. */
static void a_call_is_not_recalled_under_another_map(void **state)
{
	u64 back, pc = enter_spinner(&back);
	u64 blob = fake_block_of(back - 5) + jvm.layout.block_header_size;
	u8 *frame_size =
		(u8 *)fake_word(&jvm, blob) + jvm.layout.blob_frame_size.offset;

	for (int i = 0; i < 2; i++)
		expect_called_from(walk_from(pc), back);
	*frame_size += 2;
	expect_called_from(walk_from(pc), back);
	jvm.map.serial += 1000000;
	assert_int_not_equal(walk_from(pc).end, JSTACK_END_ROOT);
}

static void a_deoptimized_frame_has_its_original_pc(void **state)
{
	u64 back, pc = enter_spinner(&back);

	*return_slot() = back - 5 + 16;
	return_slot()[1] = back;
	expect_called_from(walk_from(pc), back);
}

static struct walk_result walk_interpreted(u64 max_locals, bool is_native,
					   u16 locals)
{
	u64 method;

	fake_init(&jvm, X86);
	method = fake_method(&jvm, max_locals, is_native);
	fake_enter_java(&jvm);
	fake_enter_interpreted(&jvm, FAKE_CALL_STUB_RETURN, method, locals);
	return walk_from(FAKE_INTERPRETER);
}

static void a_top_interpreted_frame_must_fit_its_method(void **state)
{
	expect(walk_interpreted(20, false, 20), JSTACK_END_ROOT, 1);
	assert_int_equal(jvm.frames[0].kind, JSTACK_FRAME_INTERPRETED);
	assert_int_equal(jvm.frames[0].bci, 3);

	expect(walk_interpreted(20, false, 19), JSTACK_END_INTERPRETED, 0);
	expect(walk_interpreted(2, false, 20), JSTACK_END_INTERPRETED, 0);
	/* A count that would be negative if it had a sign is not a small one. */
	expect(walk_interpreted(-1ULL, false, 0), JSTACK_END_INTERPRETED, 0);
	expect(walk_interpreted(1ULL << 63, false, 2), JSTACK_END_INTERPRETED,
	       0);
	/* A native method has only its one parameter. */
	expect(walk_interpreted(20, true, 1), JSTACK_END_ROOT, 1);
	expect(walk_interpreted(20, true, 20), JSTACK_END_INTERPRETED, 0);
}

static void a_class_name_that_is_paged_out_costs_only_the_hash(void **state)
{
	walk_interpreted(1, false, 1);
	assert_int_equal(jvm.frames[0].id, JSTACK_METHOD_ID(1, 0));
	jvm.layout.symbol_hash.offset = 0xfff0;
	expect(walk_from(FAKE_INTERPRETER), JSTACK_END_ROOT, 1);
	assert_int_equal(jvm.frames[0].id, JSTACK_METHOD_ID(0, 0));
}

static void a_new_reference_to_a_name_is_not_novel(void **state)
{
	u64 *hash_and_count;

	walk_interpreted(1, false, 1);
	hash_and_count = &fake_word(&jvm, jvm.frames[0].addr)[1];
	*hash_and_count += 1ULL << 32;
	assert_false(walk_from(FAKE_INTERPRETER).novel);
	*hash_and_count += 1;
	assert_true(walk_from(FAKE_INTERPRETER).novel);
}

static void a_long_run_of_interpreted_frames_is_whole(void **state)
{
	const u32 depth = 50;
	u64 methods[3];

	fake_init(&jvm, X86);
	for (int i = 0; i < 3; i++)
		methods[i] = fake_method(&jvm, 1, false);
	fake_enter_java(&jvm);
	for (u32 i = depth; i--;)
		fake_enter_interpreted(&jvm,
				       i == depth - 1 ?
					       FAKE_CALL_STUB_RETURN :
					       FAKE_INTERPRETER + i % 2,
				       methods[i % 3], 1);

	/* Each time, a method of another class has taken the last one's place. */
	for (u16 hash = 100; hash < 103; hash++) {
		fake_word(&jvm, methods[2])[1] = hash;
		expect(walk_from(FAKE_INTERPRETER), JSTACK_END_ROOT, depth);
		for (u32 i = 0; i < depth; i++) {
			assert_int_equal(jvm.frames[i].addr, methods[i % 3]);
			assert_int_equal(jvm.frames[i].id >> 16,
					 i % 3 == 2 ? hash : i % 3 + 1);
			assert_int_equal(jvm.frames[i].bci, 3);
		}
	}
	expect(fake_walk(&jvm, walk, 30), JSTACK_END_TRUNCATED, 30);
}

/* The locals lie between the last frame's record and that caller's sp. */
static void a_run_of_interpreted_frames_leads_to_a_compiled_caller(void **state)
{
	for (u32 depth = 1; depth <= 25; depth++) {
		u64 method, back;

		fake_init(&jvm, X86);
		method = fake_method(&jvm, 4, false);
		back = enter_caller(FAKE_INTERPRETER);
		for (u32 i = 0; i < depth; i++)
			fake_enter_interpreted(
				&jvm, i ? FAKE_INTERPRETER : back, method, 4);
		expect(walk_from(FAKE_INTERPRETER), JSTACK_END_ROOT, depth + 1);
		assert_int_equal(jvm.frames[depth].addr, back);
	}
}

static void a_run_stops_at_a_frame_with_no_method(void **state)
{
	u64 method;

	fake_init(&jvm, X86);
	method = fake_method(&jvm, 1, false);
	fake_enter_java(&jvm);
	fake_enter_interpreted(&jvm, FAKE_CALL_STUB_RETURN, 0, 1);
	for (int i = 0; i < 3; i++)
		fake_enter_interpreted(&jvm, FAKE_INTERPRETER, method, 1);
	expect(walk_from(FAKE_INTERPRETER), JSTACK_END_INTERPRETED, 3);
}

static void a_cycle_of_frames_ends(void **state)
{
	walk_interpreted(1, false, 1);
	fake_word(&jvm, jvm.fp)[0] = jvm.fp;
	fake_word(&jvm, jvm.fp)[1] = FAKE_INTERPRETER;
	expect(walk_from(FAKE_INTERPRETER), JSTACK_END_INTERPRETED, 1);
}

static void native_code_without_rules_resumes_at_the_anchor(void **state)
{
	u64 back, *anchor = fake_word(&jvm, FAKE_THREAD);

	fake_init(&jvm, ARM);
	back = enter_caller(FAKE_NATIVE);
	anchor[0] = jvm.sp;
	anchor[1] = back;
	jvm.sp -= 256;
	expect(walk_from(FAKE_NATIVE + 8), JSTACK_END_ROOT, 3);
	assert_int_equal(jvm.frames[1].kind, JSTACK_FRAME_GAP);
	assert_int_equal(jvm.frames[2].addr, back);

	anchor[0] = 0;
	expect(walk_from(FAKE_NATIVE + 8), JSTACK_END_NATIVE, 1);
}

/* A stub that never returns, so that only its start and its name tell. */
static u64 enter_stub(u32 first, u32 second, u32 hint, u64 *back)
{
	const u32 code[] = { first, second, A64_LOOP, A64_LOOP };
	u64 stub;

	fake_init(&jvm, ARM);
	stub = fake_blob(&jvm, "StubRoutines", 0, -1, code, sizeof(code));
	jvm.rules[0][0].kind = hint;
	jvm.ranges[0] = (struct walk_range){ stub, stub + sizeof(code), stub,
					     &jvm.tables[0],
					     JSTACK_RANGE_GENERATED };
	*back = enter_caller(stub);
	jvm.regs.regs[LR] = *back;
	return stub;
}

static void aarch64_stubs_are_told_by_their_entry_or_their_name(void **state)
{
	u64 back, stub = enter_stub(A64_NOP, A64_NOP, JSTACK_RULE_LEAF_STUB,
				    &back);

	expect_called_from(walk_from(stub + 12), back);

	stub = enter_stub(A64_NOP, A64_NOP, JSTACK_RULE_STUB, &back);
	expect_called_from(walk_from(stub), back);
	expect(walk_from(stub + 12), JSTACK_END_STUB, 1);

	/* Its code counts for more than its being listed. */
	stub = enter_stub(A64_PUSH_X19_X20, A64_NOP, JSTACK_RULE_LEAF_STUB,
			  &back);
	jvm.sp -= 32;
	expect_called_from(walk_from(stub + 12), back);

	stub = enter_stub(A64_PUSH_RECORD, A64_SET_FP, JSTACK_RULE_STUB, &back);
	fake_enter_compiled(&jvm, back | 0x7fULL << 48, 16); /* signed */
	expect_called_from(walk_from(stub + 4), back);
	jvm.fp = jvm.sp;
	jvm.sp -= 64;
	jvm.regs.regs[LR] = 0;
	expect_called_from(walk_from(stub + 12), back);
}

static void aarch64_adapter_may_have_patched_its_call(void **state)
{
	static const u32 code[] = {
		A64_PUSH_RECORD, A64_SET_FP,
		0xd63f0100, /* blr x8: to fixup_callers_callsite() */
		0x910003bf, /* mov sp, fp */
		0xa8c17bfd, /* ldp fp, lr, [sp], #16 */
		0x910003ed, /* mov x13, sp */
		0xd61f0100, /* br x8 */
	};
	u64 adapter, back;

	fake_init(&jvm, ARM);
	jvm.layout.sender_sp_register = 13;
	adapter = fake_blob(&jvm, "I2C/C2I adapters", 0, 0, code, sizeof(code));
	back = enter_caller(fake_blob(&jvm, "nmethod", CALLEE_FRAME, 0, code,
				      sizeof(code)));
	fake_enter_compiled(&jvm, back, 16);
	jvm.fp = jvm.sp;
	expect_called_from(walk_from(adapter + 12), back);
}

/* @stops are the offsets of its instructions. */
static void check_trampoline(const void *code, size_t size, u64 method,
			     const u8 *stops, size_t nr_stops)
{
	u64 back = enter_caller(FAKE_NATIVE);

	memcpy(fake_word(&jvm, FAKE_NATIVE), code, size);
	if (jvm.arch == ARM)
		jvm.regs.regs[LR] = back;
	else
		fake_push(&jvm, back);
	for (size_t i = 0; i < nr_stops; i++) {
		expect_called_from(walk_from(FAKE_NATIVE + stops[i]), back);
		assert_int_equal(jvm.frames[0].addr, method);
	}
}

static void a_trampoline_stands_for_its_target(void **state)
{
	u8 x86[] = { 0x49, 0xba, [10] = 0x41, 0xff, 0xe2 };
	u32 arm[] = { 0xd2800008, 0xf2a00008, 0xf2c00008, 0xd61f0100 };
	u64 method;

	fake_init(&jvm, X86);
	method = fake_blob(&jvm, "nmethod", CALLEE_FRAME, 8, "\xc3", 1);
	memcpy(x86 + 2, &method, sizeof(method));
	check_trampoline(x86, sizeof(x86), method, (u8[]){ 0, 10 }, 2);

	fake_init(&jvm, ARM);
	method = fake_blob(&jvm, "nmethod", CALLEE_FRAME, 8, &(u32){ A64_RET },
			   4);
	for (int i = 0; i < 3; i++)
		arm[i] |= (method >> 16 * i & 0xffff) << 5;
	check_trampoline(arm, sizeof(arm), method, (u8[]){ 0, 4, 8, 12 }, 4);
}

static void skeletal_frames_are_never_read(void **state)
{
	u64 back, *array,
		stub = enter_stub(A64_NOP, A64_NOP, JSTACK_RULE_NONE, &back);

	jvm.ranges[0].flags |= JSTACK_RANGE_DEOPT;
	array = fake_word(&jvm, FAKE_THREAD + 256);
	array[0] = back;
	array[1] = jvm.sp + CALLER_FRAME;
	array[2] = FAKE_CALL_STUB_RETURN;
	array[3] = jvm.fp;
	fake_word(&jvm, FAKE_THREAD)[4] = FAKE_THREAD + 256;

	jvm.sp += CALLER_FRAME;
	fake_enter_interpreted(&jvm, FAKE_CALL_STUB_RETURN,
			       fake_method(&jvm, 2, false), 2);
	jvm.regs.regs[LR] = FAKE_INTERPRETER;
	expect_called_from(walk_from(stub), back);
}

static void a_thawed_frame_keeps_its_gap_while_it_is_replaced(void **state)
{
	u64 back, *array,
		stub = enter_stub(A64_NOP, A64_NOP, JSTACK_RULE_NONE, &back);
	u64 trapped = fake_blob(&jvm, "nmethod", 32, 0, (u32[4]){ 0 }, 16) + 8;

	jvm.ranges[0].flags |= JSTACK_RANGE_DEOPT;
	jvm.layout.continuation_return = back;
	array = fake_word(&jvm, FAKE_THREAD + 256);
	array[0] = trapped;
	array[1] = jvm.sp;
	array[2] = back;
	array[3] = jvm.fp;
	fake_word(&jvm, FAKE_THREAD)[4] = FAKE_THREAD + 256;

	jvm.sp -= 32;
	expect(walk_from(stub), JSTACK_END_ROOT, 4);
	assert_int_equal(jvm.frames[1].addr, trapped);
	assert_int_equal(jvm.frames[2].id, JSTACK_GAP_FROZEN);
	assert_int_equal(jvm.frames[3].addr, back);
}

static void a_stub_below_native_code_is_kept_with_a_gap(void **state)
{
	u64 back, stub = enter_stub(A64_NOP, A64_NOP, JSTACK_RULE_NONE, &back);
	u64 *anchor = fake_word(&jvm, FAKE_THREAD);

	anchor[0] = jvm.sp;
	anchor[1] = back;
	jvm.sp -= 256;
	expect(walk_from(stub + 12), JSTACK_END_ROOT, 3);
	assert_int_equal(jvm.frames[0].addr, stub + 12);
	assert_int_equal(jvm.frames[1].kind, JSTACK_FRAME_GAP);
}

static void a_blob_whose_name_is_paged_out_is_not_walked_as_a_stub(void **state)
{
	u64 back, pc = enter_spinner(&back);

	fake_word(&jvm, fake_block_of(pc))[2] = 0x1000;
	expect(walk_from(pc), JSTACK_END_MEMORY, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_nmethod_is_whole_at_each_instruction),
		cmocka_unit_test(x86_epilogue_may_call_without_a_frame),
		cmocka_unit_test(aarch64_nmethod_is_whole_at_each_instruction),
		cmocka_unit_test(aarch64_epilogue_may_be_long),
		cmocka_unit_test(aarch64_frame_records_may_nest),
		cmocka_unit_test(aarch64_call_may_be_a_jump),
		cmocka_unit_test(aarch64_adapter_may_have_patched_its_call),
		cmocka_unit_test(a_method_handle_intrinsic_may_push),
		cmocka_unit_test(a_caller_must_follow_a_call),
		cmocka_unit_test(
			a_guess_is_taken_back_unless_it_reaches_the_root),
		cmocka_unit_test(a_stack_as_deep_as_the_limit_is_whole),
		cmocka_unit_test(freed_and_reused_code_is_noticed),
		cmocka_unit_test(
			code_that_is_freed_during_a_walk_is_not_remembered),
		cmocka_unit_test(a_used_flag_far_into_its_block_is_heeded),
		cmocka_unit_test(a_proof_is_forgotten_with_its_caller),
		cmocka_unit_test(reused_code_is_noticed_amid_a_run_of_frames),
		cmocka_unit_test(a_call_is_not_recalled_under_another_map),
		cmocka_unit_test(a_deoptimized_frame_has_its_original_pc),
		cmocka_unit_test(a_top_interpreted_frame_must_fit_its_method),
		cmocka_unit_test(
			a_class_name_that_is_paged_out_costs_only_the_hash),
		cmocka_unit_test(a_new_reference_to_a_name_is_not_novel),
		cmocka_unit_test(a_long_run_of_interpreted_frames_is_whole),
		cmocka_unit_test(
			a_run_of_interpreted_frames_leads_to_a_compiled_caller),
		cmocka_unit_test(a_run_stops_at_a_frame_with_no_method),
		cmocka_unit_test(a_cycle_of_frames_ends),
		cmocka_unit_test(
			native_code_without_rules_resumes_at_the_anchor),
		cmocka_unit_test(
			aarch64_stubs_are_told_by_their_entry_or_their_name),
		cmocka_unit_test(a_trampoline_stands_for_its_target),
		cmocka_unit_test(skeletal_frames_are_never_read),
		cmocka_unit_test(
			a_thawed_frame_keeps_its_gap_while_it_is_replaced),
		cmocka_unit_test(a_stub_below_native_code_is_kept_with_a_gap),
		cmocka_unit_test(
			a_blob_whose_name_is_paged_out_is_not_walked_as_a_stub),
	};

	walk = calloc(1, walk_size());
	return cmocka_run_group_tests(tests, NULL, NULL);
}
