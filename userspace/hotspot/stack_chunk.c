// SPDX-License-Identifier: GPL-2.0
/* Finds a virtual thread's stack chunks, and follows the references in them. */
#include "hotspot/stack_chunk.h"

#include "hotspot/continuation.h"
#include "hotspot/heap.h"
#include "hotspot/internal.h"

#define MAX_CHUNKS 1024
/* Of its flags, JDK 21 to 27: a collector has marked which words are references. */
#define HAS_BITMAP 0x10

static const char chunk_class[] = "jdk/internal/vm/StackChunk";

struct stack_chunk stack_chunk_read(struct jvm *jvm, uint64_t object)
{
	int64_t words = heap_int(jvm, object, chunk_class, "size");
	int64_t sp = heap_int(jvm, object, chunk_class, "sp");
	uint64_t start = object + jvm->layout.chunks.chunk_header_size;

	if (start == object || words <= 0 || sp < 0 || sp > words)
		return (struct stack_chunk){ 0 };
	return (struct stack_chunk){ object, start, start + 8 * sp,
				     start + 8 * words };
}

struct stack_chunk stack_chunk_innermost(struct jvm *jvm, uint64_t continuation)
{
	return stack_chunk_read(jvm, continuation_tail(jvm, continuation));
}

struct stack_chunk stack_chunk_holding(struct jvm *jvm, uint64_t continuation,
				       uint64_t addr)
{
	struct stack_chunk chunk = stack_chunk_innermost(jvm, continuation);

	for (int i = 0; chunk.object && i < MAX_CHUNKS; i++) {
		if (addr >= chunk.start && addr < chunk.end)
			return chunk;
		chunk = stack_chunk_read(
			jvm, continuation_next_chunk(jvm, chunk.object));
	}
	return (struct stack_chunk){ 0 };
}

/*
 * As frozen, references are as in a thread's stack. With a bitmap, which follows
 * the stack and has a bit for each place of one, they are as in any object.
 */
uint64_t stack_chunk_load(struct jvm *jvm, const struct stack_chunk *chunk,
			  uint64_t addr)
{
	uint64_t flags = heap_field(jvm, chunk->object, chunk_class, "flags");
	uint64_t bit = (addr - chunk->start) / heap_reference_bytes(jvm);

	if (!(memory_number(jvm->memory, flags, 1) & HAS_BITMAP))
		return heap_resolve_local(jvm, jvm_word(jvm, addr));
	if (memory_number(jvm->memory, chunk->end + bit / 8, 1) >> bit % 8 & 1)
		return heap_load(jvm, addr);
	return 0;
}

unsigned int stack_chunk_nr_locks(struct jvm *jvm,
				  const struct stack_chunk *chunk)
{
	return memory_number(jvm->memory,
			     heap_field(jvm, chunk->object, chunk_class,
					"lockStackSize"),
			     1);
}
