/* SPDX-License-Identifier: GPL-2.0 */
/* A made-up JVM in a block of memory, for the unwinder to walk. */
#ifndef JSTACK_TESTS_FAKE_JVM_H
#define JSTACK_TESTS_FAKE_JVM_H

#include "module/unwind/walk.h"

#define FAKE_BASE 0x10000000ULL
#define FAKE_BYTES 0x10000
#define FAKE_INTERPRETER (FAKE_BASE + 0x3000)
#define FAKE_CALL_STUB_RETURN (FAKE_BASE + 0x3f00)
#define FAKE_BARRIER (FAKE_BASE + 0x3f80)
#define FAKE_NATIVE (FAKE_BASE + 0x6000)
#define FAKE_THREAD (FAKE_BASE + 0x7000)
#define FAKE_OBJECTS (FAKE_BASE + 0x7400)
#define FAKE_STACK (FAKE_BASE + 0x8000)
#define FAKE_STACK_TOP (FAKE_BASE + FAKE_BYTES)
#define FAKE_MAX_FRAMES 64

struct fake_chunk {
	u64 mark;
	u64 parent;
	u32 size, sp, bottom, argsize;
	u64 flags;
	u64 pc;
	u64 words[32];
};

/* The Java heap at FAKE_OBJECTS, and what the VM knows of it. */
struct fake_objects {
	u32 collections;
	u32 collecting;
	u64 bad_mask;
	u64 colour_bits;
	u64 vthread_handle;
	struct {
		u64 mark;
		u64 next; /* its continuation, or its tail */
	} vthread, continuation;
	struct fake_chunk chunks[3];
};

#define FAKE_OBJECT(member) \
	(FAKE_OBJECTS + offsetof(struct fake_objects, member))
#define FAKE_CHUNK_METHOD 15 /* where in words[] */

struct fake_jvm {
	u8 memory[FAKE_BYTES];
	struct jstack_hotspot layout;
	struct jstack_thread thread;
	struct walk_regs regs;
	/* Range 0 is generated code: the interpreter. Range 1 is native. */
	struct jstack_row rows[2][4];
	struct jstack_rule rules[2][4];

	/* A fuzzer may change all that is above. */
	enum jstack_arch arch;
	struct walk_table tables[2];
	struct walk_range ranges[2];
	struct walk_map map;
	struct jstack_frame frames[FAKE_MAX_FRAMES];
	u64 next_block;
	u64 next_metadata;
	u32 last_id;
	unsigned long fetches;
	/* Stacks are built from the root inwards. */
	u64 sp;
	u64 fp;
};

void fake_init(struct fake_jvm *jvm, enum jstack_arch arch);
u64 *fake_word(struct fake_jvm *jvm, u64 addr);
void fake_push(struct fake_jvm *jvm, u64 value);

/* Each returns the address of its code. Compile ids count up from 1. */
u64 fake_blob(struct fake_jvm *jvm, const char *name, u32 frame_bytes,
	      s32 frame_complete, const void *code, size_t size);
u64 fake_block_of(u64 code);
/* A Method with ten bytes of code. */
u64 fake_method(struct fake_jvm *jvm, u64 max_locals, bool is_native);

/* These push a callee's frame, which returns to @pc. */
void fake_enter_java(struct fake_jvm *jvm);
void fake_enter_compiled(struct fake_jvm *jvm, u64 pc, u32 frame_bytes);
void fake_enter_interpreted(struct fake_jvm *jvm, u64 pc, u64 method,
			    u16 locals);

/*
 * Enters a continuation, with two chunks. Each has a compiled frame at @pc, which
 * must have 32 bytes, an interpreted one of @method, and that compiled one again.
 */
struct fake_objects *fake_mount(struct fake_jvm *jvm, u64 pc, u64 method);

/* Makes the thread stop at @pc, with the sp and fp that the pushes have left. */
void fake_stop_at(struct fake_jvm *jvm, u64 pc);
struct walk_result fake_walk(struct fake_jvm *jvm, struct walk *walk,
			     u32 max_frames);
/* What a test's walk_fetch() calls. It aborts on a read that walk.h rules out. */
bool fake_fetch(struct fake_jvm *jvm, u64 *to, u64 addr, u32 words);

#endif
