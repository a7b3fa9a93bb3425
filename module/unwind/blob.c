// SPDX-License-Identifier: GPL-2.0
#include "blob.h"

#include "memory.h"

#define FREE_SEGMENT 0xff
/* A hop covers up to 254 segments, but blocks that were merged take more. */
#define MAX_HOPS 256
#define MAX_FRAME_WORDS (1 << 20)

const struct jstack_code_heap *walk_find_heap(const struct walk *w, u64 pc)
{
	for (u32 i = 0; w->vm && i < w->vm->nr_heaps; i++)
		if (walk_within(pc, w->vm->heaps[i].start, w->vm->heaps[i].end))
			return &w->vm->heaps[i];
	return NULL;
}

/* A segment's byte in the map says how far back its block begins (JDK 8+). */
static u64 find_block(struct walk *w, const struct jstack_code_heap *heap,
		      u64 pc)
{
	const struct jstack_field byte = { .width = 1 };
	u64 segment = (pc - heap->start) >> heap->segment_shift;
	u64 back;

	for (int hops = 0; hops < MAX_HOPS; hops++) {
		if (!walk_read_field(w, heap->segment_map + segment, byte,
				     &back) ||
		    back == FREE_SEGMENT || back > segment)
			break;
		if (!back)
			return heap->start + (segment << heap->segment_shift);
		segment -= back;
	}
	return 0;
}

/* How far into a blob the layout's fields reach, from blob_name to @last. */
static u32 header_end(const struct jstack_hotspot *vm,
		      const struct jstack_field *last)
{
	const struct jstack_field *field =
		(const void *)vm + offsetof(struct jstack_hotspot, blob_name);
	u32 end = 0;

	for (; field <= last; field++)
		if (field->offset + field->width > (s32)end)
			end = field->offset + field->width;
	return end;
}

/* Extends the copy of a block's header from @from to @to bytes of its blob. */
static bool read_header(struct walk *w, u64 block, s32 from, u32 to)
{
	u32 first = (w->vm->block_header_size + from) / WORD;
	u32 last = (w->vm->block_header_size + to + WORD - 1) / WORD;

	if (last > ARRAY_SIZE(w->header))
		return false;
	return first >= last ||
	       walk_read(w, &w->header[first], block + (u64)first * WORD,
			 last - first);
}

static u64 header_field(const struct walk *w, u64 block, u32 object,
			struct jstack_field field)
{
	u64 word = w->header[(object + field.offset) / WORD %
			     ARRAY_SIZE(w->header)];

	return walk_field_value(word, block + object, field);
}

static u64 blob_field(const struct walk *w, u64 block,
		      struct jstack_field field)
{
	return header_field(w, block, w->vm->block_header_size, field);
}

/*
 * Only its name tells a blob's class in every release from JDK 8 on: "nmethod",
 * "native nmethod", "I2C/C2I adapters". The first eight bytes of each are unique.
 */
static void classify(struct walk *w, u64 name, struct walk_blob *blob)
{
	u64 words[2];
	const char *text = (const char *)words + name % WORD;

	if (!walk_read(w, words, name & -WORD, name % WORD ? 2 : 1))
		return;
	blob->is_named = true;
	blob->is_nmethod = !memcmp(text, "nmethod", 8) ||
			   !memcmp(text, "native n", 8);
	blob->is_adapter = !memcmp(text, "I2C/C2I ", 8);
}

static bool read_nmethod(struct walk *w, struct walk_blob *blob)
{
	const struct jstack_hotspot *vm = w->vm;
	u64 block = blob->block;

	if (!read_header(w, block, header_end(vm, &vm->blob_frame_complete),
			 header_end(vm, &vm->nmethod_orig_pc_offset)))
		return false;
	blob->compile_id = blob_field(w, block, vm->nmethod_compile_id);
	blob->orig_pc_offset = blob_field(w, block, vm->nmethod_orig_pc_offset);
	blob->deopt_handler = blob_field(w, block, vm->nmethod_deopt_handler);
	blob->deopt_mh_handler =
		blob_field(w, block, vm->nmethod_deopt_mh_handler);
	blob->stubs = blob_field(w, block, vm->nmethod_stubs);
	/* Native wrappers may have no stub section. */
	if (blob->stubs <= blob->code_start || blob->stubs > blob->code_end)
		blob->stubs = blob->code_end;
	return true;
}

bool walk_find_blob(struct walk *w, u64 pc, struct walk_blob *blob)
{
	const struct jstack_code_heap *heap = walk_find_heap(w, pc);
	const struct jstack_hotspot *vm = w->vm;
	u64 block = heap ? find_block(w, heap, pc) : 0;
	s64 frame_words, complete;

	if (!block ||
	    !read_header(w, block, -(s32)vm->block_header_size,
			 header_end(vm, &vm->blob_frame_complete)) ||
	    !header_field(w, block, 0, vm->block_used))
		return false;

	*blob = (struct walk_blob){
		.block = block,
		.code_start = blob_field(w, block, vm->blob_code_start),
		.code_end = blob_field(w, block, vm->blob_code_end),
	};
	/* A call that never returns may be the code's last instruction. */
	if (blob->code_start < block || blob->code_end > heap->end ||
	    !walk_within(pc, blob->code_start, blob->code_end + 1))
		return false;

	frame_words = blob_field(w, block, vm->blob_frame_size);
	if (frame_words > 0 && frame_words <= MAX_FRAME_WORDS)
		blob->frame_bytes = frame_words * WORD;
	complete = blob_field(w, block, vm->blob_frame_complete);
	if (complete >= 0)
		blob->frame_complete = blob->code_start + complete;

	classify(w, blob_field(w, block, vm->blob_name), blob);
	return !blob->is_nmethod || read_nmethod(w, blob);
}
