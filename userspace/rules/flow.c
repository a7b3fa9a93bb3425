// SPDX-License-Identifier: GPL-2.0
/*
 * Forward data flow. A first pass finds a routine's instructions and cuts them
 * into blocks; a second carries states from block to block until none changes.
 */
#include <string.h>

#include "rules/flow.h"
#include "rules/locate.h"

/* Steps allowed for each byte, and blocks for a routine: the code is hostile. */
#define STEPS_PER_BYTE 32
#define SPARE_STEPS 4096
#define MAX_BLOCKS 8192
#define MAX_INDIRECTS 256

struct node {
	struct insn insn;
	uint32_t pass;	  /* the last that reached it */
	uint32_t block;	  /* in that pass: 1 + the block that it starts, or 0 */
	uint32_t routine; /* the pass that was accepted, or 0 */
	struct jstack_rule rule;
};

struct block {
	uint32_t start;
	bool reached;
	bool pending;
	bool loose_sp;
	struct state state;
};

struct indirect {
	uint32_t offset;
	struct state state;
};

struct flow {
	const struct isa *isa;
	const uint8_t *code;
	uint32_t size;
	int64_t steps_left;
	uint32_t *index; /* by offset: 1 + its node, or 0 */
	GArray *nodes;
	GArray *indirects; /* those of accepted routines come first */
	unsigned int nr_accepted_indirects;

	/* The routine that is being followed. */
	uint32_t pass;
	unsigned int flags;
	GArray *offsets; /* of its instructions */
	GArray *starts;	 /* of its blocks */
	GArray *blocks;
	enum verdict verdict;
	bool leaves; /* some path does not end in a trap */
	bool start_over;
	uint32_t rival; /* the routine it is in conflict with */
};

struct flow *flow_new(const struct isa *isa, const uint8_t *code, uint32_t size)
{
	struct flow *flow = g_new0(struct flow, 1);

	flow->isa = isa;
	flow->code = code;
	flow->size = size;
	flow->steps_left = (int64_t)size * STEPS_PER_BYTE + SPARE_STEPS;
	flow->index = g_new0(uint32_t, size);
	flow->nodes = g_array_new(false, false, sizeof(struct node));
	flow->indirects = g_array_new(false, false, sizeof(struct indirect));
	flow->offsets = g_array_new(false, false, sizeof(uint32_t));
	flow->starts = g_array_new(false, false, sizeof(uint32_t));
	flow->blocks = g_array_new(false, false, sizeof(struct block));
	return flow;
}

void flow_free(struct flow *flow)
{
	g_array_unref(flow->blocks);
	g_array_unref(flow->starts);
	g_array_unref(flow->offsets);
	g_array_unref(flow->indirects);
	g_array_unref(flow->nodes);
	g_free(flow->index);
	g_free(flow);
}

static struct node *find_node(const struct flow *flow, uint32_t offset)
{
	if (offset >= flow->size || !flow->index[offset])
		return NULL;
	return &g_array_index(flow->nodes, struct node,
			      flow->index[offset] - 1);
}

/* The node may move at the next call. */
static struct node *get_node(struct flow *flow, uint32_t offset)
{
	if (!flow->index[offset]) {
		struct node node = { 0 };

		flow->isa->decode(flow->code + offset, flow->size - offset,
				  &node.insn);
		g_array_append_val(flow->nodes, node);
		flow->index[offset] = flow->nodes->len;
	}
	return find_node(flow, offset);
}

struct insn flow_insn(struct flow *flow, uint32_t offset)
{
	return get_node(flow, offset)->insn;
}

void flow_stop_at(struct flow *flow, uint32_t offset)
{
	get_node(flow, offset)->insn.kind = INSN_TRAP;
}

bool flow_is_accepted(const struct flow *flow, uint32_t offset)
{
	const struct node *node = find_node(flow, offset);

	return node && node->routine;
}

static bool falls_through(const struct flow *flow, const struct insn *insn)
{
	if (insn->kind == INSN_INDIRECT)
		return flow->flags & FLOW_PAST_INDIRECT;
	return insn->kind == INSN_PLAIN || insn->kind == INSN_NOP ||
	       insn->kind == INSN_CALL || insn->kind == INSN_BRANCH;
}

/* Where @insn may jump. Any offset past the code means elsewhere. */
static uint32_t jump_target(const struct insn *insn, uint32_t offset)
{
	if (insn->kind != INSN_BRANCH && insn->kind != INSN_JUMP)
		return UINT32_MAX;
	return offset + (uint32_t)insn->distance;
}

/* Finds the instructions from @offset up to a jump. False if it meets data. */
static bool explore_from(struct flow *flow, uint32_t offset)
{
	bool may_end = flow->flags & FLOW_UNCHECKED;

	while (offset < flow->size && flow->steps_left-- > 0) {
		struct node *node = get_node(flow, offset);
		uint32_t target = jump_target(&node->insn, offset);

		if (node->routine || node->pass == flow->pass)
			return true;
		node->pass = flow->pass;
		node->block = 0;
		g_array_append_val(flow->offsets, offset);
		if (node->insn.kind == INSN_INVALID)
			break;
		if (target < flow->size)
			g_array_append_val(flow->starts, target);
		else if (node->insn.kind >= INSN_BRANCH &&
			 node->insn.kind != INSN_TRAP)
			flow->leaves = true;
		if (!falls_through(flow, &node->insn))
			return true;
		/* Anything may follow a call that does not return. */
		may_end = flow->flags & FLOW_UNCHECKED ||
			  node->insn.kind == INSN_CALL;
		offset += node->insn.length;
	}
	return may_end && flow->steps_left > 0;
}

static int compare_offsets(const void *a, const void *b)
{
	return *(const int32_t *)a - *(const int32_t *)b;
}

static bool explore(struct flow *flow, uint32_t entry)
{
	flow->pass++;
	flow->leaves = flow->flags & FLOW_UNCHECKED;
	g_array_set_size(flow->offsets, 0);
	g_array_set_size(flow->starts, 0);
	g_array_append_val(flow->starts, entry);
	for (unsigned int i = 0; i < flow->starts->len; i++)
		if (i == MAX_BLOCKS ||
		    !explore_from(flow,
				  g_array_index(flow->starts, uint32_t, i)))
			return false;
	return true;
}

static struct block *block_at(const struct flow *flow, unsigned int i)
{
	return &g_array_index(flow->blocks, struct block, i);
}

/* In address order, which visits most blocks after all that lead to them. */
static void make_blocks(struct flow *flow)
{
	unsigned int count = 0;

	g_array_sort(flow->starts, compare_offsets);
	g_array_set_size(flow->blocks, flow->starts->len);
	for (unsigned int i = 0; i < flow->starts->len; i++) {
		uint32_t start = g_array_index(flow->starts, uint32_t, i);
		struct node *node = find_node(flow, start);

		if (node->routine || node->block)
			continue;
		block_at(flow, count)->start = start;
		block_at(flow, count)->loose_sp = false;
		node->block = ++count;
	}
	g_array_set_size(flow->blocks, count);
}

/* Evidence against a guess outweighs any for it. */
static void judge(struct flow *flow, enum verdict verdict)
{
	if (flow->flags & FLOW_UNCHECKED)
		return;
	if (flow->verdict >= VERDICT_OPEN || verdict < flow->verdict)
		flow->verdict = verdict;
}

static struct jstack_rule rule_in(const struct flow *flow,
				  const struct state *state)
{
	return locate_caller(state, flow->flags & FLOW_ANY_SP);
}

static void join_accepted(struct flow *flow, const struct node *node,
			  const struct state *state, bool by_jump)
{
	if (node->rule.kind == JSTACK_RULE_NONE)
		return;
	if (locate_agrees(state, &node->rule)) {
		judge(flow, VERDICT_PROVED);
	} else if (by_jump) {
		judge(flow, VERDICT_CONFLICT);
		flow->rival = node->routine;
	} else {
		judge(flow, VERDICT_REFUTED);
	}
}

static void join_block(struct flow *flow, struct block *block,
		       const struct state *from)
{
	uint8_t sp = flow->isa->sp;
	struct state loosened;

	if (block->loose_sp) {
		loosened = *from;
		state_loosen_sp(&loosened, block->start);
		from = &loosened;
	}
	if (!block->reached) {
		block->state = *from;
		block->reached = block->pending = true;
	} else if (value_equal(block->state.regs[sp], from->regs[sp])) {
		block->pending |= state_meet(&block->state, from);
	} else {
		/* Later blocks know sp by its old name, so they are void. */
		block->loose_sp = flow->start_over = true;
	}
}

/* Hands @state to the code at @offset. False if that is no block's start. */
static bool join(struct flow *flow, uint32_t offset, const struct state *state,
		 bool by_jump)
{
	const struct node *node = find_node(flow, offset);

	if (!node)
		return true;
	if (node->routine)
		join_accepted(flow, node, state, by_jump);
	else if (node->block)
		join_block(flow, block_at(flow, node->block - 1), state);
	return node->routine || node->block;
}

static void leave(struct flow *flow, uint32_t offset, const struct insn *insn,
		  const struct state *state)
{
	const struct isa *isa = flow->isa;

	if (value_is(state_register(state, insn->via), SYMBOL_CALLER_PC) &&
	    value_is(state_register(state, isa->sp), SYMBOL_CALLER_SP) &&
	    value_is(state_register(state, isa->fp), SYMBOL_CALLER_FP))
		judge(flow, VERDICT_PROVED);
	else if (insn->kind == INSN_RETURN)
		judge(flow, VERDICT_REFUTED);
	else if (!(flow->flags & FLOW_UNCHECKED) &&
		 flow->indirects->len < MAX_INDIRECTS)
		g_array_append_val(flow->indirects,
				   ((struct indirect){ offset, *state }));
}

/* Has @insn just pointed fp at a frame other than the routine's first? */
static bool built_frame(const struct insn *insn, const struct state *state)
{
	const struct op *op = &insn->ops[0];

	return insn->nr_ops == 1 && op->kind == OP_MOVE && !op->offset &&
	       op->reg == state->isa->fp && op->base == state->isa->sp &&
	       state_register(state, op->reg).symbol != SYMBOL_CALLER_SP;
}

static void run_block(struct flow *flow, const struct block *block)
{
	struct state state = block->state;
	struct jstack_rule rule = rule_in(flow, &state);
	uint32_t offset = block->start;

	do {
		struct node *node = find_node(flow, offset);
		const struct insn *insn = &node->insn;
		bool changed = state_step(&state, insn, offset);

		flow->steps_left--;
		node->rule = rule;
		if (flow->flags & FLOW_BUILDS_FRAMES &&
		    built_frame(insn, &state))
			state_adopt_frame(&state);
		if (insn->kind == INSN_RETURN || insn->kind == INSN_INDIRECT)
			leave(flow, offset, insn, &state);
		join(flow, jump_target(insn, offset), &state, true);
		if (!falls_through(flow, insn))
			return;
		if (changed)
			rule = rule_in(flow, &state);
		offset += insn->length;
	} while (!join(flow, offset, &state, false));
}

/* False if it has to start over. */
static bool propagate(struct flow *flow, uint32_t entry,
		      const struct state *state)
{
	bool busy = true;

	for (unsigned int i = 0; i < flow->blocks->len; i++)
		block_at(flow, i)->reached = block_at(flow, i)->pending = false;
	flow->verdict = VERDICT_OPEN;
	g_array_set_size(flow->indirects, flow->nr_accepted_indirects);
	flow->start_over = false;
	join(flow, entry, state, false);

	while (busy && flow->steps_left > 0) {
		busy = false;
		flow->steps_left -= flow->blocks->len;
		for (unsigned int i = 0; i < flow->blocks->len; i++) {
			struct block *block = block_at(flow, i);

			if (!block->pending || flow->steps_left <= 0)
				continue;
			busy = true;
			block->pending = false;
			run_block(flow, block);
			if (flow->start_over)
				return false;
		}
	}
	return true;
}

enum verdict flow_follow(struct flow *flow, uint32_t entry,
			 const struct state *state, unsigned int flags)
{
	flow->flags = flags;
	if (entry >= flow->size || !explore(flow, entry))
		return VERDICT_NOT_CODE;
	make_blocks(flow);
	while (!propagate(flow, entry, state))
		;
	/* An error path may stand first in a stub, before the true entry. */
	if (flow->steps_left <= 0 ||
	    (flow->verdict == VERDICT_OPEN && !flow->leaves))
		return VERDICT_NOT_CODE;
	return flow->verdict;
}

void flow_accept(struct flow *flow)
{
	for (unsigned int i = 0; i < flow->offsets->len; i++)
		find_node(flow, g_array_index(flow->offsets, uint32_t, i))
			->routine = flow->pass;
	flow->nr_accepted_indirects = flow->indirects->len;
}

bool flow_follow_function(struct flow *flow)
{
	struct state state;

	state_init(&state, flow->isa, ENTRY_CALL, 0);
	if (flow_follow(flow, 0, &state, 0) < VERDICT_OPEN)
		return false;
	flow_accept(flow);
	return true;
}

void flow_retract(struct flow *flow)
{
	for (unsigned int i = 0; i < flow->nodes->len; i++) {
		struct node *node = &g_array_index(flow->nodes, struct node, i);

		if (node->routine == flow->rival)
			node->rule = (struct jstack_rule){ 0 };
	}
	flow->steps_left -= flow->nodes->len;
}

const struct state *flow_indirect_before(const struct flow *flow,
					 uint32_t offset)
{
	const struct indirect *nearest = NULL;

	for (unsigned int i = 0; i < flow->nr_accepted_indirects; i++) {
		const struct indirect *jump =
			&g_array_index(flow->indirects, struct indirect, i);

		if (jump->offset < offset &&
		    (!nearest || jump->offset >= nearest->offset))
			nearest = jump;
	}
	return nearest ? &nearest->state : NULL;
}

uint32_t flow_rows(const struct flow *flow, uint32_t base,
		   struct rule_set *rules)
{
	static const struct jstack_rule none = { .kind = JSTACK_RULE_NONE };
	const struct jstack_rule *last = &none;
	uint32_t end = 0;

	rule_set_add(rules, base, &none);
	for (uint32_t offset = 0; offset < flow->size; offset++) {
		const struct node *node;

		if (!flow->index[offset])
			continue;
		node = find_node(flow, offset);
		if (!node->routine)
			continue;
		if (offset > end) {
			rule_set_add(rules, base + end, &none);
			last = &none;
		}
		if (memcmp(last, &node->rule, sizeof(*last)) != 0)
			rule_set_add(rules, base + offset, &node->rule);
		last = &node->rule;
		end = MAX(end, offset + node->insn.length);
	}
	rule_set_add(rules, base + end, &none);
	return end;
}
