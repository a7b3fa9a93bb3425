// SPDX-License-Identifier: GPL-2.0
/* Names compiled, interpreted and stub frames, with the methods inlined there. */
#include "hotspot/java.h"

#include "hotspot/continuation.h"
#include "hotspot/java_class.h"
#include "hotspot/java_nmethod.h"
#include "hotspot/java_stub.h"
#include "hotspot/metadata.h"

/* A cache that grows past its limit starts again empty. */
#define MAX_NMETHOD_BYTES (10 << 20)
#define MAX_METHOD_BYTES (6 << 20)
#define MAX_SCOPES 512

struct scope {
	struct method_slot *slot;
	int32_t bci; /* negative on entry to a synchronized method */
	uint32_t offset;
};

struct java_names {
	struct jvm *jvm;
	struct java_methods *methods;
	GHashTable *nmethods; /* by compile id; they point into @methods */
	size_t nmethod_bytes;
	struct code_blob blob;

	/* Of the last frame. */
	const struct java_nmethod *nmethod;
	bool is_exact;
	char *class_name;
	struct method_slot interpreted;
	struct scope scopes[MAX_SCOPES];
};

static void free_nmethod(void *nmethod)
{
	java_nmethod_free(nmethod);
}

struct java_names *java_names_new(struct jvm *jvm)
{
	struct java_names *names = g_new0(struct java_names, 1);

	names->jvm = jvm;
	names->methods = java_methods_new(jvm);
	names->nmethods = g_hash_table_new_full(NULL, NULL, NULL, free_nmethod);
	return names;
}

void java_names_free(struct java_names *names)
{
	if (!names)
		return;
	g_hash_table_unref(names->nmethods);
	java_methods_free(names->methods);
	g_free(names->class_name);
	g_free(names);
}

static void trim_caches(struct java_names *names)
{
	bool methods_full = java_methods_bytes(names->methods) >
			    MAX_METHOD_BYTES;

	if (methods_full || names->nmethod_bytes > MAX_NMETHOD_BYTES) {
		g_hash_table_remove_all(names->nmethods);
		names->nmethod_bytes = 0;
	}
	if (methods_full) {
		java_methods_free(names->methods);
		names->methods = java_methods_new(names->jvm);
	}
}

static void append_scope(GArray *symbols, const struct scope *scope,
			 enum symbol_kind kind)
{
	const struct java_method *method = scope->slot->method;
	int32_t bci = scope->offset ? MAX(scope->bci, 0) : scope->bci;
	bool has_bci = bci >= 0 && bci < method->code_size;
	struct symbol symbol = {
		.name = method->name,
		.file = method->file,
		.descriptor = method->descriptor,
		.line = has_bci ? java_method_line(method, bci) : 0,
		.bci = has_bci ? scope->bci : SYMBOL_NO_BCI,
		.kind = kind,
	};

	g_array_append_val(symbols, symbol);
}

static bool name_interpreted(struct java_names *names,
			     const struct jstack_frame *frame, GArray *symbols)
{
	const struct java_method *method =
		java_method_sampled(names->methods, frame->addr, frame->id);

	if (!method)
		return false;
	names->nmethod = NULL;
	names->interpreted.method = method;
	/* JSTACK_NO_BCI is past the end of any method. */
	names->scopes[0] = (struct scope){ &names->interpreted, frame->bci, 0 };
	append_scope(symbols, names->scopes, SYMBOL_INTERPRETED);
	return true;
}

/* A scope is its parent's offset, its method's index from 1, and bci + 1. */
static size_t decode_scopes(struct java_names *names,
			    struct java_nmethod *nmethod, uint32_t offset)
{
	for (size_t count = 0;
	     count < MAX_SCOPES && offset < nmethod->scopes_size;) {
		struct number_stream stream = {
			nmethod->scopes + offset,
			nmethod->scopes + nmethod->scopes_size,
			names->jvm->fields.unsigned5_excess, false
		};
		uint32_t parent = stream_unsigned(&stream);
		uint32_t index = stream_unsigned(&stream) - 1;
		int32_t bci = (int32_t)(stream_unsigned(&stream) - 1);

		if (stream.failed || index >= nmethod->nr_slots ||
		    parent >= offset || bci < SYMBOL_NO_BCI)
			break;
		names->scopes[count++] =
			(struct scope){ &nmethod->slots[index], bci, offset };
		if (!parent)
			return count;
		offset = parent;
	}
	return 0;
}

static size_t find_scopes(struct java_names *names,
			  struct java_nmethod *nmethod,
			  const struct jstack_frame *frame)
{
	uint32_t offset = java_nmethod_scope(names->jvm, nmethod, frame,
					     &names->is_exact);

	if (offset)
		return decode_scopes(names, nmethod, offset);
	names->scopes[0] =
		(struct scope){ &nmethod->physical, SYMBOL_NO_BCI, 0 };
	return 1;
}

/* Sets *@has_read if some method was not yet known to this nmethod. */
static bool fill_slots(struct java_names *names, struct java_nmethod *nmethod,
		       size_t count, bool *has_read)
{
	for (size_t i = 0; i < count; i++) {
		struct method_slot *slot = names->scopes[i].slot;

		if (!slot->method && slot->addr == nmethod->physical.addr)
			slot->method = nmethod->physical.method;
		if (!slot->method) {
			if (!*has_read)
				memory_forget(names->jvm->memory);
			slot->method =
				java_method_now(names->methods, slot->addr);
			*has_read = true;
		}
		if (!slot->method)
			return false;
		if (slot->addr == nmethod->physical.addr)
			nmethod->physical.method = slot->method;
	}
	return count;
}

/* Leaves the frame's scopes in @names, and gives their number; or 0. */
static size_t resolve(struct java_names *names, struct java_nmethod *nmethod,
		      const struct jstack_frame *frame, bool is_new)
{
	const struct java_method *physical = nmethod->physical.method;
	const GArray *exits = nmethod->exits;
	size_t count = find_scopes(names, nmethod, frame);
	bool has_read = is_new || nmethod->exits != exits;
	bool found = fill_slots(names, nmethod, count, &has_read);

	if (found && (!has_read || java_nmethod_is_live(names->jvm, nmethod)))
		return count;

	/* Some of that may have come from freed memory. */
	for (size_t i = 0; i < count; i++)
		names->scopes[i].slot->method = NULL;
	nmethod->physical.method = physical;
	if (!exits)
		g_clear_pointer(&nmethod->exits, g_array_unref);
	/* A leaf can do without its inlined part; a caller would be false. */
	if (!physical || !(frame->flags & JSTACK_FRAME_INTERRUPTED))
		return 0;
	names->scopes[0] =
		(struct scope){ &nmethod->physical, SYMBOL_NO_BCI, 0 };
	return 1;
}

static bool name_compiled(struct java_names *names,
			  const struct jstack_frame *frame, uint64_t pc,
			  GArray *symbols)
{
	void *key = GUINT_TO_POINTER(frame->id);
	struct java_nmethod *nmethod =
		g_hash_table_lookup(names->nmethods, key);
	bool is_new = !nmethod || pc < nmethod->code_start ||
		      pc >= nmethod->code_end;
	size_t count, old_bytes = is_new ? 0 : java_nmethod_bytes(nmethod);

	if (is_new)
		nmethod = java_nmethod_read(names->jvm, pc, frame->id);
	if (!nmethod)
		return false;
	count = resolve(names, nmethod, frame, is_new);
	if (is_new && !count) {
		java_nmethod_free(nmethod);
		return false;
	}
	if (is_new)
		g_hash_table_insert(names->nmethods, key, nmethod);
	names->nmethod_bytes += java_nmethod_bytes(nmethod) - old_bytes;
	names->nmethod = nmethod;

	for (size_t i = 0; i < count; i++)
		append_scope(symbols, &names->scopes[i],
			     i + 1 < count  ? SYMBOL_INLINED :
			     nmethod->by_c1 ? SYMBOL_C1 :
					      SYMBOL_COMPILED);
	return count;
}

static bool name_stub(struct java_names *names, uint64_t pc, GArray *symbols)
{
	struct symbol symbol = {
		.name = java_stub_name(names->jvm, pc, &names->blob),
		.bci = SYMBOL_NO_BCI,
		.kind = SYMBOL_STUB,
	};

	if (symbol.name)
		g_array_append_val(symbols, symbol);
	return symbol.name;
}

static bool name_class(struct java_names *names,
		       const struct jstack_frame *frame, GArray *symbols)
{
	struct symbol symbol = { .bci = SYMBOL_NO_BCI, .kind = SYMBOL_CLASS };

	g_free(names->class_name);
	symbol.name = names->class_name = java_class_sampled(
		java_methods_classes(names->methods), frame->addr, frame->id);
	if (symbol.name)
		g_array_append_val(symbols, symbol);
	return symbol.name;
}

bool java_name_frame(struct java_names *names, const struct jstack_frame *frame,
		     GArray *symbols)
{
	/* A call may be the last instruction of its code. */
	uint64_t pc = frame->addr - !(frame->flags & JSTACK_FRAME_INTERRUPTED);

	if (names->jvm->stage == JVM_LOADING)
		return false;
	trim_caches(names);
	/* A Java frame's methods are mostly known, and then nothing is read. */
	if (frame->kind != JSTACK_FRAME_INTERPRETED &&
	    frame->kind != JSTACK_FRAME_COMPILED)
		memory_forget(names->jvm->memory);
	switch (frame->kind) {
	case JSTACK_FRAME_INTERPRETED:
		return name_interpreted(names, frame, symbols);
	case JSTACK_FRAME_COMPILED:
		return name_compiled(names, frame, pc, symbols);
	case JSTACK_FRAME_STUB:
		return name_stub(names, pc, symbols);
	case JSTACK_FRAME_CLASS:
		return name_class(names, frame, symbols);
	default:
		return false;
	}
}

struct java_scope java_named_scope(const struct java_names *names, size_t index)
{
	const struct scope *scope = &names->scopes[index];

	return (struct java_scope){ scope->slot->method, names->nmethod,
				    names->is_exact ? scope->offset : 0 };
}

bool java_named_after_yield(const struct java_names *names,
			    const struct jstack_frame *frame)
{
	return frame->kind == JSTACK_FRAME_COMPILED &&
	       frame->flags & JSTACK_FRAME_INTERRUPTED &&
	       !strcmp(names->scopes[0].slot->method->name,
		       "jdk/internal/vm/Continuation.doYield") &&
	       continuation_has_yielded(names->jvm, names->nmethod->code_start,
					frame->addr);
}
