// SPDX-License-Identifier: GPL-2.0
#include "tests/unit/support/fake_jvm.h"

#include <stdlib.h>

#define HEAP_BYTES 0x4000
#define SEGMENT_MAP (FAKE_BASE + 0x4000)
#define METADATA (FAKE_BASE + 0x5000)
#define SEGMENT 128
#define BLOCK_HEADER 16
#define CODE_OFFSET 112
#define CONST_HEADER 56

#define WORD_AT(index)            \
	{                         \
		(index) * 8, 8, 0 \
	}

enum {
	NAME,
	CODE_START,
	CODE_END,
	FRAME_SIZE,
	FRAME_COMPLETE,
	ID,
	STUBS,
	DEOPT,
	ORIG_PC
};

static const struct jstack_hotspot layout = {
	.heaps = { { FAKE_BASE, FAKE_BASE + HEAP_BYTES, SEGMENT_MAP, 7, 0 } },
	.nr_heaps = 1,
	.block_header_size = BLOCK_HEADER,
	.interpreter_start = FAKE_INTERPRETER,
	.interpreter_end = FAKE_INTERPRETER + 0x800,
	.call_stub_return = FAKE_CALL_STUB_RETURN,
	.block_length = WORD_AT(0),
	.block_used = { 8, 1, 0 },
	.blob_name = WORD_AT(NAME),
	.blob_code_start = { CODE_START * 8, 4, JSTACK_FIELD_RELATIVE },
	.blob_code_end = WORD_AT(CODE_END),
	.blob_frame_size = WORD_AT(FRAME_SIZE),
	.blob_frame_complete = { FRAME_COMPLETE * 8, 2, JSTACK_FIELD_SIGNED },
	.nmethod_compile_id = WORD_AT(ID),
	.nmethod_stubs = WORD_AT(STUBS),
	.nmethod_deopt_handler = WORD_AT(DEOPT),
	.nmethod_orig_pc_offset = WORD_AT(ORIG_PC),
	/* One object plays Method, ConstMethod, pool, Klass and Symbol. */
	.method_const = WORD_AT(0),
	.const_pool = WORD_AT(0),
	.pool_holder = WORD_AT(0),
	.klass_name = WORD_AT(0),
	.symbol_hash = { 8, 2, 0 },
	.const_idnum = { 10, 2, 0 },
	.const_code_size = WORD_AT(2),
	.method_access_flags = WORD_AT(3),
	.const_max_locals = WORD_AT(4),
	.const_parameters = WORD_AT(5),
	.const_max_stack = WORD_AT(6),
	.const_header_size = CONST_HEADER,
	.anchor_sp = WORD_AT(0),
	.anchor_pc = WORD_AT(1),
	.anchor_fp = WORD_AT(2),
	.thread_stack_base = WORD_AT(3),
	.thread_stack_size = WORD_AT(6),
	.thread_vframe_array = WORD_AT(4),
	.thread_continuation = WORD_AT(5),
	.deopt_original_pc = WORD_AT(0),
	.deopt_caller_sp = WORD_AT(1),
	.deopt_caller_pc = WORD_AT(2),
	.deopt_caller_fp = WORD_AT(3),
	.slot_locals = -7,
	.slot_bcp = -8,
	.slot_monitor_top = -9,
	.slot_call_wrapper = -6,
	.sender_sp_register = 13,
};

#define MEMBER(type, name)                                                     \
	{                                                                      \
		offsetof(struct type, name), sizeof(((struct type *)0)->name), \
			0                                                      \
	}

static const struct jstack_chunks chunks = {
	.collector = FAKE_OBJECTS,
	.collector_count = MEMBER(fake_objects, collections),
	.collector_active = MEMBER(fake_objects, collecting),
	.entry_parent = WORD_AT(1),
	.entry_continuation = WORD_AT(2),
	.entry_argsize = WORD_AT(3),
	.continuation_tail = WORD_AT(1),
	.chunk_parent = MEMBER(fake_chunk, parent),
	.chunk_flags = MEMBER(fake_chunk, flags),
	.chunk_pc = MEMBER(fake_chunk, pc),
	.chunk_size = MEMBER(fake_chunk, size),
	.chunk_sp = MEMBER(fake_chunk, sp),
	.chunk_bottom = MEMBER(fake_chunk, bottom),
	.chunk_header_size = offsetof(struct fake_chunk, words),
	.chunk_preempted = 0x40,
};

u64 *fake_word(struct fake_jvm *jvm, u64 addr)
{
	if (addr - FAKE_BASE >= FAKE_BYTES || addr % 8)
		abort();
	return (u64 *)&jvm->memory[addr - FAKE_BASE];
}

void fake_init(struct fake_jvm *jvm, enum jstack_arch arch)
{
	static u64 serial;

	memset(jvm, 0, sizeof(*jvm));
	jvm->arch = arch;
	jvm->layout = layout;
	jvm->thread = (struct jstack_thread){ 1, 0, FAKE_THREAD, FAKE_STACK,
					      FAKE_STACK_TOP };
	fake_word(jvm, FAKE_THREAD)[3] = FAKE_STACK_TOP;
	fake_word(jvm, FAKE_THREAD)[6] = FAKE_STACK_TOP - FAKE_STACK;
	memset(fake_word(jvm, SEGMENT_MAP), 0xff, HEAP_BYTES / SEGMENT);

	jvm->rules[0][0].kind = JSTACK_RULE_INTERPRETED;
	for (int i = 0; i < 2; i++)
		jvm->tables[i] = (struct walk_table){ jvm->rows[i],
						      jvm->rules[i], 1, 4 };
	jvm->ranges[0] = (struct walk_range){ FAKE_INTERPRETER,
					      FAKE_INTERPRETER + 0x800,
					      FAKE_INTERPRETER, &jvm->tables[0],
					      JSTACK_RANGE_GENERATED };
	jvm->ranges[1] = (struct walk_range){ FAKE_NATIVE, FAKE_NATIVE + 0x1000,
					      FAKE_NATIVE, &jvm->tables[1], 0 };
	jvm->map =
		(struct walk_map){ jvm->ranges, &jvm->layout, 2, 0, ++serial };
	jvm->next_block = FAKE_BASE;
	jvm->next_metadata = METADATA;
	jvm->sp = FAKE_STACK_TOP;
}

void fake_push(struct fake_jvm *jvm, u64 value)
{
	jvm->sp -= 8;
	*fake_word(jvm, jvm->sp) = value;
}

static u64 *new_metadata(struct fake_jvm *jvm)
{
	jvm->next_metadata += 128;
	return fake_word(jvm, jvm->next_metadata);
}

u64 fake_block_of(u64 code)
{
	return code - CODE_OFFSET - BLOCK_HEADER;
}

u64 fake_blob(struct fake_jvm *jvm, const char *name, u32 frame_bytes,
	      s32 frame_complete, const void *code, size_t size)
{
	u64 block = jvm->next_block, start = block + BLOCK_HEADER + CODE_OFFSET;
	u64 *header = fake_word(jvm, block), *blob = header + BLOCK_HEADER / 8;
	u8 *map = (u8 *)fake_word(jvm, SEGMENT_MAP) +
		  (block - FAKE_BASE) / SEGMENT;

	header[0] = size / SEGMENT + 3;
	header[1] = true;
	for (u8 segment = 0; segment < header[0]; segment++)
		map[segment] = segment;
	jvm->next_block += header[0] * SEGMENT;

	memcpy(new_metadata(jvm), name, strlen(name));
	memcpy(fake_word(jvm, start), code, size);
	blob[NAME] = jvm->next_metadata;
	blob[CODE_START] = CODE_OFFSET;
	blob[STUBS] = start + size;
	blob[DEOPT] = start + size + 8;
	blob[CODE_END] = start + size + 16;
	blob[FRAME_SIZE] = frame_bytes / 8;
	blob[FRAME_COMPLETE] = frame_complete;
	blob[ID] = ++jvm->last_id;
	return start;
}

u64 fake_method(struct fake_jvm *jvm, u64 max_locals, bool is_native)
{
	u64 *method = new_metadata(jvm);

	method[0] = jvm->next_metadata;
	method[1] = ++jvm->last_id;
	method[2] = 10;
	method[3] = is_native ? 0x100 : 0;
	method[4] = max_locals;
	method[5] = 1;
	method[6] = 2;
	return jvm->next_metadata;
}

void fake_enter_java(struct fake_jvm *jvm)
{
	u64 wrapper = jvm->sp - 32;

	jvm->fp = wrapper - 16;
	jvm->sp = jvm->fp - 64;
	fake_word(jvm, jvm->fp)[layout.slot_call_wrapper] = wrapper;
}

void fake_enter_compiled(struct fake_jvm *jvm, u64 pc, u32 frame_bytes)
{
	fake_push(jvm, pc);
	fake_push(jvm, jvm->fp);
	jvm->sp -= frame_bytes - 16;
}

void fake_enter_interpreted(struct fake_jvm *jvm, u64 pc, u64 method,
			    u16 locals)
{
	u64 sender_sp = jvm->sp, *slots;

	jvm->sp -= (u64)locals * 8;
	fake_enter_compiled(jvm, pc, 16);
	jvm->fp = jvm->sp;
	jvm->sp += (s64)layout.slot_monitor_top * 8;

	slots = fake_word(jvm, jvm->fp);
	slots[-1] = sender_sp;
	slots[-2] = 0;
	slots[-3] = method;
	slots[layout.slot_locals] = sender_sp - 8;
	slots[layout.slot_bcp] = method + CONST_HEADER + 3;
	slots[layout.slot_monitor_top] = jvm->sp;
	jvm->sp &= -16;
}

static void freeze(struct fake_chunk *chunk, u64 pc, u64 method)
{
	u64 *fp = &chunk->words[FAKE_CHUNK_METHOD + 3];

	*chunk = (struct fake_chunk){
		.size = 32, .sp = 4, .bottom = 26, .argsize = 6
	};
	chunk->words[3] = chunk->pc = pc;
	chunk->words[6] = fp - &chunk->words[6];
	chunk->words[7] = FAKE_INTERPRETER;
	fp[layout.slot_bcp] = method + CONST_HEADER + 3;
	fp[-3] = method;
	fp[-1] = 4;
	fp[1] = pc;
	chunk->words[25] = pc; /* stale, and its frame would fit */
}

struct fake_objects *fake_mount(struct fake_jvm *jvm, u64 pc, u64 method)
{
	struct fake_objects *objects = (void *)fake_word(jvm, FAKE_OBJECTS);
	static const u8 code[16];
	u64 *thread = fake_word(jvm, FAKE_THREAD);

	jvm->layout.chunks = chunks;
	jvm->layout.chunks.yield_start =
		fake_blob(jvm, "native nmethod", 16, 0, code, sizeof(code));
	jvm->layout.chunks.yield_end =
		jvm->layout.chunks.yield_start + sizeof(code);
	jvm->layout.continuation_return =
		fake_blob(jvm, "native nmethod", 48, 0, code, sizeof(code)) + 8;
	jvm->layout.continuation_barrier = FAKE_BARRIER;

	fake_enter_java(jvm);
	fake_enter_compiled(jvm, FAKE_CALL_STUB_RETURN, 48);
	fake_word(jvm, jvm->sp)[2] = FAKE_OBJECT(continuation);
	thread[5] = jvm->sp;
	thread[7] = FAKE_OBJECT(vthread_handle);

	freeze(&objects->chunks[0], pc, method);
	freeze(&objects->chunks[1], pc, method);
	objects->vthread_handle = FAKE_OBJECT(vthread);
	objects->vthread.next = FAKE_OBJECT(continuation);
	objects->continuation.next = FAKE_OBJECT(chunks[0]);
	objects->chunks[0].parent = FAKE_OBJECT(chunks[1]);
	return objects;
}

void fake_stop_at(struct fake_jvm *jvm, u64 pc)
{
	bool arm = jvm->arch == JSTACK_ARCH_AARCH64;

	jvm->regs.pc = pc;
	jvm->regs.regs[arm ? 31 : 7] = jvm->sp;
	jvm->regs.regs[arm ? 29 : 6] = jvm->fp;
	jvm->regs.known = arm ? ~0U : 0xffff;
}

struct walk_result fake_walk(struct fake_jvm *jvm, struct walk *walk,
			     u32 max_frames)
{
	walk_init(walk, jvm->arch);
	*walk_request(walk) = (struct walk_request){
		.regs = jvm->regs,
		.map = &jvm->map,
		.thread = &jvm->thread,
		.frames = jvm->frames + FAKE_MAX_FRAMES - max_frames,
		.max_frames = max_frames,
		.code_mask = (1ULL << 48) - 1,
		.host = jvm,
	};
	jvm->fetches = 0;
	return walk_stack(walk);
}

bool fake_fetch(struct fake_jvm *jvm, u64 *to, u64 addr, u32 words)
{
	if (addr % 8 || addr % WALK_PAGE_SIZE + (u64)words * 8 > WALK_PAGE_SIZE)
		abort();
	jvm->fetches++;
	if (addr - FAKE_BASE >= FAKE_BYTES)
		return false;
	memcpy(to, fake_word(jvm, addr), (size_t)words * 8);
	return true;
}
