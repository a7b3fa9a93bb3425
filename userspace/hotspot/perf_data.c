// SPDX-License-Identifier: GPL-2.0
#include "hotspot/perf_data.h"

#include "hotspot/internal.h"

/* A JVM has some hundreds. */
#define MAX_ENTRIES 4096

/* The format is jstat's, version 2, which has not changed since JDK 5. */
#define PROLOGUE_FIRST_ENTRY 24
#define PROLOGUE_NR_ENTRIES 28

struct entry {
	uint32_t size;
	uint32_t name; /* from the entry's start, as @data */
	uint32_t vector_length;
	uint8_t type;
	uint8_t unused[3];
	uint32_t data;
};

uint64_t perf_data_find(struct jvm *jvm, const char *name)
{
	uint64_t start, at, count;
	struct entry entry;
	char found[64];

	memory_forget(jvm->memory);
	start = jvm_static(jvm, "PerfMemory::_prologue");
	if (!start)
		return 0;
	at = start +
	     memory_number(jvm->memory, start + PROLOGUE_FIRST_ENTRY, 4);
	count = memory_number(jvm->memory, start + PROLOGUE_NR_ENTRIES, 4);
	for (size_t i = 0; i < MIN(count, MAX_ENTRIES) &&
			   memory_read(jvm->memory, at, &entry, sizeof(entry));
	     i++, at += entry.size)
		if (entry.type == 'J' && !entry.vector_length &&
		    memory_text(jvm->memory, at + entry.name, found,
				sizeof(found)) &&
		    g_str_equal(found, name))
			return at + entry.data;
	return 0;
}
