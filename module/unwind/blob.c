// SPDX-License-Identifier: GPL-2.0
#include "blob.h"

#include "memory.h"
#include "peek.h"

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

/* In the order of struct jstack_hotspot, which is ABI. */
enum {
	BLOB_NAME,
	BLOB_CODE_START,
	BLOB_CODE_END,
	BLOB_FRAME_SIZE,
	BLOB_FRAME_COMPLETE,
	BLOB_FIELDS
};
enum {
	NMETHOD_COMPILE_ID,
	NMETHOD_STUBS,
	NMETHOD_DEOPT,
	NMETHOD_DEOPT_MH,
	NMETHOD_ORIG_PC_OFFSET,
	NMETHOD_FIELDS
};

/* Reads @count fields of the blob in @block, from @field on. */
static bool read_fields(struct walk *w, u64 block,
			const struct jstack_field *field, u64 *values,
			u32 count)
{
	const u64 *end = values + count;
	u64 word, blob = block + w->vm->block_header_size;
	void *host = w->request.host;

	if (!walk_charge(w, 1))
		return false;
	walk_begin_peeks();
	while (values < end && walk_peek(host, &word, blob + field->offset, 1))
		*values++ = walk_field_value(word, blob, *field++);
	walk_end_peeks();
	return values == end;
}

/*
 * Only its name tells a blob's class in every release from JDK 8 on: "nmethod",
 * "native nmethod", "I2C/C2I adapters". The first eight bytes of each are unique.
 */
static void classify(struct walk *w, u64 name, struct walk_blob *blob)
{
	u64 words[2];
	const char *text = (const char *)words + name % WORD;

	if (!walk_charge(w, 1) || !walk_peek_once(w, words, name, 1) ||
	    (name % WORD && !walk_peek_once(w, &words[1], name + WORD, 1)))
		return;
	blob->is_named = true;
	blob->is_nmethod = !memcmp(text, "nmethod", 8) ||
			   !memcmp(text, "native n", 8);
	blob->is_adapter = !memcmp(text, "I2C/C2I ", 8);
}

static bool read_nmethod(struct walk *w, struct walk_blob *blob)
{
	u64 values[NMETHOD_FIELDS];

	if (!read_fields(w, blob->block, &w->vm->nmethod_compile_id, values,
			 NMETHOD_FIELDS))
		return false;
	blob->compile_id = values[NMETHOD_COMPILE_ID];
	blob->orig_pc_offset = values[NMETHOD_ORIG_PC_OFFSET];
	blob->deopt_handler = values[NMETHOD_DEOPT];
	blob->deopt_mh_handler = values[NMETHOD_DEOPT_MH];
	blob->stubs = values[NMETHOD_STUBS];
	/* Native wrappers may have no stub section. */
	if (blob->stubs <= blob->code_start || blob->stubs > blob->code_end)
		blob->stubs = blob->code_end;
	return true;
}

bool walk_find_blob(struct walk *w, u64 pc, struct walk_blob *blob)
{
	const struct jstack_code_heap *heap = walk_find_heap(w, pc);
	u64 block = heap ? find_block(w, heap, pc) : 0;
	u64 used, values[BLOB_FIELDS];

	if (!block || !walk_read_field(w, block, w->vm->block_used, &used) ||
	    !used ||
	    !read_fields(w, block, &w->vm->blob_name, values, BLOB_FIELDS))
		return false;

	*blob = (struct walk_blob){
		.block = block,
		.code_start = values[BLOB_CODE_START],
		.code_end = values[BLOB_CODE_END],
	};
	/* A call that never returns may be the code's last instruction. */
	if (blob->code_start < block || blob->code_end > heap->end ||
	    !walk_within(pc, blob->code_start, blob->code_end + 1))
		return false;

	if (values[BLOB_FRAME_SIZE] <= MAX_FRAME_WORDS)
		blob->frame_bytes = values[BLOB_FRAME_SIZE] * WORD;
	if ((s64)values[BLOB_FRAME_COMPLETE] >= 0)
		blob->frame_complete =
			blob->code_start + values[BLOB_FRAME_COMPLETE];

	classify(w, values[BLOB_NAME], blob);
	return !blob->is_nmethod || read_nmethod(w, blob);
}
