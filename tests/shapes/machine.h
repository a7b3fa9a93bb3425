/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is known before an instruction, whichever path led there from an entry.
 * The caller's registers are given made-up values, which are then propagated as
 * constants. None of this shares code with the module or the reader.
 */
#ifndef JSTACK_SHAPES_MACHINE_H
#define JSTACK_SHAPES_MACHINE_H

#include "cache.h"

#define UNKNOWN 0x0bad0bad0bad0bad

#define STACK_LOW 0x100000000000
#define CALLER_SP (STACK_LOW + 0x100000)
#define CALLER_FP (CALLER_SP + 0x10000)
#define STACK_HIGH (CALLER_FP + 0x1000)
#define THREAD 0x100000200000
#define THREAD_BYTES 0x10000
#define RETURN_PC 0x100000300000

#define MAX_SLOTS 8

struct machine {
	uint64_t regs[JSTACK_NR_REGS]; /* by DWARF number */
	/* The words that hold RETURN_PC, and those of the stack that point into it. */
	struct slot {
		uint64_t addr;
		uint64_t value;
	} slots[MAX_SLOTS];
	uint8_t nr_slots;
	bool pc_in_thread; /* any word of the thread is RETURN_PC */
	/* The last instruction was a test whose result is known. */
	bool is_zero;
	bool is_not_zero;
};

enum control {
	GOES_ON,
	BRANCHES,
	JUMPS,
	CALLS,
	RETURNS,
	TRAPS,
	IS_NO_CODE,
};

struct effect {
	enum control control;
	uint32_t length;
	uint64_t target; /* or UNKNOWN */
	bool always;	 /* of a branch, if sp is aligned as CALLER_SP is */
	bool never;
};

#define NO_REGISTER 0xff

struct isa {
	uint8_t sp;
	uint8_t fp;
	uint8_t lr; /* or NO_REGISTER */
	uint8_t thread;
	uint8_t exception_pc;
	uint32_t callee_saved; /* a bit for each register */

	/* Optional: called once for a cache, before the others. */
	void (*prepare)(const struct cache *cache);
	/* A call leaves @state as it was: see machine_after_call(). */
	struct effect (*execute)(const struct blob *blob, uint32_t offset,
				 struct machine *state);
	char *(*text)(const struct blob *blob, uint32_t offset);
};

extern const struct isa shapes_x86_64, shapes_aarch64;

static inline const struct isa *isa_of(const struct cache *cache)
{
	return cache->arch == JSTACK_ARCH_AARCH64 ? &shapes_aarch64 :
						    &shapes_x86_64;
}

static inline uint64_t sum(uint64_t a, uint64_t b)
{
	return a == UNKNOWN || b == UNKNOWN ? UNKNOWN : a + b;
}

static inline uint64_t difference(uint64_t a, uint64_t b)
{
	return a == UNKNOWN || b == UNKNOWN ? UNKNOWN : a - b;
}

static inline uint64_t masked(uint64_t a, uint64_t mask)
{
	return a == UNKNOWN || mask == UNKNOWN ? UNKNOWN : a & mask;
}

static inline bool is_on_stack(uint64_t addr)
{
	return addr >= STACK_LOW && addr < STACK_HIGH;
}

uint64_t machine_load(const struct machine *state, uint64_t addr);
/* A store to an unknown address is taken to miss the frame's bookkeeping. */
void machine_store(struct machine *state, uint64_t addr, uint32_t bytes,
		   uint64_t value);
/* Forgets the slots that lie below @addr. */
void machine_release(struct machine *state, uint64_t addr);
/* Is @value in a register or a slot? */
bool machine_holds(const struct machine *state, uint64_t value);
void machine_after_call(struct machine *state, const struct isa *isa);
/* Keeps in @state what @other agrees on. Returns whether it has changed. */
bool machine_join(struct machine *state, const struct machine *other);

#endif
