// SPDX-License-Identifier: GPL-2.0
/*
 * Parses .eh_frame into CIEs and FDEs, whose programs cfa.c runs.
 *
 * libdw will not do here: dwarf_next_cfi() reads past the end of a malformed
 * CIE, and dwarf_cfi_addrframe() runs a function's program anew for every row.
 */
#include "rules/eh_frame.h"

#include <dwarf.h>

#include "elf/sort.h"
#include "rules/cfa.h"

/* Linkers merge equal CIEs, so real files have a handful. */
#define MAX_CIES (1 << 16)

struct cie {
	struct cfa_common common;
	uint8_t address_encoding;
	bool has_augmentation;
};

struct function {
	const struct cie *cie;
	uint32_t program; /* an offset in the section */
	uint32_t program_size;
	uint32_t size;
};

struct parser {
	const struct excerpt *frame;
	const uint8_t *section;
	uint64_t base;
	GHashTable *cies; /* by offset */
	struct function *functions;
	struct placed *order;
	size_t count, capacity;
};

static uint64_t take_encoded(struct cursor *in, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_sdata4:
		return (int32_t)take_fixed(in, 4);
	case DW_EH_PE_udata4:
		return take_fixed(in, 4);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return take_fixed(in, 8);
	case DW_EH_PE_sdata2:
		return (int16_t)take_fixed(in, 2);
	case DW_EH_PE_udata2:
		return take_fixed(in, 2);
	case DW_EH_PE_uleb128:
		return take_uleb(in);
	case DW_EH_PE_sleb128:
		return take_sleb(in);
	default:
		return cursor_fail(in);
	}
}

/* @here is the address that the cursor's next byte is loaded at. */
static uint64_t take_address(struct cursor *in, uint8_t encoding, uint64_t here)
{
	switch (encoding & 0xf0) {
	case DW_EH_PE_absptr:
		return take_encoded(in, encoding);
	case DW_EH_PE_pcrel:
		return here + take_encoded(in, encoding);
	default:
		return cursor_fail(in);
	}
}

static bool parse_augmentation(const char *letters, struct cursor in,
			       struct cie *cie)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			cie->address_encoding = take_fixed(&in, 1);
		else if (*letters == 'L')
			take_fixed(&in, 1);
		else if (*letters == 'P')
			take_encoded(&in, take_fixed(&in, 1));
		else if (*letters == 'S')
			cie->common.signal_frame = true;
		else if (*letters != 'B' && *letters != 'G') /* key; tags */
			return false;
	}
	return !in.failed;
}

static bool parse_cie(struct cursor in, struct cie *cie)
{
	uint64_t version = take_fixed(&in, 1);
	const char *letters = (const char *)in.at;

	while (take_fixed(&in, 1))
		continue;
	cie->common.code_alignment = take_uleb(&in);
	cie->common.data_alignment = take_sleb(&in);
	cie->common.return_register = version == 1 ? take_fixed(&in, 1) :
						     take_uleb(&in);
	if (in.failed || (version != 1 && version != 3))
		return false;

	cie->has_augmentation = *letters;
	if (*letters &&
	    (*letters != 'z' ||
	     !parse_augmentation(letters + 1, take_block(&in), cie)))
		return false;
	return cfa_prepare(&cie->common, in);
}

static void add_cie(struct parser *parser, size_t offset, struct cursor in)
{
	struct cie cie = { .common.machine = parser->frame->machine };

	if (g_hash_table_size(parser->cies) < MAX_CIES && parse_cie(in, &cie))
		g_hash_table_insert(parser->cies, GSIZE_TO_POINTER(offset),
				    g_memdup2(&cie, sizeof(cie)));
}

static void add_function(struct parser *parser, size_t cie_offset,
			 struct cursor in)
{
	const struct cie *cie =
		g_hash_table_lookup(parser->cies, GSIZE_TO_POINTER(cie_offset));
	uint64_t here = parser->frame->addr + (in.at - parser->section);
	uint64_t start, size;

	if (!cie || parser->count == parser->capacity)
		return;
	start = take_address(&in, cie->address_encoding, here) - parser->base;
	size = take_encoded(&in, cie->address_encoding);
	if (cie->has_augmentation)
		take_block(&in);
	if (in.failed || !size || start > UINT32_MAX ||
	    size > UINT32_MAX - start)
		return;

	parser->order[parser->count] = (struct placed){ start, parser->count };
	parser->functions[parser->count++] = (struct function){
		.cie = cie,
		.program = in.at - parser->section,
		.program_size = bytes_left(&in),
		.size = size,
	};
}

/* Each is a length, then 0 for a CIE, or else the distance back to its CIE. */
static void parse_entries(struct parser *parser)
{
	size_t size = g_bytes_get_size(parser->frame->bytes), length;
	struct cursor in = { .at = parser->section };

	if (!size)
		return;
	in.end = in.at + size;
	while ((length = take_fixed(&in, 4)) && length <= bytes_left(&in)) {
		struct cursor entry = { .at = in.at, .end = in.at + length };
		size_t offset = in.at - parser->section;
		size_t back = take_fixed(&entry, 4);

		if (back)
			add_function(parser, offset - back, entry);
		else
			add_cie(parser, offset - 4, entry);
		in.at = entry.end;
	}
}

/* Where functions overlap, the later one takes over, as in a binary search. */
static void add_rows(const struct parser *parser, struct rule_set *set)
{
	g_autofree struct cfa_writer *writer = cfa_writer_new(set);

	for (size_t i = 0; i < parser->count && has_room(set); i++) {
		const struct placed *placed = &parser->order[i];
		const struct function *function =
			&parser->functions[placed->item];
		const uint8_t *at = parser->section + function->program;
		struct cursor program = { .at = at,
					  .end = at + function->program_size };
		uint64_t next = i + 1 < parser->count ? placed[1].start :
							UINT64_MAX;
		uint32_t end = MIN(placed->start + function->size, next);

		if (end > placed->start)
			cfa_write_function(writer, &function->cie->common,
					   program, placed->start, end);
		if (end < next)
			cfa_write_gap(writer, end);
	}
}

struct rule_set *eh_frame_rules(const struct excerpt *frame, uint64_t base)
{
	struct rule_set *set = rule_set_new();
	struct parser parser = {
		.frame = frame,
		.section = g_bytes_get_data(frame->bytes, NULL),
		.base = base,
		.cies = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		/* A length, a CIE, an address and a size: 16 bytes or more. */
		.capacity = g_bytes_get_size(frame->bytes) / 16,
	};

	parser.functions = g_new(struct function, parser.capacity);
	parser.order = g_new(struct placed, parser.capacity);
	parse_entries(&parser);
	sort_by_start(parser.order, parser.count);
	add_rows(&parser, set);

	g_free(parser.functions);
	g_free(parser.order);
	g_hash_table_unref(parser.cies);
	return set;
}
