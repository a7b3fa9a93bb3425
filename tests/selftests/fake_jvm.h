/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The least that looks like HotSpot, on a puppet's stage. From the inside out:
 * a method being entered, compiled frames, an interpreted one, an entry frame.
 */
#ifndef JSTACK_SELFTESTS_FAKE_JVM_H
#define JSTACK_SELFTESTS_FAKE_JVM_H

#include "puppet.h"

#define SEGMENT_SHIFT 7
#define COMPILED_FRAMES 3
#define COMPILE_ID 42
#define SYMBOL_HASH 0xbeef
#define METHOD_IDNUM 9
#define BCI 5

/* Offsets in the code heap. The nmethod is well clear of the puppet's loop. */
#define INTERPRETER_END 256
#define INTERPRETER_RETURN 128
#define CALL_STUB_RETURN 512
#define NMETHOD_BLOCK 8192
#define NMETHOD_SEGMENTS 4

struct fake_block {
	__u64 length;
	__u64 used;
};

struct fake_blob {
	__u64 name;
	__u64 code_start;
	__u64 code_end;
	__s32 frame_size;
	__s32 compile_id;
};

struct fake_nmethod {
	struct fake_block block;
	struct fake_blob blob;
	__u8 code[256];
};

/* One object plays Method, ConstMethod, ConstantPool, Klass and Symbol. */
struct fake_method {
	__u64 next;
	__u16 hash;
	__u16 idnum;
	__u16 code_size;
	__u16 zero;
};

struct fake_data {
	char nmethod_name[16];
	struct fake_method method;
	__u64 thread[8];
	__u8 segment_map[PAGE >> SEGMENT_SHIFT];
};

struct frame_record {
	__u64 fp;
	__u64 pc;
};

struct fake_stack {
	struct frame_record entered;
	struct frame_record compiled[COMPILED_FRAMES];
	struct {
		__u64 monitor_top, bcp, locals, method, last_sp, sender_sp;
		struct frame_record record;
	} interpreted;
	struct {
		__u64 padding, wrapper;
		struct frame_record record;
	} entry;
	__u64 wrapper[4];
};

struct fake_jvm {
	struct stage *stage;
	struct fake_nmethod *nmethod;
	struct fake_stack *stack;
	struct fake_data *data;
	struct jstack_hotspot layout;
};

#define FIELD(type, member)                                              \
	((struct jstack_field){ .offset = offsetof(struct type, member), \
				.width = sizeof(((struct type *)0)->member) })

static inline void describe_fake_code(struct fake_jvm *jvm)
{
	struct jstack_hotspot *layout = &jvm->layout;
	__u64 code = ADDRESS(jvm->stage->code);

	layout->heaps[0] = (struct jstack_code_heap){
		.start = code,
		.end = code + PAGE,
		.segment_map = ADDRESS(jvm->data->segment_map),
		.segment_shift = SEGMENT_SHIFT,
	};
	layout->nr_heaps = 1;
	layout->interpreter_start = code;
	layout->interpreter_end = code + INTERPRETER_END;
	layout->call_stub_return = code + CALL_STUB_RETURN;

	layout->block_header_size = sizeof(struct fake_block);
	layout->block_length = FIELD(fake_block, length);
	layout->block_used = FIELD(fake_block, used);
	layout->blob_name = FIELD(fake_blob, name);
	layout->blob_code_start = FIELD(fake_blob, code_start);
	layout->blob_code_end = FIELD(fake_blob, code_end);
	layout->blob_frame_size = FIELD(fake_blob, frame_size);
	layout->blob_frame_size.flags = JSTACK_FIELD_SIGNED;
	layout->nmethod_compile_id = FIELD(fake_blob, compile_id);
}

static inline void describe_fake_frames(struct jstack_hotspot *layout)
{
	layout->method_const = FIELD(fake_method, next);
	layout->const_pool = FIELD(fake_method, next);
	layout->pool_holder = FIELD(fake_method, next);
	layout->klass_name = FIELD(fake_method, next);
	layout->symbol_hash = FIELD(fake_method, hash);
	layout->const_idnum = FIELD(fake_method, idnum);
	layout->const_code_size = FIELD(fake_method, code_size);
	layout->method_access_flags = FIELD(fake_method, zero);
	layout->const_max_locals = FIELD(fake_method, zero);
	layout->const_max_stack = FIELD(fake_method, zero);
	layout->const_parameters = FIELD(fake_method, zero);
	layout->const_header_size = sizeof(struct fake_method);

	layout->anchor_sp = (struct jstack_field){ .offset = 0, .width = 8 };
	layout->anchor_pc = (struct jstack_field){ .offset = 8, .width = 8 };
	layout->anchor_fp = (struct jstack_field){ .offset = 16, .width = 8 };
	layout->slot_locals = -4;
	layout->slot_bcp = -5;
	layout->slot_monitor_top = -6;
	layout->slot_call_wrapper = -1;
}

static inline void write_fake_objects(struct fake_jvm *jvm)
{
	struct fake_nmethod *nmethod = jvm->nmethod;
	struct fake_data *data = jvm->data;

	*data = (struct fake_data){
		.nmethod_name = "nmethod",
		.method = { ADDRESS(&data->method), SYMBOL_HASH, METHOD_IDNUM,
			    2 * BCI, 0 },
	};
	memset(data->segment_map, 0xff, sizeof(data->segment_map));
	for (int i = 0; i < NMETHOD_SEGMENTS; i++)
		data->segment_map[(NMETHOD_BLOCK >> SEGMENT_SHIFT) + i] = i;

	*nmethod = (struct fake_nmethod){
		.block = { .length = NMETHOD_SEGMENTS, .used = 1 },
		.blob = { ADDRESS(data->nmethod_name), ADDRESS(nmethod->code),
			  ADDRESS(nmethod + 1), 2, COMPILE_ID },
	};
}

static inline void write_fake_stack(struct fake_jvm *jvm)
{
	__u64 code = ADDRESS(jvm->stage->code);
	__u64 call_site = ADDRESS(jvm->nmethod->code) + 128;
	struct fake_stack *stack = jvm->stack;

	memset(stack, 0, sizeof(*stack));
	stack->entered.pc = call_site;
	for (int i = 0; i < COMPILED_FRAMES - 1; i++)
		stack->compiled[i].pc = call_site;
	stack->compiled[COMPILED_FRAMES - 1] =
		(struct frame_record){ ADDRESS(&stack->interpreted.record),
				       code + INTERPRETER_RETURN };

	stack->interpreted.monitor_top = ADDRESS(&stack->interpreted);
	stack->interpreted.bcp = ADDRESS(&jvm->data->method + 1) + BCI;
	stack->interpreted.locals = ADDRESS(&stack->interpreted.record.pc);
	stack->interpreted.method = ADDRESS(&jvm->data->method);
	stack->interpreted.sender_sp = ADDRESS(&stack->entry);
	stack->interpreted.record =
		(struct frame_record){ ADDRESS(&stack->entry.record),
				       code + CALL_STUB_RETURN };
	stack->entry.wrapper = ADDRESS(stack->wrapper);
}

/* Builds it, or mends it. The puppet's sp belongs at the stack's bottom. */
static inline void write_fake_jvm(struct fake_jvm *jvm, struct stage *stage)
{
	*jvm = (struct fake_jvm){
		.stage = stage,
		.nmethod = (void *)&stage->code[NMETHOD_BLOCK],
		.stack = (void *)stage->stack,
		.data = (void *)stage->data,
	};
	describe_fake_code(jvm);
	describe_fake_frames(&jvm->layout);
	write_fake_objects(jvm);
	write_fake_stack(jvm);
}

#endif
