// SPDX-License-Identifier: GPL-2.0
/* Decides which of the code cache's blobs get unwind rules, how, and when. */
#include <fnmatch.h>
#include <string.h>
#include <zlib.h>

#include "hotspot/code_cache.h"
#include "rules/flow.h"
#include "rules/generated.h"
#include "rules/hints.h"
#include "rules/routines.h"

/* A hostile code cache gets no more than this. */
#define MAX_BLOBS 16384
#define MAX_BYTES (64 << 20)

#define BLOB_IGNORED (1 << 0)
#define BLOB_LAZY (1 << 1)  /* one of many, each seldom hit */
#define BLOB_STUBS (1 << 2) /* what --no-stub-rules is about */

/* A stub is made in a scratch buffer that has its name, but frame size 0. */
#define BLOB_SIZED (1 << 3)

struct blob_type {
	const char *pattern;
	enum code_kind kind;
	unsigned int flags;
};

/*
 * A range outlives its blob, so only blobs that HotSpot never frees may have
 * one (JDK 8 to 27). The first match counts.
 */
static const struct blob_type blob_types[] = {
	{ "I2C/C2I adapters*", CODE_ADAPTERS, BLOB_LAZY },
	{ "Interpreter", CODE_BYTECODES, 0 },
	{ "StubRoutines*", CODE_STUBS, BLOB_STUBS },
	{ "MethodHandles adapters", CODE_LINKERS, 0 },
	{ "vtable chunks", CODE_FRAMELESS, BLOB_STUBS },
	{ "InlineCacheBuffer", CODE_FRAMELESS, BLOB_STUBS },
	{ "native signature handlers", CODE_FRAMELESS, 0 },
	{ "jni_fast_Get*", CODE_STUBS, 0 },
	{ "flush_icache*", CODE_STUBS, 0 },
	{ "*forward_exception*", CODE_FRAMED, BLOB_SIZED }, /* C1's */
	{ "ExceptionBlob", CODE_EXCEPTION, 0 },
	{ "SafepointBlob", CODE_SAFEPOINT, 0 },
	{ "DeoptimizationBlob", CODE_DEOPT, 0 },
	{ "UncommonTrapBlob", CODE_DEOPT, 0 },
	/* Foreign calls' stubs go when their method handles do. */
	{ "*nep_invoker*", CODE_STUBS, BLOB_IGNORED },
	{ "*downcall*", CODE_STUBS, BLOB_IGNORED },
	{ "*upcall*", CODE_STUBS, BLOB_IGNORED },
	{ "*Upcall*", CODE_STUBS, BLOB_IGNORED },
	{ NULL, CODE_STUBS, BLOB_SIZED },
};

struct known_blob {
	struct code_blob blob;
	const struct blob_type *type;
	uint32_t checksum;  /* of the code that was described */
	uint32_t described; /* how far its rules reach */
	bool scanned_twice; /* and it was the same both times */
	bool visited;
};

struct generated {
	struct jvm *jvm;
	bool stub_rules;
	GTree *blobs; /* struct known_blob, by code_start */
	uint64_t bytes_described;
};

static int compare_blobs(const void *a, const void *b, void *unused)
{
	uint64_t left = ((const struct code_blob *)a)->code_start;
	uint64_t right = ((const struct code_blob *)b)->code_start;

	return (left > right) - (left < right);
}

static int compare_pc(const void *key, const void *pc)
{
	const struct code_blob *blob = key;

	return (*(const uint64_t *)pc >= blob->code_end) -
	       (*(const uint64_t *)pc < blob->code_start);
}

struct generated *generated_new(struct jvm *jvm, bool stub_rules)
{
	struct generated *generated = g_new0(struct generated, 1);

	generated->jvm = jvm;
	generated->stub_rules = stub_rules;
	generated->blobs = g_tree_new_full(compare_blobs, NULL, NULL, g_free);
	return generated;
}

void generated_free(struct generated *generated)
{
	if (!generated)
		return;
	g_tree_unref(generated->blobs);
	g_free(generated);
}

/* NULL for a blob that is not to be described. */
static const struct blob_type *type_of(const struct code_blob *blob)
{
	const struct blob_type *type = blob_types;

	if (blob->is_nmethod || blob->code_end <= blob->code_start ||
	    blob->code_end - blob->code_start > FLOW_MAX_SIZE)
		return NULL;
	while (type->pattern && fnmatch(type->pattern, blob->name, 0))
		type++;
	if (type->flags & BLOB_IGNORED ||
	    (type->flags & BLOB_SIZED && !blob->frame_words))
		return NULL;
	return type;
}

/* Leaves the @pieces that lie in @blob, in order and apart. */
static GArray *pieces_in(const struct code_blob *blob, GArray *pieces)
{
	uint64_t free_from = blob->code_start;
	unsigned int kept = 0;

	for (unsigned int i = 0; i < pieces->len; i++) {
		struct code_piece *piece =
			&g_array_index(pieces, struct code_piece, i);

		if (piece->start < free_from || piece->end <= piece->start ||
		    piece->end > blob->code_end)
			continue;
		free_from = piece->end;
		g_array_index(pieces, struct code_piece, kept++) = *piece;
	}
	return g_array_set_size(pieces, kept);
}

static uint32_t describe_interpreter(struct generated *generated,
				     const struct code_blob *blob,
				     const struct code *whole,
				     struct rule_set *rules)
{
	g_autoptr(GArray) codelets =
		pieces_in(blob, code_cache_codelets(generated->jvm));
	uint32_t end = 0;

	for (unsigned int i = 0; i < codelets->len; i++) {
		const struct code_piece *codelet =
			&g_array_index(codelets, struct code_piece, i);
		uint32_t base = codelet->start - blob->code_start;
		struct code code = *whole;

		code.bytes += base;
		code.size = codelet->end - codelet->start;
		if (strstr(codelet->name, "method entry point"))
			code.kind = CODE_METHOD_ENTRY;
		end = base + routines_describe(&code, base, rules);
	}
	return end;
}

static uint32_t describe_stubs(struct generated *generated,
			       const struct code_blob *blob, struct code *code,
			       struct rule_set *rules)
{
	g_autoptr(GArray) stubs =
		pieces_in(blob, code_cache_stubs(generated->jvm));
	g_autofree uint32_t *entries = g_new(uint32_t, stubs->len);
	const struct code_piece *pieces = (struct code_piece *)stubs->data;
	uint32_t end =
		stubs->len ? pieces[stubs->len - 1].end - blob->code_start : 0;

	for (unsigned int i = 0; i < stubs->len; i++)
		/* A continuation's stubs are returned to, and switch stacks. */
		if (g_ascii_strncasecmp(pieces[i].name, "cont", 4))
			entries[code->nr_entries++] =
				pieces[i].start - blob->code_start;
	code->entries = entries;
	if (generated->stub_rules)
		end = routines_describe(code, 0, rules);
	for (unsigned int i = 0; i < stubs->len; i++)
		hints_add(rules, code, pieces[i].start - blob->code_start,
			  pieces[i].end - blob->code_start,
			  hints_is_leaf(pieces[i].name));
	return end;
}

static uint32_t describe(struct generated *generated,
			 const struct known_blob *known, const uint8_t *bytes,
			 struct rule_set *rules)
{
	const struct code_blob *blob = &known->blob;
	struct code code = {
		.isa = host_isa,
		.kind = known->type->kind,
		.bytes = bytes,
		.size = blob->code_end - blob->code_start,
		.sender_sp = jvm_layout(generated->jvm)->sender_sp_register,
	};
	bool optional = known->type->flags & BLOB_STUBS;
	uint32_t end = code.size;

	rule_set_add(rules, 0, &(struct jstack_rule){ 0 });
	if (code.kind == CODE_BYTECODES)
		return describe_interpreter(generated, blob, &code, rules);
	if (code.kind == CODE_STUBS && optional)
		return describe_stubs(generated, blob, &code, rules);
	if (generated->stub_rules || !optional)
		end = routines_describe(&code, 0, rules);
	/* The other kinds have several entries, or are not entered by a call. */
	if (code.kind == CODE_STUBS || optional)
		hints_add(rules, &code, 0, code.size,
			  code.kind == CODE_FRAMELESS);
	return end;
}

/* Describes the blob if its code has changed. True if it has not. */
static bool refresh(struct generated *generated, struct known_blob *known,
		    GArray *ranges)
{
	const struct code_blob *blob = &known->blob;
	size_t size = blob->code_end - blob->code_start;
	g_autofree uint8_t *bytes = g_malloc(size);
	struct generated_range range = {
		.start = blob->code_start,
		.end = blob->code_end,
		.flags = JSTACK_RANGE_GENERATED,
	};
	uint32_t checksum = 1;

	if (generated->bytes_described > MAX_BYTES)
		return true;
	if (known->type->kind != CODE_FRAMELESS) {
		if (!process_read(jvm_process(generated->jvm), range.start,
				  bytes, size))
			return false;
		checksum = crc32(0, bytes, size) | 1;
	}
	if (checksum == known->checksum)
		return true;

	if (known->type->kind == CODE_DEOPT)
		range.flags |= JSTACK_RANGE_DEOPT;
	range.rules = rule_set_new();
	known->described = describe(generated, known, bytes, range.rules);
	known->checksum = checksum;
	generated->bytes_described += size;
	g_array_append_val(ranges, range);
	return false;
}

static struct known_blob *remember(struct generated *generated,
				   const struct code_blob *blob,
				   const struct blob_type *type)
{
	uint64_t end = jvm_layout(generated->jvm)->interpreter_end;
	struct known_blob *known;

	if (g_tree_nnodes(generated->blobs) >= MAX_BLOBS)
		return NULL;
	known = g_new0(struct known_blob, 1);
	known->blob = *blob;
	known->type = type;
	/* The interpreter's unused tail is freed for other code (JDK 11+). */
	if (end > blob->code_start && end < blob->code_end)
		known->blob.code_end = end;
	g_tree_replace(generated->blobs, &known->blob, known);
	return known;
}

void generated_scan(struct generated *generated, GArray *ranges)
{
	g_autoptr(GArray) blobs = NULL;

	/* Until then the largest blobs are being written, and little runs. */
	if (jvm_stage(generated->jvm) != JVM_RUNNING)
		return;
	blobs = code_cache_runtime_blobs(generated->jvm);
	for (unsigned int i = 0; i < blobs->len; i++) {
		const struct code_blob *blob =
			&g_array_index(blobs, struct code_blob, i);
		struct known_blob *known =
			g_tree_lookup(generated->blobs, blob);
		const struct blob_type *type = known ? NULL : type_of(blob);

		if (type && !(type->flags & BLOB_LAZY))
			known = remember(generated, blob, type);
		if (known && !known->scanned_twice)
			known->scanned_twice =
				refresh(generated, known, ranges);
	}
}

static struct known_blob *find_blob(struct generated *generated, uint64_t pc)
{
	const struct blob_type *type;
	struct code_blob blob;

	if (!code_cache_find(generated->jvm, pc, &blob) || pc < blob.code_start)
		return NULL;
	type = type_of(&blob);
	/* Its end is not settled before then. */
	if (type && type->kind == CODE_BYTECODES &&
	    jvm_stage(generated->jvm) != JVM_RUNNING)
		return NULL;
	return type ? remember(generated, &blob, type) : NULL;
}

/*
 * A scan may have met a blob half-written. Code that runs is finished, so one
 * more look at the first visit settles it, and one whenever code turns up past
 * the last rule: stubs are appended.
 */
void generated_visit(struct generated *generated, uint64_t pc, GArray *ranges)
{
	struct known_blob *known =
		g_tree_search(generated->blobs, compare_pc, &pc);
	uint32_t offset;

	if (!jvm_layout(generated->jvm))
		return;
	if (!known)
		known = find_blob(generated, pc);
	if (!known)
		return;
	offset = pc - known->blob.code_start;
	if (known->visited && offset < known->described)
		return;
	refresh(generated, known, ranges);
	known->visited = true;
	known->described = MAX(known->described, offset + 1);
}
