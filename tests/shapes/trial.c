// SPDX-License-Identifier: GPL-2.0
#include "trial.h"

#include <err.h>

#include "entries.h"
#include "module/unwind/blob.h"

#define JUNK 0x0bad0bad0ba8

/* Made-up code: a leaf function, and three calls that each end a slot. */
#define LEAF (RETURN_PC + 0x1000)
#define CALLS_START RETURN_PC
#define CALL_SLOT 32
#define VIRTUAL_RETURN (CALLS_START + 1 * CALL_SLOT)
#define DIRECT_RETURN (CALLS_START + 2 * CALL_SLOT)
#define STALE_RETURN (CALLS_START + 3 * CALL_SLOT)

static struct {
	const struct cache *cache;
	const struct isa *isa;
	struct walk *walk;
	struct jstack_hotspot layout;
	struct walk_map with_rules;
	struct walk_map without_rules;
	uint64_t java_callee; /* the entry of some nmethod */
	uint8_t calls[WALK_PAGE_SIZE];
	const struct blob *called; /* by those that are direct */

	/* The trial that is running: */
	const struct machine *state;
	uint64_t return_pc;
	uint64_t filler;
	bool any_sp;
	struct slot extra; /* a callee's return address, or a deoptimized pc */
} t;

static uint64_t concrete(uint64_t value, uint64_t otherwise)
{
	if (value == UNKNOWN)
		return otherwise;
	return value == RETURN_PC ? t.return_pc : value;
}

static uint64_t made_up_word(uint64_t addr)
{
	uint64_t value = machine_load(t.state, addr);

	if (addr == t.extra.addr)
		return t.extra.value;
	if (addr == (uint64_t)THREAD + t.layout.thread_stack_base.offset)
		return STACK_HIGH;
	if (addr >= THREAD)
		return concrete(value, 0);
	return concrete(value, addr < CALLER_FP ? t.filler : JUNK);
}

bool walk_fetch(void *host, u64 *to, u64 addr, u32 words)
{
	const uint8_t *bytes;

	if (addr >= STACK_LOW && addr < THREAD + THREAD_BYTES) {
		for (uint64_t i = 0; i < words; i++)
			to[i] = made_up_word(addr + i * WORD);
		return true;
	}
	bytes = addr - CALLS_START < sizeof(t.calls) ?
			t.calls + (addr - CALLS_START) :
			cache_at(t.cache, addr);
	if (bytes)
		memcpy(to, bytes, words * sizeof(*to));
	return bytes;
}

static void write_call(uint64_t return_pc, uint64_t target)
{
	uint8_t *end = t.calls + (return_pc - CALLS_START);
	/* movabs $target, %r10; call *%r10 */
	uint8_t x86[] = { 0x49, 0xba, [10] = 0x41, 0xff, 0xd2 };
	/* movz, movk and movk into x8; blr x8 */
	uint32_t arm[] = { 0xd2800008, 0xf2a00008, 0xf2c00008, 0xd63f0100 };

	memcpy(x86 + 2, &target, sizeof(target));
	for (int i = 0; i < 3; i++)
		arm[i] |= (target >> 16 * i & 0xffff) << 5;
	if (t.isa == &shapes_x86_64)
		memcpy(end - sizeof(x86), x86, sizeof(x86));
	else
		memcpy(end - sizeof(arm), arm, sizeof(arm));
}

static void write_calls(const struct blob *blob)
{
	t.called = blob;
	write_call(VIRTUAL_RETURN, 0);
	write_call(DIRECT_RETURN, blob->start);
	write_call(STALE_RETURN, blob->start);
}

static struct walk_range leaf_range(void)
{
	static const struct jstack_row row;
	static struct jstack_rule rule;
	static const struct walk_table table = { &row, &rule, 1, 1 };

	rule = (struct jstack_rule){ .kind = JSTACK_RULE_FRAME,
				     .sp.base = t.isa->sp,
				     .pc.base = t.isa->lr,
				     .fp.base = t.isa->fp };
	if (t.isa->lr == NO_REGISTER) {
		rule.sp.offset = WORD;
		rule.pc =
			(struct jstack_value){ .base = t.isa->sp, .deref = 1 };
	}
	return (struct walk_range){ LEAF, LEAF + WORD, LEAF, &table };
}

static uint64_t find_java_callee(const struct cache *cache)
{
	for (unsigned int i = 0; i < cache->blobs->len; i++) {
		const struct blob *blob =
			&g_array_index(cache->blobs, struct blob, i);

		if (!blob->level && blob->frame_bytes)
			return blob->start;
	}
	errx(2, "the cache has no native method");
}

void trial_prepare(const struct cache *cache)
{
	static struct walk_range leaf;

	t.cache = cache;
	t.isa = isa_of(cache);
	t.called = NULL;
	t.java_callee = find_java_callee(cache);
	t.layout = cache->layout;
	t.layout.heaps[t.layout.nr_heaps++] =
		(struct jstack_code_heap){ CALLS_START, LEAF };
	leaf = leaf_range();
	/* The kernel puts the code cache far above the made-up addresses. */
	g_array_prepend_val(cache->ranges, leaf);
	t.with_rules = (struct walk_map){ (void *)cache->ranges->data,
					  &t.layout, cache->ranges->len,
					  .serial = 1 };
	t.without_rules = (struct walk_map){ &leaf, &t.layout, 1, .serial = 2 };
	g_free(t.walk);
	t.walk = g_malloc0(walk_size());
	walk_init(t.walk, cache->arch);
}

/* The caller of a deoptimized frame's handler is the frame's own code. */
static void note_original_pc(const struct analysis *flow, uint64_t pc)
{
	struct walk_blob blob;

	if (flow->blob->end - pc > 64 || !walk_find_blob(t.walk, pc, &blob) ||
	    (pc != blob.deopt_handler && pc != blob.deopt_mh_handler))
		return;
	t.extra.addr = t.state->regs[t.isa->sp] + blob.orig_pc_offset;
	t.extra.value = blob.code_start;
}

static void set_registers(struct walk_regs *regs, uint64_t pc,
			  enum arrival arrival)
{
	const struct isa *isa = t.isa;

	for (unsigned int i = 0; i < JSTACK_NR_REGS; i++)
		regs->regs[i] = concrete(t.state->regs[i], t.filler);
	regs->known = ~0U;
	regs->pc = pc;
	if (arrival == INTERRUPTED)
		return;
	regs->pc = arrival == BELOW_LEAF ? LEAF : t.java_callee;
	if (isa->lr != NO_REGISTER) {
		regs->regs[isa->lr] = pc;
	} else {
		regs->regs[isa->sp] -= WORD;
		t.extra = (struct slot){ regs->regs[isa->sp], pc };
	}
}

/* With room for no more frames than these, the walk stops on the caller. */
static enum outcome walk_once(uint64_t pc, enum arrival arrival)
{
	static const struct jstack_thread thread = { .java_thread = THREAD,
						     .stack_low = STACK_LOW,
						     .stack_high = STACK_HIGH };
	static struct jstack_frame frames[2];
	struct walk_request *request = walk_request(t.walk);
	const struct walk_cursor *caller = &t.walk->at;
	struct walk_result result;

	set_registers(&request->regs, pc, arrival);
	request->thread = &thread;
	request->frames = frames;
	request->max_frames = arrival == INTERRUPTED ? 1 : 2;
	request->code_mask = UINT64_MAX;
	result = walk_stack(t.walk);
	if (result.end > JSTACK_END_TRUNCATED)
		return BROKEN;
	if (caller->pc != t.return_pc || (caller->sp != CALLER_SP && !t.any_sp))
		return WRONG_CALLER;
	return caller->fp == CALLER_FP ? RIGHT : WRONG_FP;
}

/* Where sp depends on data, any place below the known slots will do. */
static bool choose_sp(struct machine *state)
{
	uint64_t *sp = &state->regs[t.isa->sp];

	if (*sp != UNKNOWN)
		return true;
	if (state->regs[t.isa->fp] >= CALLER_SP)
		return false;
	*sp = CALLER_SP - 0x8000;
	return true;
}

struct verdict trial_run(const struct analysis *flow, const struct point *point,
			 enum arrival arrival, bool rules)
{
	uint64_t pc = flow->blob->start + point->offset;
	struct machine state = point->before;
	struct verdict verdict;

	if (arrival != INTERRUPTED) {
		machine_after_call(&state, t.isa);
		pc += point->effect.length;
	}
	if (point->is_unsound)
		return (struct verdict){ UNSOUND, UNSOUND };
	if (!choose_sp(&state) ||
	    !(state.pc_in_thread || machine_holds(&state, RETURN_PC)))
		return (struct verdict){ NO_TRUTH, NO_TRUTH };
	if (t.called != flow->blob)
		write_calls(flow->blob);
	walk_request(t.walk)->map = rules ? &t.with_rules : &t.without_rules;
	t.state = &state;
	t.extra.addr = 0;
	if (arrival == INTERRUPTED && flow->blob->level > 0)
		note_original_pc(flow, pc);

	t.any_sp = has_interpreted_caller(flow->blob, point->offset);
	t.return_pc = t.any_sp ? t.layout.call_stub_return : VIRTUAL_RETURN;
	t.filler = JUNK;
	verdict.clean = walk_once(pc, arrival);
	t.return_pc = t.any_sp ? t.return_pc : DIRECT_RETURN;
	t.filler = STALE_RETURN;
	verdict.littered = walk_once(pc, arrival);
	return verdict;
}
