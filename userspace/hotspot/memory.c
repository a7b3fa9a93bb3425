// SPDX-License-Identifier: GPL-2.0
/* A direct-mapped cache of a target's memory. */
#include "hotspot/memory.h"

#include <string.h>

#include "util/hash.h"

#define LINE_BITS 7
#define NR_LINES (1 << LINE_BITS)

struct line {
	uint64_t addr;
	uint64_t serial; /* of the read that fetched it; 0: it is empty */
};

struct memory {
	struct process *process;
	size_t line_size;
	uint64_t reads;
	uint64_t oldest; /* the least serial of a line that may be used */
	bool failed;
	struct line lines[NR_LINES];
	uint8_t *bytes;
};

struct memory *memory_new(struct process *process, size_t line_size)
{
	struct memory *memory = g_new0(struct memory, 1);

	memory->process = process;
	memory->line_size = line_size;
	memory->oldest = 1;
	memory->bytes = g_malloc_n(NR_LINES, line_size);
	return memory;
}

void memory_free(struct memory *memory)
{
	g_free(memory->bytes);
	g_free(memory);
}

void memory_reuse_since(struct memory *memory, uint64_t mark)
{
	memory->oldest = mark;
	memory->failed = false;
}

void memory_forget(struct memory *memory)
{
	memory_reuse_since(memory, memory->reads + 1);
}

uint64_t memory_mark(struct memory *memory)
{
	memory_forget(memory);
	return memory->oldest;
}

bool memory_failed(const struct memory *memory)
{
	return memory->failed;
}

static bool fetch(struct memory *memory, uint64_t addr, void *to, size_t size)
{
	/* Null pointers are common, and not worth a system call. */
	if (addr >= MEMORY_DENSE &&
	    process_read(memory->process, addr, to, size))
		return true;
	memory->failed = true;
	return false;
}

static size_t index_of(uint64_t start)
{
	return start * HASH_FACTOR >> (64 - LINE_BITS);
}

void memory_forget_before(struct memory *memory, uint64_t pointer,
			  uint64_t addr, size_t size)
{
	uint64_t mask = -(uint64_t)memory->line_size;
	uint64_t serial = memory->lines[index_of(pointer & mask)].serial;

	for (size_t done = 0; done < (addr & ~mask) + size;
	     done += memory->line_size) {
		uint64_t at = (addr & mask) + done;
		struct line *line = &memory->lines[index_of(at)];

		if (line->addr == at && line->serial < serial)
			line->serial = 0;
	}
}

/* The byte at @addr, followed by *@left - 1 more; or NULL. */
static inline const uint8_t *view(struct memory *memory, uint64_t addr,
				  size_t *left)
{
	size_t skip = addr & (memory->line_size - 1);
	uint64_t start = addr - skip;
	size_t index = index_of(start);
	struct line *line = &memory->lines[index];
	uint8_t *bytes = memory->bytes + index * memory->line_size;

	if (line->addr != start || line->serial < memory->oldest) {
		line->serial = 0;
		if (!fetch(memory, start, bytes, memory->line_size))
			return NULL;
		*line = (struct line){ start, ++memory->reads };
	}
	*left = memory->line_size - skip;
	return bytes + skip;
}

bool memory_read(struct memory *memory, uint64_t addr, void *to, size_t size)
{
	if (size > memory->line_size)
		return fetch(memory, addr, to, size);

	for (size_t done = 0, left; done < size; done += left) {
		const uint8_t *from = view(memory, addr + done, &left);

		if (!from)
			return false;
		memcpy((uint8_t *)to + done, from, MIN(left, size - done));
	}
	return true;
}

/* Callers bound what they ask for; this is for the one that forgets. */
#define MAX_COPY_BYTES (64 << 20)

void *memory_copy(struct memory *memory, uint64_t addr, size_t size)
{
	g_autofree void *copy =
		size <= MAX_COPY_BYTES ? g_malloc(MAX(size, 1)) : NULL;

	if (!copy || !memory_read(memory, addr, copy, size))
		return NULL;
	return g_steal_pointer(&copy);
}

bool memory_text(struct memory *memory, uint64_t addr, char *to, size_t size)
{
	const uint8_t *from = NULL;
	size_t length = 0;

	for (size_t left = 0; length < size - 1; length++, left--, from++) {
		if (!left)
			from = view(memory, addr + length, &left);
		if (!from || !*from)
			break;
		to[length] = (char)(*from < 0x80 ? *from : '?');
	}
	to[length] = '\0';
	return from;
}

/* @width is from 1 to 8. Both architectures are little-endian. */
static inline bool read_number(struct memory *memory, uint64_t addr,
			       size_t width, uint64_t *value)
{
	size_t left;
	const uint8_t *from = view(memory, addr, &left);

	*value = 0;
	if (!from || left < sizeof(*value))
		return from && memory_read(memory, addr, value, width);
	memcpy(value, from, sizeof(*value));
	*value &= UINT64_MAX >> (64 - 8 * width);
	return true;
}

uint64_t memory_number(struct memory *memory, uint64_t addr, size_t width)
{
	uint64_t value;

	return width && read_number(memory, addr, width, &value) ? value : 0;
}

uint64_t memory_word(struct memory *memory, uint64_t addr)
{
	return memory_number(memory, addr, sizeof(uint64_t));
}

uint64_t memory_field(struct memory *memory, uint64_t object,
		      struct jstack_field field)
{
	uint64_t value;

	if (!field.width ||
	    !read_number(memory, object + field.offset, field.width, &value))
		return 0;
	if (field.flags & JSTACK_FIELD_SIGNED) {
		uint64_t sign = 1ULL << (8 * field.width - 1);

		value = (value ^ sign) - sign;
	}
	return field.flags & JSTACK_FIELD_RELATIVE ? object + value : value;
}
