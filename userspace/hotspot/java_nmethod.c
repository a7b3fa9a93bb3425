// SPDX-License-Identifier: GPL-2.0
#include "hotspot/java_nmethod.h"

#include <string.h>

#include "hotspot/code_cache.h"
#include "hotspot/internal.h"
#include "isa/insn.h"

/* Of each part. The compilers give up long before. */
#define MAX_PART_BYTES (4 << 20)
#define LAST_C1_LEVEL 3

struct span {
	uint64_t start;
	uint64_t end;
};

struct parts {
	struct span pcs;
	struct span scopes;
	struct span metadata;
};

static void locate_scopes(struct jvm *jvm, uint64_t addr, struct parts *parts)
{
	const struct vm_fields *fields = &jvm->fields;
	uint64_t pcs = jvm_field(jvm, addr, fields->nmethod_pcs);
	uint64_t scopes = jvm_field(jvm, addr, fields->nmethod_scopes);
	uint64_t data = jvm_field(jvm, addr, fields->nmethod_immutable_data);

	if (fields->nmethod_immutable_data.width) {
		uint64_t size =
			jvm_field(jvm, addr, fields->nmethod_immutable_size);

		parts->pcs = (struct span){ data + pcs, data + scopes };
		parts->scopes = (struct span){ data + scopes, data + size };
		return;
	}
	if (fields->nmethod_scopes.width < sizeof(uint64_t))
		scopes += addr;
	parts->scopes = (struct span){ scopes, addr + pcs };
	parts->pcs = (struct span){
		addr + pcs, jvm_field(jvm, addr, fields->nmethod_dependencies)
	};
}

static void locate_metadata(struct jvm *jvm, uint64_t addr, struct parts *parts)
{
	const struct vm_fields *fields = &jvm->fields;
	uint64_t offset = jvm_field(jvm, addr, fields->nmethod_metadata);
	uint64_t data = jvm_field(jvm, addr, fields->blob_mutable_data);

	if (fields->blob_mutable_data.width)
		parts->metadata = (struct span){
			data + jvm_field(jvm, addr,
					 fields->blob_relocation_size),
			data + jvm_field(jvm, addr, fields->blob_mutable_size),
		};
	else if (fields->nmethod_immutable_data.width) /* 23 and 24 */
		parts->metadata = (struct span){
			jvm_field(jvm, addr, fields->blob_data) + offset,
			jvm_field(jvm, addr, fields->blob_end),
		};
	else
		parts->metadata =
			(struct span){ addr + offset, parts->scopes.start };
}

static size_t size_of(struct span span)
{
	return span.end - span.start;
}

static void keep_records(struct jvm *jvm, struct java_nmethod *nmethod,
			 const uint8_t *pcs, size_t size)
{
	const struct vm_fields *fields = &jvm->fields;

	nmethod->nr_records = size / fields->pc_desc_size;
	nmethod->records = g_new(struct pc_record, nmethod->nr_records);
	for (size_t i = 0; i < nmethod->nr_records;
	     i++, pcs += fields->pc_desc_size) {
		memcpy(&nmethod->records[i].pc_offset, pcs + fields->pc_desc_pc,
		       4);
		memcpy(&nmethod->records[i].scope, pcs + fields->pc_desc_scope,
		       4);
	}
}

static bool copy_parts(struct jvm *jvm, struct java_nmethod *nmethod)
{
	g_autofree uint64_t *metadata = NULL;
	g_autofree uint8_t *pcs = NULL;
	struct parts parts;

	locate_scopes(jvm, nmethod->addr, &parts);
	locate_metadata(jvm, nmethod->addr, &parts);
	if (!size_of(parts.pcs)) /* a native method's wrapper */
		return true;
	if (size_of(parts.pcs) > MAX_PART_BYTES ||
	    size_of(parts.scopes) > MAX_PART_BYTES ||
	    size_of(parts.metadata) > MAX_PART_BYTES)
		return false;
	pcs = memory_copy(jvm->memory, parts.pcs.start, size_of(parts.pcs));
	metadata = memory_copy(jvm->memory, parts.metadata.start,
			       size_of(parts.metadata));
	nmethod->scopes = memory_copy(jvm->memory, parts.scopes.start,
				      size_of(parts.scopes));
	if (!pcs || !metadata || !nmethod->scopes)
		return false;

	keep_records(jvm, nmethod, pcs, size_of(parts.pcs));
	nmethod->scopes_size = size_of(parts.scopes);
	nmethod->nr_slots = size_of(parts.metadata) / sizeof(*metadata);
	nmethod->slots = g_new0(struct method_slot, nmethod->nr_slots);
	for (size_t i = 0; i < nmethod->nr_slots; i++)
		nmethod->slots[i].addr = metadata[i];
	return true;
}

struct java_nmethod *java_nmethod_read(struct jvm *jvm, uint64_t pc,
				       uint32_t compile_id)
{
	const struct jstack_hotspot *layout = &jvm->layout;
	struct java_nmethod *nmethod;
	struct code_blob blob;
	uint64_t level;

	memory_forget(jvm->memory);
	if (!code_cache_find(jvm, pc, &blob) || !blob.is_nmethod ||
	    blob.compile_id != compile_id)
		return NULL;
	level = jvm_field(jvm, blob.addr, jvm->fields.nmethod_level);
	nmethod = g_new(struct java_nmethod, 1);
	*nmethod = (struct java_nmethod){
		.addr = blob.addr,
		.block_length = jvm_field(jvm,
					  blob.addr - layout->block_header_size,
					  layout->block_length),
		.code_start = blob.code_start,
		.code_end = blob.code_end,
		.compile_id = compile_id,
		.body_start = blob.frame_complete,
		.body_end = (int32_t)(jvm_field(jvm, blob.addr,
						layout->nmethod_stubs) -
				      blob.code_start),
		.by_c1 = level && level <= LAST_C1_LEVEL,
		.physical.addr =
			jvm_field(jvm, blob.addr, jvm->fields.nmethod_method),
	};
	/* Until 20, an nmethod outlives its class, but forgets its method. */
	if (!nmethod->physical.addr || !copy_parts(jvm, nmethod))
		g_clear_pointer(&nmethod, java_nmethod_free);
	return nmethod;
}

void java_nmethod_free(struct java_nmethod *nmethod)
{
	g_clear_pointer(&nmethod->exits, g_array_unref);
	g_free(nmethod->records);
	g_free(nmethod->scopes);
	g_free(nmethod->slots);
	g_free(nmethod);
}

size_t java_nmethod_bytes(const struct java_nmethod *nmethod)
{
	return 2 * sizeof(*nmethod) + nmethod->scopes_size +
	       nmethod->nr_records * sizeof(*nmethod->records) +
	       nmethod->nr_slots * sizeof(*nmethod->slots) +
	       (nmethod->exits ? nmethod->exits->len * sizeof(int32_t) : 0);
}

bool java_nmethod_is_live(struct jvm *jvm, const struct java_nmethod *nmethod)
{
	const struct jstack_hotspot *layout = &jvm->layout;
	uint64_t addr = nmethod->addr, block = addr - layout->block_header_size;

	memory_forget(jvm->memory);
	return jvm_field(jvm, block, layout->block_used) &&
	       jvm_field(jvm, block, layout->block_length) ==
		       nmethod->block_length &&
	       jvm_field(jvm, addr, layout->nmethod_compile_id) ==
		       nmethod->compile_id &&
	       jvm_field(jvm, addr, jvm->fields.nmethod_method) ==
		       nmethod->physical.addr;
}

/* NULL if the code cannot be read. */
static GArray *find_exits(struct jvm *jvm, const struct java_nmethod *nmethod)
{
	size_t size = MIN(nmethod->body_end, MAX_PART_BYTES);
	g_autofree uint8_t *code =
		memory_copy(jvm->memory, nmethod->code_start, size);
	GArray *exits;

	if (!code)
		return NULL;
	exits = g_array_new(false, false, sizeof(int32_t));
	for (const uint8_t *at = code;
	     (at = memchr(at, host_isa->exit_byte, code + size - at)); at++) {
		int32_t offset = (int32_t)(at - code);

		if (host_isa->is_exit(code, size, offset))
			g_array_append_val(exits, offset);
	}
	return exits;
}

static bool returns_between(struct jvm *jvm, struct java_nmethod *nmethod,
			    int32_t from, int32_t to)
{
	nmethod->exits = nmethod->exits ?: find_exits(jvm, nmethod);
	if (!nmethod->exits)
		return true;
	for (size_t i = 0; i < nmethod->exits->len; i++) {
		int32_t exit = g_array_index(nmethod->exits, int32_t, i);

		if (exit >= from)
			return exit < to;
	}
	return false;
}

static const struct pc_record *record_after(const struct java_nmethod *nmethod,
					    int32_t offset)
{
	size_t low = 0, high = nmethod->nr_records;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (nmethod->records[middle].pc_offset > offset)
			high = middle;
		else
			low = middle + 1;
	}
	return low < nmethod->nr_records ? &nmethod->records[low] : NULL;
}

uint32_t java_nmethod_scope(struct jvm *jvm, struct java_nmethod *nmethod,
			    const struct jstack_frame *frame, bool *is_exact)
{
	bool interrupted = frame->flags & JSTACK_FRAME_INTERRUPTED;
	/* A byte of the instruction that is running: for a caller, its call. */
	int32_t offset =
		(int32_t)(frame->addr - nmethod->code_start) - !interrupted;
	const struct pc_record *next = record_after(nmethod, offset);

	*is_exact = next && !interrupted && next->pc_offset == offset + 1;
	if (!next || !next->scope)
		return 0;
	if (*is_exact)
		return next->scope;
	/* Else the next record stands in, unless it is for some other path. */
	if (offset < MAX(nmethod->body_start, 0) ||
	    offset >= nmethod->body_end ||
	    returns_between(jvm, nmethod, offset, next->pc_offset))
		return 0;
	return next->scope;
}
