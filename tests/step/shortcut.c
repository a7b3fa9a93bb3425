// SPDX-License-Identifier: GPL-2.0
/*
 * Most steps are in code that has been walked from often enough, and under
 * emulation each costs a millisecond. This grows a region of such code along its
 * control flow, for as long as there are breakpoints for all the ways out.
 */
#include "shortcut.h"

#include "util/arch.h"

/* Setting and clearing breakpoints costs about as much as so many steps. */
#define MIN_INSNS 4
#define WINDOW 2048

/* The JVM patches its code, so each region is made from a fresh copy. */
struct region {
	uint64_t start;
	uint8_t code[WINDOW + INSN_MAX_LENGTH];
	bool inside[WINDOW];
};

/* A system call may be sigreturn. No stop may come after an ldxr. */
static bool must_be_stepped(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	if (HOST_ARCH != JSTACK_ARCH_AARCH64)
		return (word & 0xffff) == 0x050f;
	return (word & 0xffe0001f) == 0xd4000001 || tracee_is_exclusive(word);
}

static bool add_stop(const struct region *region, uint64_t pc,
		     struct stops *stops)
{
	if (pc - region->start < WINDOW && region->inside[pc - region->start])
		return true;
	for (unsigned int i = 0; i < stops->count; i++)
		if (stops->pcs[i] == pc)
			return true;
	if (stops->count == MAX_STOPS)
		return false;
	stops->pcs[stops->count++] = pc;
	return true;
}

/* Takes in the instruction at stop @index, and stops where that leads instead. */
static bool grow(struct region *region, struct stops *stops, unsigned int index)
{
	uint64_t pc = stops->pcs[index], offset = pc - region->start;
	struct stops grown = *stops;
	bool goes_on, jumps;
	struct insn insn;

	if (offset >= WINDOW || must_be_stepped(region->code + offset))
		return false;
	place_decode(region->code + offset, &insn);
	jumps = insn.kind == INSN_BRANCH || insn.kind == INSN_JUMP;
	goes_on = insn.kind == INSN_BRANCH || insn.kind == INSN_PLAIN ||
		  insn.kind == INSN_NOP;

	grown.pcs[index] = grown.pcs[--grown.count];
	region->inside[offset] = jumps || goes_on;
	if ((goes_on && !add_stop(region, pc + insn.length, &grown)) ||
	    (jumps && !add_stop(region, pc + insn.distance, &grown)))
		region->inside[offset] = false;
	if (region->inside[offset])
		*stops = grown;
	return region->inside[offset];
}

bool shortcut_find(const struct tracee *tracee, struct places *places,
		   unsigned int repeats, struct stops *stops)
{
	struct region region = { .start = tracee->regs.pc - WINDOW / 4 };
	unsigned int size = 0;

	*stops = (struct stops){ 1, { tracee->regs.pc } };
	if (!process_read(tracee->process, region.start, region.code,
			  sizeof(region.code)))
		return false;
	for (unsigned int i = 0; i < stops->count;) {
		const struct place *place =
			place_if_seen(places, stops->pcs[i]);

		if (place && place_is_worn(place, repeats) &&
		    grow(&region, stops, i))
			size++;
		else
			i++;
	}
	/* With no way out, it is a loop that waits for a signal. */
	return size >= MIN_INSNS && stops->count;
}
