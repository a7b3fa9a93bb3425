// SPDX-License-Identifier: GPL-2.0
/* Finds the blobs in a JVM's code heaps, and the interpreter's codelets. */
#include "hotspot/code_cache.h"

#include <string.h>

#include "hotspot/internal.h"

#define FREE_SEGMENT 0xff
#define MAX_HOPS 4096 /* each steps back over up to 254 segments */
#define MAX_BLOCKS (1 << 20)
#define MAX_RUNTIME_BLOBS 65536
#define MAX_CODELETS 4096

const struct jstack_code_heap *code_cache_heap(const struct jvm *jvm,
					       uint64_t pc)
{
	for (size_t i = 0; i < jvm->layout.nr_heaps; i++)
		if (pc >= jvm->layout.heaps[i].start &&
		    pc < jvm->layout.heaps[i].end)
			return &jvm->layout.heaps[i];
	return NULL;
}

/*
 * A blob from an AOT cache (JDK 25+) is named by its key there, and from 26 on
 * a safepoint blob by its purpose. Both get the name that says what they are.
 */
static void restore_name(struct jvm *jvm, uint64_t kind, struct code_blob *blob)
{
	static const char *const names[][2] = {
		{ "CodeBlobKind::Adapter", "I2C/C2I adapters" },
		{ "CodeBlobKind::Deoptimization", "DeoptimizationBlob" },
		{ "CodeBlobKind::Exception", "ExceptionBlob" },
		{ "CodeBlobKind::Safepoint", "SafepointBlob" },
		{ "CodeBlobKind::UncommonTrap", "UncommonTrapBlob" },
	};

	if (g_str_has_suffix(blob->name, "_blob (stub gen)"))
		g_strlcpy(blob->name, "StubRoutines", sizeof(blob->name));
	for (size_t i = 0; kind && i < G_N_ELEMENTS(names); i++)
		if (kind == vm_value(jvm->structs, names[i][0]))
			g_strlcpy(blob->name, names[i][1], sizeof(blob->name));
}

static bool read_name(struct jvm *jvm, struct memory *memory,
		      struct code_blob *blob)
{
	uint64_t name = memory_field(memory, blob->addr, jvm->layout.blob_name);

	if (name && name == jvm->nmethod_name)
		g_strlcpy(blob->name, "nmethod", sizeof(blob->name));
	else if (!memory_text(memory, name, blob->name, sizeof(blob->name)))
		return false;
	if (!strcmp(blob->name, "nmethod"))
		jvm->nmethod_name = name;
	blob->is_nmethod = name == jvm->nmethod_name ||
			   !strcmp(blob->name, "native nmethod");
	if (!blob->is_nmethod)
		restore_name(jvm,
			     memory_field(memory, blob->addr,
					  jvm->fields.blob_kind),
			     blob);
	return true;
}

/* Fails for a free block, and for a blob that is not yet constructed. */
static bool read_blob(struct jvm *jvm, struct memory *memory,
		      const struct jstack_code_heap *heap, uint64_t block,
		      struct code_blob *blob)
{
	const struct jstack_hotspot *layout = &jvm->layout;
	uint64_t length = memory_field(memory, block, layout->block_length);
	uint64_t addr = block + layout->block_header_size;

	if (!memory_field(memory, block, layout->block_used) ||
	    length > (heap->end - block) >> heap->segment_shift)
		return false;
	*blob = (struct code_blob){
		.addr = addr,
		.code_start =
			memory_field(memory, addr, layout->blob_code_start),
		.code_end = memory_field(memory, addr, layout->blob_code_end),
		.frame_words = (int32_t)memory_field(memory, addr,
						     layout->blob_frame_size),
		.frame_complete = (int32_t)memory_field(
			memory, addr, layout->blob_frame_complete),
	};
	if (blob->code_start <= addr || blob->code_end < blob->code_start ||
	    blob->code_end > block + (length << heap->segment_shift) ||
	    !read_name(jvm, memory, blob))
		return false;
	if (blob->is_nmethod)
		blob->compile_id =
			memory_field(memory, addr, layout->nmethod_compile_id);
	return true;
}

/* A segment's byte in the map is 0 at a block's start, else a step back. */
static uint64_t find_block(struct jvm *jvm, const struct jstack_code_heap *heap,
			   uint64_t pc)
{
	uint64_t segment = (pc - heap->start) >> heap->segment_shift;
	uint8_t step;

	for (int hops = 0; hops < MAX_HOPS; hops++, segment -= step) {
		if (!memory_read(jvm->memory, heap->segment_map + segment,
				 &step, 1) ||
		    step == FREE_SEGMENT || step > segment)
			break;
		if (!step)
			return heap->start + (segment << heap->segment_shift);
	}
	return 0;
}

bool code_cache_block(struct jvm *jvm, uint64_t block, struct code_blob *blob)
{
	const struct jstack_code_heap *heap = code_cache_heap(jvm, block);

	memory_forget(jvm->memory);
	return heap && read_blob(jvm, jvm->memory, heap, block, blob);
}

bool code_cache_find(struct jvm *jvm, uint64_t pc, struct code_blob *blob)
{
	const struct jstack_code_heap *heap = code_cache_heap(jvm, pc);
	uint64_t block;

	if (!heap)
		return false;
	memory_forget(jvm->memory);
	block = find_block(jvm, heap, pc);
	return block && read_blob(jvm, jvm->memory, heap, block, blob) &&
	       pc >= blob->code_start && pc < blob->code_end;
}

static void list_blobs(struct jvm *jvm, struct memory *memory,
		       const struct jstack_code_heap *heap, GArray *blobs)
{
	uint64_t segments = (heap->end - heap->start) >> heap->segment_shift;
	uint64_t segment = 0;

	for (int i = 0; i < MAX_BLOCKS && blobs->len < MAX_RUNTIME_BLOBS; i++) {
		uint64_t block = heap->start + (segment << heap->segment_shift);
		struct code_blob blob;
		uint64_t length;

		/* Past the last block, the map has FREE_SEGMENT. */
		if (memory_number(memory, heap->segment_map + segment, 1))
			return;
		if (read_blob(jvm, memory, heap, block, &blob) &&
		    !blob.is_nmethod)
			g_array_append_val(blobs, blob);
		length = memory_field(memory, block, jvm->layout.block_length);
		if (!length || length >= segments - segment)
			return;
		segment += length;
	}
}

GArray *code_cache_runtime_blobs(struct jvm *jvm)
{
	const struct jstack_code_heap *stub_heap =
		code_cache_heap(jvm, jvm->layout.call_stub_return);
	GArray *blobs = g_array_new(false, false, sizeof(struct code_blob));
	struct memory *memory = memory_new(jvm->process, MEMORY_SPARSE);

	for (size_t i = 0; i < jvm->layout.nr_heaps; i++)
		if (!stub_heap || stub_heap == &jvm->layout.heaps[i])
			list_blobs(jvm, memory, &jvm->layout.heaps[i], blobs);
	memory_free(memory);
	return blobs;
}

/* A constant of each architecture's server VM until 19, and then a flag. */
static uint64_t code_alignment(struct jvm *jvm)
{
	int64_t alignment;

	if (jvm_flag(jvm, "CodeEntryAlignment", &alignment) && alignment > 0)
		return alignment;
	return ON_AARCH64 ? 64 : 32;
}

GArray *code_cache_codelets(struct jvm *jvm)
{
	GArray *codelets = g_array_new(false, false, sizeof(struct code_piece));
	const struct vm_fields *fields = &jvm->fields;
	uint64_t at = jvm->layout.interpreter_start;
	uint64_t end = jvm->layout.interpreter_end;
	uint64_t mask = code_alignment(jvm) - 1;

	memory_forget(jvm->memory);
	while (at < end && codelets->len < MAX_CODELETS) {
		struct code_piece piece = {
			.start = (at + fields->codelet_header_size + mask) &
				 ~mask,
			.end = at + jvm_field(jvm, at, fields->codelet_size),
		};

		if (piece.start <= at || piece.end < piece.start ||
		    piece.end > end)
			break;
		memory_text(jvm->memory,
			    jvm_field(jvm, at, fields->codelet_name),
			    piece.name, sizeof(piece.name));
		g_array_append_val(codelets, piece);
		at = piece.end;
	}
	return codelets;
}
