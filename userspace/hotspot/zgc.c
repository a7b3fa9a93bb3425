// SPDX-License-Identifier: GPL-2.0
/* Follows ZGC's coloured references through its forwarding tables. */
#include "hotspot/zgc.h"

#define GRANULE_SHIFT 21
#define MAX_PROBES 256
#define MAX_HEAP_WORDS 8192 /* of class ZHeap */

/* Of a generational reference, in every release from 21. */
#define REMEMBERED_MASK 0x30
#define REMAPPED_SHIFT 12
#define REMAPPED_MASK 0xf000

enum generation {
	YOUNG,
	OLD
};

struct zgc {
	bool generational;
	uint64_t offset_mask;
	uint64_t good_mask; /* these three: addresses of variables */
	uint64_t bad_mask;
	uint64_t colour_bits;
	uint64_t forwardings[2]; /* arrays, by granule; 0 if not known */

	uint64_t pages; /* an array, by granule; 0 if not known */
	uint16_t page_top;

	bool forwards_by_page; /* JDK 11: those are arrays of pages instead */
	uint16_t page_forwarding;
	uint16_t page_type;

	uint16_t forwarding_start;
	uint16_t forwarding_shift;
	uint16_t forwarding_length;
	uint16_t forwarding_size; /* its entries follow it */
};

/* JDK 21 has both ZGCs, and the names of the older one start with X. */
struct binder {
	struct jvm *jvm;
	char prefix;
	GError *error;
};

static uint64_t lookup(struct binder *binder, const char *pattern)
{
	g_autofree char *name =
		g_strdelimit(g_strdup(pattern), "?", binder->prefix);

	if (!vm_has(binder->jvm->structs, name) && !binder->error)
		vm_fail_missing(&binder->error, name);
	return vm_value(binder->jvm->structs, name);
}

static uint64_t global_address(struct binder *binder, const char *pattern)
{
	uint64_t globals =
		jvm_word(binder->jvm,
			 lookup(binder, "?GlobalsForVMStructs::_instance_p"));

	return jvm_word(binder->jvm, globals + lookup(binder, pattern));
}

/*
 * The generations are members of ZHeap that are not exported. Each starts with
 * its id, two pointers to members that are, and its forwarding table.
 */
static void find_generations(struct binder *binder, struct zgc *zgc,
			     uint64_t heap, uint64_t map_offset)
{
	struct jvm *jvm = binder->jvm;
	uint64_t allocator = heap + lookup(binder, "ZHeap::_page_allocator");
	uint64_t pages = heap + lookup(binder, "ZHeap::_page_table");
	uint64_t words = MIN(lookup(binder, "ZHeap") / 8, MAX_HEAP_WORDS);

	for (uint64_t i = 0, at = heap; i < words; i++, at += 8) {
		uint8_t id = memory_number(jvm->memory, at, 1);

		if (id <= OLD && jvm_word(jvm, at + 8) == allocator &&
		    jvm_word(jvm, at + 16) == pages)
			zgc->forwardings[id] =
				jvm_word(jvm, at + 24 + map_offset);
	}
}

static void bind_forwarding(struct binder *binder, struct zgc *zgc)
{
	uint64_t heap = jvm_static(binder->jvm, "Universe::_collectedHeap") +
			lookup(binder, "?CollectedHeap::_heap");
	uint64_t map = lookup(binder, "?ForwardingTable::_map") +
		       lookup(binder, "?GranuleMapForForwarding::_map");

	zgc->forwarding_start = lookup(binder, "?Forwarding::_virtual") +
				lookup(binder, "?VirtualMemory::_start");
	zgc->forwarding_shift =
		lookup(binder, "?Forwarding::_object_alignment_shift");
	zgc->forwarding_length =
		lookup(binder, "?Forwarding::_entries") +
		lookup(binder, "?AttachedArrayForForwarding::_length");
	zgc->forwarding_size = lookup(binder, "?Forwarding");
	if (zgc->generational)
		find_generations(binder, zgc, heap, map);
	else
		zgc->forwardings[OLD] = jvm_word(
			binder->jvm,
			heap + lookup(binder, "?Heap::_forwarding_table") +
				map);
}

/* Only zgc_is_free() needs these, so their absence is no error. */
static void bind_page_table(struct binder binder, struct zgc *zgc)
{
	uint64_t table;

	binder.error = NULL;
	table = jvm_static(binder.jvm, "Universe::_collectedHeap") +
		lookup(&binder, "?CollectedHeap::_heap") +
		lookup(&binder, "?Heap::_page_table") +
		lookup(&binder, "?PageTable::_map") +
		lookup(&binder, "?GranuleMapForPageTable::_map");
	zgc->page_top = lookup(&binder, "?Page::_top");
	zgc->pages = binder.error ? 0 : jvm_word(binder.jvm, table);
	g_clear_error(&binder.error);
}

static void bind_pages(struct binder *binder, struct zgc *zgc)
{
	uint64_t heap = jvm_static(binder->jvm, "Universe::_collectedHeap") +
			lookup(binder, "ZCollectedHeap::_heap");

	zgc->forwards_by_page = true;
	zgc->offset_mask = lookup(binder, "ZAddressOffsetMask");
	zgc->forwardings[OLD] = jvm_word(
		binder->jvm, heap + lookup(binder, "ZHeap::_pagetable"));
	zgc->page_forwarding = lookup(binder, "ZPage::_forwarding");
	zgc->page_type = lookup(binder, "ZPage::_type");
	zgc->forwarding_start = lookup(binder, "ZPage::_virtual");
	zgc->forwarding_length = lookup(binder, "ZForwardingTable::_size");
}

struct zgc *zgc_new(struct jvm *jvm, GError **error)
{
	static const char load_good[] =
		"ZGlobalsForVMStructs::_ZPointerLoadGoodMask";
	g_autofree struct zgc *zgc = g_new0(struct zgc, 1);
	struct binder binder = { jvm, 'Z', NULL };
	int64_t generational;

	if (jvm_flag(jvm, "ZGenerational", &generational) && !generational)
		binder.prefix = 'X';
	else
		zgc->generational = vm_has(jvm->structs, load_good);

	if (zgc->generational) {
		zgc->good_mask = global_address(&binder, load_good);
		zgc->bad_mask = global_address(
			&binder, "ZGlobalsForVMStructs::_ZPointerLoadBadMask");
		zgc->colour_bits = global_address(
			&binder, "ZGlobalsForVMStructs::_ZPointerLoadShift");
	} else {
		zgc->good_mask = global_address(
			&binder, "?GlobalsForVMStructs::_?AddressGoodMask");
		zgc->bad_mask = global_address(
			&binder, "?GlobalsForVMStructs::_?AddressWeakBadMask");
	}
	if (vm_has(jvm->structs, "ZPage::_forwarding")) {
		bind_pages(&binder, zgc);
	} else {
		zgc->offset_mask = jvm_word(
			jvm,
			global_address(
				&binder,
				"?GlobalsForVMStructs::_?AddressOffsetMask"));
		bind_forwarding(&binder, zgc);
		bind_page_table(binder, zgc);
	}
	if (!binder.error)
		return g_steal_pointer(&zgc);
	g_propagate_error(error, binder.error);
	return NULL;
}

void zgc_describe(const struct zgc *zgc, struct jstack_chunks *chunks)
{
	chunks->oop_bad_mask = zgc->bad_mask;
	chunks->oop_colour_bits = zgc->colour_bits;
}

/* Where HotSpot starts to probe for @key: Thomas Wang's integer hash. */
static uint32_t hash(uint32_t key)
{
	key = (key << 15) - key - 1;
	key ^= key >> 12;
	key *= 5;
	key ^= key >> 4;
	key *= 2057;
	return key ^ key >> 16;
}

static uint64_t forwarding_of(struct jvm *jvm, const struct zgc *zgc,
			      enum generation generation, uint64_t addr)
{
	uint64_t granule = (addr & zgc->offset_mask) >> GRANULE_SHIFT;

	return jvm_word(jvm, zgc->forwardings[generation] + 8 * granule);
}

/* An entry has a used bit, 45 bits of new offset, and 18 of old index. */
static uint64_t forward(struct jvm *jvm, const struct zgc *zgc,
			enum generation generation, uint64_t addr)
{
	uint64_t table, index, mask, slot;

	if (!zgc->forwardings[generation])
		return 0;
	table = forwarding_of(jvm, zgc, generation, addr);
	if (!table)
		return addr;
	index = (addr & zgc->offset_mask) -
		jvm_word(jvm, table + zgc->forwarding_start);
	index >>= jvm_word(jvm, table + zgc->forwarding_shift) % 64;
	mask = jvm_word(jvm, table + zgc->forwarding_length) - 1;
	slot = hash(index);

	for (int i = 0; i < MAX_PROBES; i++, slot++) {
		uint64_t entry = jvm_word(jvm, table + zgc->forwarding_size +
						       8 * (slot & mask));

		if (!(entry & 1))
			return addr; /* it has not moved yet */
		if (entry >> 46 == index)
			return (addr & ~zgc->offset_mask) |
			       (entry >> 1 & zgc->offset_mask);
	}
	return 0;
}

/* An entry has 42 bits of new offset and 22 of old index, or is all ones. */
static uint64_t forward_by_page(struct jvm *jvm, const struct zgc *zgc,
				uint64_t addr)
{
	uint64_t page = forwarding_of(jvm, zgc, OLD, addr), entries, index,
		 mask, slot;

	if (!(page & 1)) /* it is not being relocated */
		return addr;
	page--;
	index = (addr & zgc->offset_mask) -
		jvm_word(jvm, page + zgc->forwarding_start);
	/* Small pages, of type 0, align objects to 8 bytes; the others to 4,096. */
	index >>= memory_number(jvm->memory, page + zgc->page_type, 1) ? 12 : 3;
	entries = jvm_word(jvm, page + zgc->page_forwarding);
	mask = jvm_word(jvm,
			page + zgc->page_forwarding + zgc->forwarding_length) -
	       1;
	slot = hash(index);

	for (int i = 0; i < MAX_PROBES; i++, slot++) {
		uint64_t entry = jvm_word(jvm, entries + 8 * (slot & mask));

		if (entry == UINT64_MAX)
			return addr;
		if (entry >> 42 == index)
			return (addr & ~zgc->offset_mask) |
			       (entry & zgc->offset_mask);
	}
	return 0;
}

/* One of four bits is set, or on aarch64 clear. Gives its number, or -1. */
static int remap_colour(uint64_t bits)
{
	bits = (ON_AARCH64 ? ~bits : bits) & REMAPPED_MASK;
	if (!bits || bits & (bits - 1))
		return -1;
	return g_bit_nth_lsf(bits, -1) - REMAPPED_SHIFT;
}

static uint64_t resolve_generational(struct jvm *jvm, const struct zgc *zgc,
				     uint64_t reference)
{
	int colour = remap_colour(reference);
	int good = remap_colour(jvm_word(jvm, zgc->good_mask));
	uint64_t addr;

	if (colour < 0 || good < 0)
		return 0;
	/* On x86-64 the address starts just above the colour's own bit. */
	addr = reference >> (ON_AARCH64 ? 16 : REMAPPED_SHIFT + 1 + colour);
	if (!addr || colour == good)
		return addr;
	/* A young relocation flips bit 0 of the good colour, an old one bit 1. */
	if ((colour ^ good) != 3)
		return forward(jvm, zgc, (colour ^ good) == 1 ? YOUNG : OLD,
			       addr);
	if ((reference & REMEMBERED_MASK) != REMEMBERED_MASK &&
	    forwarding_of(jvm, zgc, YOUNG, addr))
		return forward(jvm, zgc, YOUNG, addr);
	return forward(jvm, zgc, OLD, addr);
}

uint64_t zgc_resolve(struct jvm *jvm, const struct zgc *zgc, uint64_t reference)
{
	uint64_t addr;

	if (zgc->generational)
		return resolve_generational(jvm, zgc, reference);
	addr = (reference & zgc->offset_mask) | jvm_word(jvm, zgc->good_mask);
	if (!(reference & jvm_word(jvm, zgc->bad_mask)))
		return addr;
	if (zgc->forwards_by_page)
		return forward_by_page(jvm, zgc, addr);
	return forward(jvm, zgc, OLD, addr);
}

/* Past any address, it has a colour: a collection has seen its stack chunk. */
static bool is_colourless(const struct zgc *zgc, uint64_t reference)
{
	return zgc->generational && reference / 2 <= zgc->offset_mask;
}

uint64_t zgc_resolve_local(struct jvm *jvm, const struct zgc *zgc,
			   uint64_t reference)
{
	if (!is_colourless(zgc, reference))
		return zgc_resolve(jvm, zgc, reference);
	/*
	 * It has no colour, and frames are brought up to date lazily. Where an
	 * object has moved away, we cannot tell it from a newer one there.
	 */
	if (forward(jvm, zgc, YOUNG, reference) != reference ||
	    forward(jvm, zgc, OLD, reference) != reference)
		return 0;
	return reference;
}

struct guesses zgc_guess_local(struct jvm *jvm, const struct zgc *zgc,
			       uint64_t reference)
{
	if (!is_colourless(zgc, reference))
		return (struct guesses){ { zgc_resolve(jvm, zgc, reference) } };
	return (struct guesses){ { reference,
				   forward(jvm, zgc, YOUNG, reference),
				   forward(jvm, zgc, OLD, reference) } };
}

bool zgc_has_moved_to(struct jvm *jvm, const struct zgc *zgc, uint64_t addr,
		      uint64_t object)
{
	return zgc->generational && (forward(jvm, zgc, YOUNG, addr) == object ||
				     forward(jvm, zgc, OLD, addr) == object);
}

bool zgc_is_free(struct jvm *jvm, const struct zgc *zgc, uint64_t addr)
{
	uint64_t offset = addr & zgc->offset_mask, page;

	if (!zgc->pages)
		return false;
	page = jvm_word(jvm, zgc->pages + 8 * (offset >> GRANULE_SHIFT));
	return !page || offset >= jvm_word(jvm, page + zgc->page_top);
}
