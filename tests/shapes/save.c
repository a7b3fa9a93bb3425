// SPDX-License-Identifier: GPL-2.0
/* Copies a JVM's code, the ways into it, and the reader's rules for its stubs. */
#include <err.h>
#include <stdlib.h>
#include <sysexits.h>

#include "cache.h"
#include "hotspot/code_cache.h"
#include "hotspot/internal.h"
#include "hotspot/java_nmethod.h"
#include "target/description.h"
#include "util/arch.h"

/* What the product has no use for. JDK 17 to 25. */
struct nmethod_fields {
	uint16_t state; /* a byte, negative until it is installed */
	struct jstack_field constants;
	struct jstack_field verified_entry;
	struct jstack_field osr_entry;
	struct jstack_field exception_handler;
	struct jstack_field handler_table;
	struct jstack_field null_check_table;
};

#define FIELD(member, kind, name)                                   \
	{                                                           \
		name, offsetof(struct nmethod_fields, member), kind \
	}

static const struct vm_binding bindings[] = {
	FIELD(state, VM_OFFSET, "nmethod::_state"),
	FIELD(constants, VM_PLACE,
	      "CodeBlob::_content_begin|CodeBlob::_content_offset"),
	FIELD(verified_entry, VM_UNSIGNED,
	      "nmethod::_verified_entry_point|nmethod::_verified_entry_offset"),
	FIELD(osr_entry, VM_UNSIGNED, "nmethod::_osr_entry_point"),
	FIELD(exception_handler, VM_PLACE, "nmethod::_exception_offset"),
	FIELD(handler_table, VM_UNSIGNED, "nmethod::_handler_table_offset"),
	FIELD(null_check_table, VM_UNSIGNED, "nmethod::_nul_chk_table_offset"),
};

struct saver {
	struct description *description;
	struct jvm *jvm;
	struct nmethod_fields fields;
	GArray *stubs; /* struct code_piece */
	GHashTable *saved_pages;
	GVariantBuilder *pages;
	GVariantBuilder *blobs;
	/* Of the blob that is being saved: */
	struct code_blob blob;
	GVariantBuilder *marks;
};

static GVariant *bytes_of(const void *data, size_t size)
{
	return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, data, size, 1);
}

static void save_memory(struct saver *s, uint64_t start, uint64_t end)
{
	uint8_t page[WALK_PAGE_SIZE];

	for (uint64_t at = start & -sizeof(page); at < end; at += sizeof(page))
		if (g_hash_table_add(s->saved_pages, (void *)at) &&
		    process_read(s->description->process, at, page,
				 sizeof(page)))
			g_variant_builder_add(s->pages, "(t@ay)", at,
					      bytes_of(page, sizeof(page)));
}

static void mark(struct saver *s, enum mark_kind kind, uint64_t pc,
		 const char *name)
{
	if (pc >= s->blob.code_start && pc < s->blob.code_end)
		g_variant_builder_add(s->marks, "(uus)",
				      (uint32_t)(pc - s->blob.code_start), kind,
				      name);
}

static uint64_t field(struct saver *s, struct jstack_field which)
{
	return jvm_field(s->jvm, s->blob.addr, which);
}

static uint32_t int_at(struct saver *s, uint64_t addr)
{
	return memory_number(s->jvm->memory, addr, sizeof(uint32_t));
}

/* Rows of three ints. A row that counts them precedes the handlers of each call. */
static void mark_handlers(struct saver *s, uint64_t row, uint64_t end)
{
	for (uint32_t left = 0; row + 12 <= end; row += 12) {
		if (!left) {
			left = int_at(s, row);
			continue;
		}
		mark(s, MARK_BODY, s->blob.code_start + int_at(s, row + 4), "");
		left--;
	}
}

/* A count, and pairs of an instruction that may fault and where it goes on. */
static void mark_null_checks(struct saver *s, uint64_t table, uint64_t end)
{
	for (uint32_t i = 0; table < end && i < int_at(s, table); i++)
		mark(s, MARK_BODY,
		     s->blob.code_start + int_at(s, table + 8 + i * 8), "");
}

/* JDK 23 moved the tables out of the nmethod, and swapped them. */
static void mark_tables(struct saver *s)
{
	const struct vm_fields *vm = &s->jvm->fields;
	uint64_t data = field(s, vm->nmethod_immutable_data);
	uint64_t base = data ?: s->blob.addr;
	uint64_t handlers = base + field(s, s->fields.handler_table);
	uint64_t checks = base + field(s, s->fields.null_check_table);

	mark_handlers(s, handlers,
		      data ? data + field(s, vm->nmethod_pcs) : checks);
	mark_null_checks(s, checks, data ? handlers : field(s, vm->blob_end));
}

static void mark_safepoints(struct saver *s)
{
	struct java_nmethod *nmethod = java_nmethod_read(
		s->jvm, s->blob.code_start, s->blob.compile_id);

	for (size_t i = 0; nmethod && i < nmethod->nr_records; i++)
		if (nmethod->records[i].scope)
			mark(s, MARK_SAFEPOINT,
			     s->blob.code_start + nmethod->records[i].pc_offset,
			     "");
	g_clear_pointer(&nmethod, java_nmethod_free);
}

static void mark_nmethod(struct saver *s)
{
	const struct jstack_hotspot *layout = jvm_layout(s->jvm);
	uint64_t start = s->blob.code_start;
	uint64_t verified = field(s, s->fields.verified_entry);

	mark(s, MARK_ENTRY, start, "");
	mark(s, MARK_ENTRY, verified < start ? start + verified : verified, "");
	if (strcmp(s->blob.name, "nmethod"))
		return;
	mark(s, MARK_ENTRY, field(s, s->fields.osr_entry), "");
	mark(s, MARK_BODY, field(s, s->fields.exception_handler), "");
	mark(s, MARK_BODY, field(s, layout->nmethod_deopt_handler), "");
	mark(s, MARK_BODY, field(s, layout->nmethod_deopt_mh_handler), "");
	/* Jump tables lie among the constants. */
	for (uint64_t at = field(s, s->fields.constants); at < start; at += 8)
		mark(s, MARK_BODY, jvm_word(s->jvm, at), "");
	mark_tables(s);
	mark_safepoints(s);
}

/* A visit has the reader describe the blob, as a sample in it would. */
static void mark_stubs(struct saver *s)
{
	description_visit(s->description, s->blob.code_start);
	for (unsigned int i = 0; i < s->stubs->len; i++) {
		const struct code_piece *stub =
			&g_array_index(s->stubs, struct code_piece, i);

		mark(s, MARK_STUB, stub->start, stub->name);
	}
}

/* An nmethod has its name and bounds before it has its code. */
static bool is_installed(struct saver *s)
{
	struct jstack_field state = { s->fields.state, 1, JSTACK_FIELD_SIGNED };

	return s->blob.compile_id && (int64_t)field(s, state) >= 0;
}

static void save_blob(struct saver *s)
{
	g_autoptr(GVariantBuilder) marks =
		g_variant_builder_new(G_VARIANT_TYPE("a(uus)"));
	const struct code_blob *blob = &s->blob;
	uint64_t name = field(s, jvm_layout(s->jvm)->blob_name);
	int32_t level = NO_NMETHOD;

	s->marks = marks;
	if (blob->is_nmethod) {
		if (!is_installed(s))
			exit(EX_TEMPFAIL);
		level = field(s, s->jvm->fields.nmethod_level);
		mark_nmethod(s);
	} else {
		mark_stubs(s);
	}
	save_memory(s, name, name + 16);
	g_variant_builder_add(s->blobs, "(sttiiia(uus))", blob->name,
			      blob->code_start, blob->code_end,
			      blob->frame_words * 8, blob->frame_complete,
			      level, marks);
}

static void save_heap(struct saver *s, const struct jstack_code_heap *heap)
{
	uint64_t segment = 0, block = heap->start, length = 1;

	/* Past the last block, the segment map is not 0. */
	while (length && block < heap->end &&
	       !memory_number(s->jvm->memory, heap->segment_map + segment, 1)) {
		if (code_cache_block(s->jvm, block, &s->blob))
			save_blob(s);
		length = jvm_field(s->jvm, block,
				   jvm_layout(s->jvm)->block_length);
		segment += length;
		block += length << heap->segment_shift;
	}
	save_memory(s, heap->start, block);
	save_memory(s, heap->segment_map, heap->segment_map + segment);
}

static GVariant *array_bytes(GArray *array)
{
	return bytes_of(array->data,
			array->len * g_array_get_element_size(array));
}

static GVariant *generated_ranges(const struct description *description)
{
	GVariantBuilder ranges;

	g_variant_builder_init(&ranges, G_VARIANT_TYPE("a(ttuayay)"));
	for (unsigned int i = 0; i < description->ranges->len; i++) {
		const struct code_range *range = &g_array_index(
			description->ranges, struct code_range, i);

		if (range->rules)
			g_variant_builder_add(&ranges, "(ttu@ay@ay)",
					      range->start, range->end,
					      range->flags,
					      array_bytes(range->rules->rows),
					      array_bytes(range->rules->rules));
	}
	return g_variant_builder_end(&ranges);
}

static void attach(struct saver *s, pid_t pid)
{
	g_autoptr(GError) error = NULL;
	struct process *process = process_open(pid, &error);

	if (!process)
		errx(2, "%s", error->message);
	s->description = description_new(process, true);
	if (!description_refresh(s->description, &error))
		errx(2, "%s", error->message);
	description_scan_code(s->description);
	s->jvm = s->description->jvm;
	if (!s->description->code_scanned)
		errx(2, "process %d is not a running JVM", pid);
	if (!vm_bind(s->jvm->structs, bindings, G_N_ELEMENTS(bindings),
		     &s->fields, &error))
		errx(2, "%s", error->message);
	s->stubs = code_cache_stubs(s->jvm);
}

void cache_save(pid_t pid, const char *path)
{
	struct saver s = {
		.saved_pages = g_hash_table_new(NULL, NULL),
		.pages = g_variant_builder_new(G_VARIANT_TYPE("a(tay)")),
		.blobs = g_variant_builder_new(
			G_VARIANT_TYPE("a(sttiiia(uus))")),
	};
	const struct jstack_hotspot *layout;
	g_autoptr(GVariant) file = NULL;
	g_autoptr(GError) error = NULL;

	attach(&s, pid);
	layout = jvm_layout(s.jvm);
	for (unsigned int i = 0; i < layout->nr_heaps; i++)
		save_heap(&s, &layout->heaps[i]);
	file = g_variant_new("(us@aya(tay)@a(ttuayay)a(sttiiia(uus)))",
			     HOST_ARCH, jvm_release(s.jvm) ?: "",
			     bytes_of(layout, sizeof(*layout)), s.pages,
			     generated_ranges(s.description), s.blobs);
	if (!g_file_set_contents(path, g_variant_get_data(file),
				 g_variant_get_size(file), &error))
		errx(2, "%s", error->message);
}
