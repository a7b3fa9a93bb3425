// SPDX-License-Identifier: GPL-2.0
/*
 * HotSpot links a StubCodeDesc for each stub into a list, newest first, which
 * vmStructs do not export. A stripped libjvm has no symbol for its head, so we
 * search static data for it: a pointer to a list that describes the call stub.
 */
#include "hotspot/stubs.h"

#include <string.h>

#include "hotspot/internal.h"

#define MAX_STUBS 4096
/* Linkers put the head beside StubRoutines' fields, unless they reorder. */
#define NEAR_BYTES (8 << 10)
#define FAR_BYTES (512 << 10)
#define MAX_SEARCH_NODES 65536

struct stub_list {
	uint64_t head_addr; /* StubCodeDesc::_list, or 0 */
	bool sought_far;
	uint64_t newest; /* this node and all older ones are in @pieces */
	GArray *pieces;	 /* sorted */
};

struct node {
	uint64_t next;
	uint64_t name;
	uint64_t start;
	uint64_t end; /* 0 while the stub is being generated */
};

void stub_list_free(struct stub_list *list)
{
	g_array_unref(list->pieces);
	g_free(list);
}

static bool read_node(struct jvm *jvm, uint64_t addr, struct node *node)
{
	/* Next, group, name; an index on JDK 8 alone; begin, end. */
	size_t begin = jvm->fields.only_heap ? 4 : 3;
	uint64_t words[6];

	if (addr % 8 || !memory_read(jvm->memory, addr, words, 8 * (begin + 2)))
		return false;
	*node = (struct node){ words[0], words[2], words[begin],
			       words[begin + 1] };
	return code_cache_heap(jvm, node->start);
}

/* From JDK 26 on, a name has a suffix that tells a user nothing. */
static bool read_name(struct jvm *jvm, const struct node *node,
		      struct code_piece *piece)
{
	char *suffix;

	if (!memory_text(jvm->memory, node->name, piece->name,
			 sizeof(piece->name)))
		return false;
	suffix = strstr(piece->name, "_stub (stub gen)");
	if (suffix)
		*suffix = '\0';
	return true;
}

static bool leads_to_call_stub(struct jvm *jvm, uint64_t addr, int *budget)
{
	uint64_t pc = jvm->layout.call_stub_return;
	struct code_piece stub;
	struct node node;

	for (; (*budget)-- > 0 && read_node(jvm, addr, &node); addr = node.next)
		if (node.start < pc && pc < node.end)
			return read_name(jvm, &node, &stub) &&
			       !strcmp(stub.name, "call_stub");
	return false;
}

static uint64_t search_head(struct jvm *jvm, uint64_t reach)
{
	struct memory *statics = memory_new(jvm->process, MEMORY_DENSE);
	int budget = MAX_SEARCH_NODES;
	uint64_t found = 0;

	for (uint64_t i = 2; !found && budget > 0 && i < reach / 4; i++) {
		uint64_t distance = 8 * (i / 2);
		uint64_t addr = jvm->fields.call_stub_return +
				(i % 2 ? distance : -distance);
		uint64_t word = memory_word(statics, addr);

		if (memory_failed(statics)) {
			budget--;
			memory_forget(statics);
		} else if (word && !code_cache_heap(jvm, word) &&
			   leads_to_call_stub(jvm, word, &budget)) {
			found = addr;
		}
	}
	memory_free(statics);
	return found;
}

static void find_head(struct jvm *jvm, struct stub_list *list)
{
	uint64_t addr;

	if (!jvm->layout.call_stub_return || list->sought_far)
		return;
	list->head_addr = search_head(jvm, NEAR_BYTES);
	if (list->head_addr || jvm->stage != JVM_RUNNING)
		return;
	list->sought_far = true;
	if (image_find_symbol(jvm->libjvm, "_ZN12StubCodeDesc5_listE", &addr))
		list->head_addr = jvm->bias + addr;
	else
		list->head_addr = search_head(jvm, FAR_BYTES);
}

static int compare_pieces(const void *a, const void *b)
{
	const struct code_piece *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

static void read_new_nodes(struct jvm *jvm, struct stub_list *list)
{
	uint64_t addr = jvm_word(jvm, list->head_addr), known = list->newest;
	size_t before = list->pieces->len;
	struct node node;

	for (size_t i = before; i < MAX_STUBS; i++, addr = node.next) {
		struct code_piece piece = { 0 };

		if (addr == known || !read_node(jvm, addr, &node))
			break;
		if (!node.end)
			continue;
		if (list->newest == known)
			list->newest = addr;
		piece.start = node.start;
		piece.end = node.end;
		if (node.end > node.start &&
		    node.end <= code_cache_heap(jvm, node.start)->end &&
		    read_name(jvm, &node, &piece))
			g_array_append_val(list->pieces, piece);
	}
	if (list->pieces->len != before)
		g_array_sort(list->pieces, compare_pieces);
}

static GArray *current_stubs(struct jvm *jvm)
{
	if (!jvm->stubs) {
		jvm->stubs = g_new0(struct stub_list, 1);
		jvm->stubs->pieces =
			g_array_new(false, false, sizeof(struct code_piece));
	}
	memory_forget(jvm->memory);
	if (!jvm->stubs->head_addr)
		find_head(jvm, jvm->stubs);
	if (jvm->stubs->head_addr)
		read_new_nodes(jvm, jvm->stubs);
	return jvm->stubs->pieces;
}

GArray *code_cache_stubs(struct jvm *jvm)
{
	return g_array_copy(current_stubs(jvm));
}

static int compare_pc(const void *key, const void *element)
{
	const struct code_piece *piece = element;
	uint64_t pc = *(const uint64_t *)key;

	return (pc >= piece->end) - (pc < piece->start);
}

static const struct code_piece *search_pieces(GArray *pieces, uint64_t pc)
{
	if (!pieces->len)
		return NULL;
	return bsearch(&pc, pieces->data, pieces->len,
		       sizeof(struct code_piece), compare_pc);
}

const struct code_piece *stub_at(struct jvm *jvm, uint64_t pc)
{
	const struct code_piece *piece =
		jvm->stubs ? search_pieces(jvm->stubs->pieces, pc) : NULL;

	return piece ? piece : search_pieces(current_stubs(jvm), pc);
}

const struct code_piece *stub_named(struct jvm *jvm, const char *name)
{
	GArray *pieces = current_stubs(jvm);

	for (size_t i = 0; i < pieces->len; i++) {
		struct code_piece *piece =
			&g_array_index(pieces, struct code_piece, i);

		if (!strcmp(piece->name, name))
			return piece;
	}
	return NULL;
}
