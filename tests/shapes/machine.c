// SPDX-License-Identifier: GPL-2.0
#include "machine.h"

uint64_t machine_load(const struct machine *state, uint64_t addr)
{
	if (state->pc_in_thread && addr - THREAD < THREAD_BYTES)
		return RETURN_PC;
	for (unsigned int i = 0; i < state->nr_slots; i++)
		if (state->slots[i].addr == addr)
			return state->slots[i].value;
	return UNKNOWN;
}

static void forget(struct machine *state, uint64_t start, uint64_t end)
{
	for (unsigned int i = state->nr_slots; i--;)
		if (state->slots[i].addr + 8 > start &&
		    state->slots[i].addr < end)
			state->slots[i] = state->slots[--state->nr_slots];
}

void machine_store(struct machine *state, uint64_t addr, uint32_t bytes,
		   uint64_t value)
{
	if (!is_on_stack(addr) && addr - THREAD >= THREAD_BYTES)
		return;
	forget(state, addr, addr + bytes);
	if (bytes == 8 &&
	    (value == RETURN_PC || (is_on_stack(value) && is_on_stack(addr))) &&
	    state->nr_slots < MAX_SLOTS)
		state->slots[state->nr_slots++] = (struct slot){ addr, value };
}

void machine_release(struct machine *state, uint64_t addr)
{
	if (is_on_stack(addr))
		forget(state, 0, addr);
}

bool machine_holds(const struct machine *state, uint64_t value)
{
	for (unsigned int i = 0; i < JSTACK_NR_REGS; i++)
		if (state->regs[i] == value)
			return true;
	for (unsigned int i = 0; i < state->nr_slots; i++)
		if (state->slots[i].value == value)
			return true;
	return false;
}

void machine_after_call(struct machine *state, const struct isa *isa)
{
	for (unsigned int i = 0; i < JSTACK_NR_REGS; i++)
		if (!(isa->callee_saved >> i & 1))
			state->regs[i] = UNKNOWN;
	machine_release(state, state->regs[isa->sp]);
	state->pc_in_thread = false;
}

bool machine_join(struct machine *state, const struct machine *other)
{
	bool changed = state->is_zero > other->is_zero ||
		       state->is_not_zero > other->is_not_zero;

	state->is_zero &= other->is_zero;
	state->is_not_zero &= other->is_not_zero;
	for (unsigned int i = 0; i < JSTACK_NR_REGS; i++) {
		if (state->regs[i] != other->regs[i] &&
		    state->regs[i] != UNKNOWN) {
			state->regs[i] = UNKNOWN;
			changed = true;
		}
	}
	for (unsigned int i = state->nr_slots; i--;) {
		if (machine_load(other, state->slots[i].addr) !=
		    state->slots[i].value) {
			state->slots[i] = state->slots[--state->nr_slots];
			changed = true;
		}
	}
	return changed;
}
