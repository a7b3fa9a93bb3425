// SPDX-License-Identifier: GPL-2.0
/* Names adapters, runtime stubs and other code that is no Java method's. */
#include "hotspot/java_stub.h"

#include <string.h>

#include "hotspot/internal.h"
#include "hotspot/stubs.h"

#define MAX_DISPATCH_STUB 1024

/* Class VtableStub, which is not exported. The stub's code follows it. */
struct dispatch_header {
	uint64_t next;
	int16_t index;
	int16_t abstract_method_offset; /* where these errors can arise */
	int16_t null_pointer_offset;
	uint8_t is_vtable;
};

static bool is_dispatch_header(struct jvm *jvm,
			       const struct dispatch_header *header)
{
	return (!header->next || code_cache_heap(jvm, header->next)) &&
	       header->index >= 0 && header->null_pointer_offset >= 0 &&
	       header->null_pointer_offset < header->abstract_method_offset &&
	       header->abstract_method_offset < MAX_DISPATCH_STUB &&
	       header->is_vtable <= 1;
}

static const char *dispatch_stub_name(struct jvm *jvm,
				      const struct code_blob *blob, uint64_t pc)
{
	const uint64_t step = ON_AARCH64 ? 4 : 8;
	struct dispatch_header header;

	for (uint64_t at = (pc - sizeof(header)) & -step;
	     at >= blob->code_start && pc - at < MAX_DISPATCH_STUB; at -= step)
		if (memory_read(jvm->memory, at, &header, sizeof(header)) &&
		    is_dispatch_header(jvm, &header))
			return header.is_vtable ? "vtable stub" : "itable stub";
	return blob->name;
}

const char *java_stub_name(struct jvm *jvm, uint64_t pc,
			   struct code_blob *scratch)
{
	const struct code_piece *stub;

	if (pc >= jvm->layout.interpreter_start &&
	    pc < jvm->layout.interpreter_end)
		return "Interpreter";
	stub = stub_at(jvm, pc);
	if (stub)
		return stub->name;
	/* An nmethod here means that the stub has been freed. */
	if (!code_cache_find(jvm, pc, scratch) || scratch->is_nmethod ||
	    !scratch->name[0])
		return NULL;
	if (!strcmp(scratch->name, "vtable chunks"))
		return dispatch_stub_name(jvm, scratch, pc);
	return scratch->name;
}
