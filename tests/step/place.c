// SPDX-License-Identifier: GPL-2.0
#include "place.h"

#include "hotspot/code_cache.h"
#include "hotspot/java.h"
#include "util/arch.h"

struct places {
	struct description *description;
	struct java_names *names;
	GArray *codelets;
	struct code_blob blob; /* that was found last */
	GHashTable *by_pc;
	GHashTable *by_frame[2]; /* return addresses and Methods; running pcs */
};

struct places *places_new(struct description *description)
{
	struct places *places = g_new(struct places, 1);

	*places = (struct places){
		.description = description,
		.names = java_names_new(description->jvm),
		.codelets = code_cache_codelets(description->jvm),
		.by_pc = g_hash_table_new(NULL, NULL),
		.by_frame = { g_hash_table_new(NULL, NULL),
			      g_hash_table_new(NULL, NULL) },
	};
	return places;
}

static gboolean is_compiled(void *addr, void *place, void *unused)
{
	return g_str_has_prefix(((struct place *)place)->label, "compiled");
}

void places_forget_compiled(struct places *places)
{
	places->blob.code_end = 0;
	g_hash_table_foreach_remove(places->by_pc, is_compiled, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(places->by_frame); i++)
		g_hash_table_foreach_remove(places->by_frame[i], is_compiled,
					    NULL);
}

static const char *intern(char *text)
{
	g_autofree char *owned = text;

	return g_intern_string(owned);
}

static const struct code_piece *piece_at(const GArray *pieces, uint64_t pc)
{
	for (unsigned int i = 0; i < pieces->len; i++) {
		const struct code_piece *piece =
			&g_array_index(pieces, struct code_piece, i);

		if (pc >= piece->start && pc < piece->end)
			return piece;
	}
	return NULL;
}

static void describe_native(struct places *places, uint64_t pc,
			    struct place *place)
{
	const struct code_range *range =
		description_find(places->description, pc);

	if (!range) {
		description_refresh(places->description, NULL);
		range = description_find(places->description, pc);
	}
	place->label = g_intern_string("unknown");
	if (!range || !range->image)
		return;
	place->start = range->bias;
	place->label = intern(g_strdup_printf(
		"native %s %s", image_name(range->image),
		image_function_at(range->image, pc - range->bias) ?: "?"));
}

static void describe_stub(struct places *places, uint64_t pc,
			  const struct code_blob *blob, struct place *place)
{
	const struct code_piece *codelet = piece_at(places->codelets, pc);
	g_autoptr(GArray) stubs =
		codelet ? NULL : code_cache_stubs(places->description->jvm);
	const struct code_piece *piece = codelet ?: piece_at(stubs, pc);

	place->start = piece ? piece->start : blob->code_start;
	place->label = intern(g_strdup_printf("stub %s %s", blob->name,
					      piece ? piece->name : ""));
	place->starts_method = codelet && pc == codelet->start &&
			       strstr(codelet->name, "method entry point");
}

static bool lowers_sp(const struct insn *insn)
{
	for (unsigned int i = 0; i < insn->nr_ops; i++)
		if (insn->ops[i].kind == OP_MOVE &&
		    insn->ops[i].reg == HOST_SP && insn->ops[i].offset < 0)
			return true;
	return false;
}

static void describe_compiled(uint64_t pc, const struct code_blob *blob,
			      const struct insn *insn, struct place *place)
{
	const char *label = "compiled body";

	place->start = blob->code_start;
	place->starts_method = !blob->frame_words ||
			       (int64_t)(pc - blob->code_start) <
				       blob->frame_complete;
	if (!blob->frame_words)
		label = "compiled linker";
	else if (g_str_has_prefix(blob->name, "native"))
		label = "compiled wrapper";
	else if (place->starts_method)
		label = "compiled prologue";
	else if (insn->kind == INSN_RETURN)
		label = "compiled return";
	else if (lowers_sp(insn))
		label = "compiled push";
	place->label = g_intern_string(label);
}

void place_decode(const uint8_t *code, struct insn *insn)
{
	const struct isa *isa =
		HOST_ARCH == JSTACK_ARCH_AARCH64 ? &isa_aarch64 : &isa_x86_64;

	isa->decode(code, INSN_MAX_LENGTH, insn);
}

static const struct code_blob *find_blob(struct places *places, uint64_t pc)
{
	struct code_blob blob;

	if (pc >= places->blob.code_start && pc < places->blob.code_end)
		return &places->blob;
	if (!code_cache_find(places->description->jvm, pc, &blob))
		return NULL;
	places->blob = blob;
	return &places->blob;
}

struct place *place_if_seen(struct places *places, uint64_t pc)
{
	return g_hash_table_lookup(places->by_pc, GSIZE_TO_POINTER(pc));
}

struct place *place_of_pc(struct places *places, uint64_t pc)
{
	struct place *place = place_if_seen(places, pc);
	uint8_t code[INSN_MAX_LENGTH] = { 0 };
	const struct code_blob *blob;
	struct insn insn = { 0 };

	if (place)
		return place;
	place = g_new0(struct place, 1);
	g_hash_table_insert(places->by_pc, GSIZE_TO_POINTER(pc), place);
	if (process_read(places->description->process, pc, code, sizeof(code)))
		place_decode(code, &insn);
	memcpy(&place->code, code, sizeof(place->code));
	place->insn = insn.kind;
	blob = find_blob(places, pc);
	if (!blob)
		describe_native(places, pc, place);
	else if (blob->is_nmethod)
		describe_compiled(pc, blob, &insn, place);
	else
		describe_stub(places, pc, blob, place);
	return place;
}

static void name_methods(struct places *places,
			 const struct jstack_frame *frame, struct place *place)
{
	g_autoptr(GArray) symbols =
		g_array_new(false, false, sizeof(struct symbol));

	place->method = g_intern_string("[unknown]");
	place->logical = g_ptr_array_new();
	java_name_frame(places->names, frame, symbols);
	for (unsigned int i = 0; i < symbols->len; i++) {
		place->method = g_intern_string(
			g_array_index(symbols, struct symbol, i).name);
		g_ptr_array_add(place->logical, (char *)place->method);
	}
}

struct place *place_of_frame(struct places *places,
			     const struct jstack_frame *frame)
{
	GHashTable *table =
		places->by_frame[frame->flags & JSTACK_FRAME_INTERRUPTED];
	struct place *place;

	if (frame->kind != JSTACK_FRAME_COMPILED &&
	    frame->kind != JSTACK_FRAME_INTERPRETED)
		return place_of_pc(places, frame->addr);
	place = g_hash_table_lookup(table, GSIZE_TO_POINTER(frame->addr));
	if (place)
		return place;
	place = g_new0(struct place, 1);
	g_hash_table_insert(table, GSIZE_TO_POINTER(frame->addr), place);
	if (frame->kind == JSTACK_FRAME_COMPILED)
		*place = *place_of_pc(places, frame->addr);
	else
		place->label = g_intern_string("interpreted");
	name_methods(places, frame, place);
	return place;
}
