/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the routines in a piece of generated code, and how each is entered. */
#ifndef KJSTACK_RULES_ROUTINES_H
#define KJSTACK_RULES_ROUTINES_H

#include "isa/insn.h"
#include "rules/rule_set.h"

enum code_kind {
	CODE_STUBS,	/* any number of routines, and tables */
	CODE_FRAMED,	/* runs on the frame of the stub that jumps to it */
	CODE_EXCEPTION, /* C2's exception blob */
	CODE_SAFEPOINT,
	CODE_DEOPT,
	CODE_ADAPTERS,	   /* i2c, then c2i */
	CODE_LINKERS,	   /* the interpreter's method handle intrinsics */
	CODE_METHOD_ENTRY, /* a codelet that starts methods */
	CODE_BYTECODES,	   /* any other codelet */
	CODE_FRAMELESS,	   /* is written piecemeal, and never moves sp */
};

struct code {
	const struct isa *isa;
	enum code_kind kind;
	const uint8_t *bytes;
	uint32_t size;	   /* at most FLOW_MAX_SIZE */
	uint8_t sender_sp; /* the register */
	/* For CODE_STUBS: where stubs, or tables, are known to start. */
	const uint32_t *entries;
	unsigned int nr_entries;
};

/* Adds rows as if @code began at @base. Returns where its last rule ends. */
uint32_t routines_describe(const struct code *code, uint32_t base,
			   struct rule_set *rules);

#endif
