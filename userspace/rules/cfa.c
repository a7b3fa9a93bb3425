// SPDX-License-Identifier: GPL-2.0
#include "rules/cfa.h"

#include <dwarf.h>

#define MAX_REMEMBERED 16
#define MEMO_BITS 10
#define GOLDEN_RATIO 0x61c8864680b583ebULL
#define PLT_ENTRY_BYTES 16
/* Where Linux keeps rsp in an x86-64 signal frame. */
#define UCONTEXT_RSP 160
/* A nop, a mov and an svc. */
#define ARM_TRAMPOLINE_BYTES 12
#define ARM_PLT_PUSH 16
#define SLEB_MINUS_ONE 0x7f

/* Bases beyond the uapi's, whose JSTACK_BASE_LOST is all we cannot express. */
enum {
	BASE_UNDEFINED = JSTACK_BASE_LOST + 1,
	/* The CFA in a PLT; the offset is where in an entry its push ends. */
	BASE_PLT,
	/* The CFA in a signal trampoline. */
	BASE_SIGNAL,
};

static const struct jstack_value lost = { .base = JSTACK_BASE_LOST };
static const struct cfa_state unknown = { .cfa.base = JSTACK_BASE_LOST };

struct run {
	const struct cfa_common *common;
	struct cursor program;
	struct cfa_state state;
	const struct isa *isa;
	unsigned int depth;
	struct cfa_state remembered[MAX_REMEMBERED];
};

/* A large library has 200,000 rows, but only some hundreds of states. */
struct cfa_writer {
	struct rule_set *set;
	uint32_t last_rule;
	struct memo {
		struct cfa_state state;
		uint32_t rule;
		bool used;
	} memos[1 << MEMO_BITS];
};

static bool fits_offset(uint64_t offset)
{
	return (int64_t)offset == (int32_t)offset;
}

static struct jstack_value from_cfa(uint64_t offset, bool deref)
{
	if (!fits_offset(offset))
		return lost;
	return (struct jstack_value){ .base = JSTACK_BASE_CFA,
				      .offset = (int32_t)offset,
				      .deref = deref };
}

static struct jstack_value from_register(const struct run *run, uint64_t reg,
					 uint64_t offset)
{
	if (reg >= run->isa->nr_registers || !fits_offset(offset))
		return lost;
	return (struct jstack_value){ .base = reg, .offset = (int32_t)offset };
}

static bool take_op(struct cursor *expression, uint8_t op)
{
	if (!bytes_left(expression) || *expression->at != op)
		return false;
	expression->at++;
	return true;
}

/* Knows "breg [deref [plus_uconst]]", which code that realigns sp uses. */
static struct jstack_value evaluate(const struct run *run,
				    struct cursor expression)
{
	uint64_t reg = take_fixed(&expression, 1) - DW_OP_breg0;
	struct jstack_value value =
		from_register(run, reg, take_sleb(&expression));
	uint64_t addend = 0;

	value.deref = take_op(&expression, DW_OP_deref);
	if (value.deref && take_op(&expression, DW_OP_plus_uconst))
		addend = take_uleb(&expression);
	if (value.base == JSTACK_BASE_LOST || addend > INT16_MAX ||
	    expression.failed || bytes_left(&expression))
		return lost;
	value.addend = (int16_t)addend;
	return value;
}

static struct jstack_value stored_at(struct jstack_value address)
{
	if (address.base == JSTACK_BASE_LOST || address.deref)
		return lost;
	address.deref = true;
	return address;
}

/* Also knows the x86-64 PLT's "rsp + 8 + (((rip & 15) >= N) << 3)". */
static struct jstack_value evaluate_cfa(const struct run *run,
					struct cursor expression)
{
	static const uint8_t head[] = { DW_OP_breg7, 8,		  DW_OP_breg16,
					0,	     DW_OP_lit15, DW_OP_and };
	static const uint8_t tail[] = { DW_OP_ge, DW_OP_lit3, DW_OP_shl,
					DW_OP_plus };
	const uint8_t *at = expression.at;

	if (run->common->machine == EM_X86_64 &&
	    bytes_left(&expression) == sizeof(head) + 1 + sizeof(tail) &&
	    !memcmp(at, head, sizeof(head)) &&
	    !memcmp(at + sizeof(head) + 1, tail, sizeof(tail)) &&
	    at[sizeof(head)] >= DW_OP_lit0 && at[sizeof(head)] <= DW_OP_lit15)
		return (struct jstack_value){ .base = BASE_PLT,
					      .offset = at[sizeof(head)] -
							DW_OP_lit0 };
	return evaluate(run, expression);
}

static inline void set_register(struct run *run, uint64_t reg,
				struct jstack_value value)
{
	if (reg == run->common->return_register)
		run->state.pc = value;
	else if (reg == run->isa->fp)
		run->state.fp = value;
	else if (reg == run->isa->sp)
		run->state.sp = value;
}

static void restore_register(struct run *run, uint64_t reg)
{
	const struct cfa_state *initial = &run->common->initial;

	set_register(run, reg,
		     reg == run->common->return_register ? initial->pc :
		     reg == run->isa->fp		 ? initial->fp :
							   initial->sp);
}

/* The operations whose first operand is the register that they describe. */
static struct jstack_value take_location(struct run *run, uint8_t op,
					 uint64_t reg)
{
	uint64_t factor = run->common->data_alignment;
	struct cursor *in = &run->program;

	switch (op) {
	case DW_CFA_offset_extended:
		return from_cfa(take_uleb(in) * factor, true);
	case DW_CFA_offset_extended_sf:
		return from_cfa(take_sleb(in) * factor, true);
	case DW_CFA_GNU_negative_offset_extended:
		return from_cfa(-take_uleb(in) * factor, true);
	case DW_CFA_val_offset:
		return from_cfa(take_uleb(in) * factor, false);
	case DW_CFA_val_offset_sf:
		return from_cfa(take_sleb(in) * factor, false);
	case DW_CFA_undefined:
		return (struct jstack_value){ .base = BASE_UNDEFINED };
	case DW_CFA_same_value:
		return from_register(run, reg, 0);
	case DW_CFA_register:
		return from_register(run, take_uleb(in), 0);
	case DW_CFA_expression:
		return stored_at(evaluate(run, take_block(in)));
	case DW_CFA_val_expression:
		return evaluate(run, take_block(in));
	default:
		cursor_fail(in);
		return lost;
	}
}

/* Only a CFA that is a register plus an offset can have one of them changed. */
static inline void amend_cfa(struct run *run, uint64_t reg, uint64_t offset)
{
	struct jstack_value *cfa = &run->state.cfa;

	*cfa = cfa->base < JSTACK_NR_REGS && !cfa->deref ?
		       from_register(run, reg, offset) :
		       lost;
}

static void remember_state(struct run *run)
{
	if (run->depth == MAX_REMEMBERED)
		cursor_fail(&run->program);
	else
		run->remembered[run->depth++] = run->state;
}

static void restore_state(struct run *run)
{
	if (run->depth)
		run->state = run->remembered[--run->depth];
	else
		cursor_fail(&run->program);
}

/* Returns how many code units the operation advances by. */
G_ALWAYS_INLINE static inline uint64_t execute_extended(struct run *run,
							uint8_t op)
{
	uint64_t factor = run->common->data_alignment, reg;
	struct jstack_value *cfa = &run->state.cfa;
	struct cursor *in = &run->program;

	switch (op) {
	case DW_CFA_advance_loc1:
		return take_fixed(in, 1);
	case DW_CFA_advance_loc2:
		return take_fixed(in, 2);
	case DW_CFA_advance_loc4:
		return take_fixed(in, 4);
	case DW_CFA_def_cfa:
		reg = take_uleb(in);
		*cfa = from_register(run, reg, take_uleb(in));
		break;
	case DW_CFA_def_cfa_sf:
		reg = take_uleb(in);
		*cfa = from_register(run, reg, take_sleb(in) * factor);
		break;
	case DW_CFA_def_cfa_register:
		amend_cfa(run, take_uleb(in), cfa->offset);
		break;
	case DW_CFA_def_cfa_offset:
		amend_cfa(run, cfa->base, take_uleb(in));
		break;
	case DW_CFA_def_cfa_offset_sf:
		amend_cfa(run, cfa->base, take_sleb(in) * factor);
		break;
	case DW_CFA_def_cfa_expression:
		*cfa = evaluate_cfa(run, take_block(in));
		break;
	case DW_CFA_remember_state:
		remember_state(run);
		break;
	case DW_CFA_restore_state:
		restore_state(run);
		break;
	case DW_CFA_restore_extended:
		restore_register(run, take_uleb(in));
		break;
	case DW_CFA_GNU_args_size:
		take_uleb(in);
		break;
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* the walk strips any signature */
		break;
	default:
		reg = take_uleb(in);
		set_register(run, reg, take_location(run, op, reg));
	}
	return 0;
}

/* Runs up to the next advance, and returns it in bytes; 0 at the end. */
G_ALWAYS_INLINE static inline uint64_t execute_row(struct run *run)
{
	struct cursor *in = &run->program;
	uint64_t advance = 0;

	while (!advance && in->at < in->end) {
		uint8_t op = *in->at++, operand = op & 0x3f;

		switch (op - operand) {
		case DW_CFA_advance_loc:
			advance = operand;
			break;
		case DW_CFA_offset:
			set_register(
				run, operand,
				from_cfa(take_uleb(in) *
						 run->common->data_alignment,
					 true));
			break;
		case DW_CFA_restore:
			restore_register(run, operand);
			break;
		default:
			advance = execute_extended(run, op);
		}
	}
	return advance * run->common->code_alignment;
}

static void start_run(struct run *run, const struct cfa_common *common,
		      struct cursor program)
{
	run->common = common;
	run->program = program;
	run->state = common->initial;
	run->isa = isa_of(common->machine);
	run->depth = 0;
}

bool cfa_prepare(struct cfa_common *common, struct cursor program)
{
	struct run run;

	if (!common->code_alignment || common->code_alignment > UINT8_MAX)
		return false;
	start_run(&run, common, program);
	common->initial = run.state = (struct cfa_state){
		.cfa = lost,
		.pc = from_register(&run, common->return_register, 0),
		.fp = from_register(&run, run.isa->fp, 0),
		.sp = from_cfa(0, false),
	};
	if (execute_row(&run) || run.program.failed)
		return false;
	common->initial = run.state;
	return true;
}

static struct jstack_rule rule_of(const struct cfa_state *state)
{
	static const struct jstack_value cfa = { .base = JSTACK_BASE_CFA };

	if (state->cfa.base == BASE_SIGNAL)
		return (struct jstack_rule){ .kind = JSTACK_RULE_SIGNAL };
	if (state->pc.base == BASE_UNDEFINED)
		return (struct jstack_rule){ .kind = JSTACK_RULE_ROOT };
	/* In longjmp() and its kin, the caller's sp is not the CFA. */
	if (state->cfa.base >= JSTACK_NR_REGS ||
	    state->pc.base == JSTACK_BASE_LOST ||
	    memcmp(&state->sp, &cfa, sizeof(cfa)) != 0)
		return (struct jstack_rule){ .kind = JSTACK_RULE_NONE };
	return (struct jstack_rule){
		.kind = JSTACK_RULE_FRAME,
		.sp = state->cfa,
		.pc = state->pc,
		.fp = state->fp.base == BASE_UNDEFINED ? lost : state->fp,
	};
}

struct cfa_writer *cfa_writer_new(struct rule_set *set)
{
	struct cfa_writer *writer = g_new0(struct cfa_writer, 1);

	writer->set = set;
	writer->last_rule = UINT32_MAX;
	return writer;
}

static struct memo *memo_for(struct cfa_writer *writer,
			     const struct cfa_state *state)
{
	uint64_t word[3];

	memcpy(word, state, sizeof(word));
	return &writer->memos[(word[0] + word[1] * 3 + (word[2] << 7)) *
				      GOLDEN_RATIO >>
			      (64 - MEMO_BITS)];
}

/* False once the set is full. */
static inline bool write_row(struct cfa_writer *writer, uint32_t start,
			     const struct cfa_state *state)
{
	struct memo *memo = memo_for(writer, state);

	if (!memo->used || memcmp(&memo->state, state, sizeof(*state)) != 0) {
		struct jstack_rule rule = rule_of(state);

		*memo = (struct memo){ *state,
				       rule_set_intern(writer->set, &rule),
				       true };
	}
	if (memo->rule == writer->last_rule)
		return true;
	writer->last_rule = memo->rule;
	g_array_append_val(writer->set->rows,
			   ((struct jstack_row){ start, memo->rule }));
	return has_room(writer->set);
}

void cfa_write_gap(struct cfa_writer *writer, uint32_t start)
{
	write_row(writer, start, &unknown);
}

/* Row starts and addresses are alike in their low bits. */
static bool write_plt(struct cfa_writer *writer, uint64_t at, uint64_t end,
		      struct cfa_state state)
{
	unsigned int push_end = state.cfa.offset;
	bool varies;

	state.cfa = frameless_rule(EM_X86_64, 0).sp;
	varies = push_end && rule_of(&state).kind == JSTACK_RULE_FRAME;
	do {
		unsigned int into = at % PLT_ENTRY_BYTES;
		bool pushed = into >= push_end;

		state.cfa = frameless_rule(EM_X86_64, pushed ? 8 : 0).sp;
		if (!write_row(writer, at, &state))
			return false;
		at += (pushed ? PLT_ENTRY_BYTES : push_end) - into;
	} while (varies && at < end);
	return true;
}

/* Coroutine libraries mark their frames 'S' too, with no ucontext in them. */
static bool is_trampoline(const struct run *run, uint32_t size)
{
	const struct jstack_value *cfa = &run->state.cfa;

	if (run->common->machine == EM_AARCH64)
		return size <= ARM_TRAMPOLINE_BYTES;
	return cfa->base == X86_RSP && cfa->offset == UCONTEXT_RSP &&
	       cfa->deref;
}

/*
 * glibc's lazy binder for aarch64 leaves out of its CFA the pair that the PLT
 * pushed for it. That shows in its first rule, which has lr above the CFA.
 */
static bool is_lazy_binder(const struct cfa_common *common,
			   struct cursor program)
{
	if (common->machine != EM_AARCH64)
		return false;
	take_op(&program, DW_CFA_advance_loc | 1); /* a landing pad */
	return take_op(&program, DW_CFA_offset_extended_sf) &&
	       take_op(&program, ARM_LR) && take_op(&program, SLEB_MINUS_ONE);
}

static struct cfa_state with_plt_push(struct cfa_state state)
{
	state.cfa.offset += ARM_PLT_PUSH;
	if (state.pc.base == JSTACK_BASE_CFA)
		state.pc.offset -= ARM_PLT_PUSH;
	return state;
}

void cfa_write_function(struct cfa_writer *writer,
			const struct cfa_common *common, struct cursor program,
			uint32_t start, uint32_t end)
{
	bool is_binder = is_lazy_binder(common, program);
	uint64_t at = start, next;
	struct run run;
	bool room;

	start_run(&run, common, program);
	do {
		next = at + execute_row(&run);
		if (next == at || next > end)
			next = end;
		/* By convention its FDE starts a byte early, for pc - 1. */
		if (common->signal_frame && is_trampoline(&run, end - start))
			run.state.cfa =
				(struct jstack_value){ .base = BASE_SIGNAL };
		if (run.program.failed)
			run.state = unknown;
		if (run.state.cfa.base == BASE_PLT) {
			room = write_plt(writer, at, next, run.state);
		} else if (is_binder) {
			struct cfa_state mended = with_plt_push(run.state);

			room = write_row(writer, at, &mended);
		} else {
			room = write_row(writer, at, &run.state);
		}
		at = next;
	} while (room && at < end);
}
