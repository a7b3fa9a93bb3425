/* SPDX-License-Identifier: GPL-2.0 */
/* What a frame's address is, found without the unwind rules under test. */
#ifndef STEP_PLACE_H
#define STEP_PLACE_H

#include "isa/insn.h"
#include "target/description.h"

/* Its strings are interned, so equal ones have one address. */
struct place {
	/* "native libc.so.6 read", "stub BLOB NAME", "compiled prologue"... */
	const char *label;
	uint64_t start;	     /* of the stub, codelet or nmethod, or the bias */
	const char *method;  /* the physical Java method, or NULL */
	GPtrArray *logical;  /* that and those inlined here, innermost first */
	bool starts_method;  /* a Java frame may come into being here */
	enum insn_kind insn; /* the instruction here */
	uint32_t code;	     /* its first bytes */
	unsigned int visits; /* for the caller to count */
};

struct places;

struct places *places_new(struct description *description);
/* Between scenes, the JVM frees code and uses its addresses again. */
void places_forget_compiled(struct places *places);
/* For an interpreted frame, only the method's names are filled in. */
struct place *place_of_frame(struct places *places,
			     const struct jstack_frame *frame);
struct place *place_of_pc(struct places *places, uint64_t pc);
/* NULL unless it has been asked for before. */
struct place *place_if_seen(struct places *places, uint64_t pc);

/* @code has INSN_MAX_LENGTH bytes. */
void place_decode(const uint8_t *code, struct insn *insn);

/* Has it had enough walks? Calls and entries steer the stepper, so never do. */
static inline bool place_is_worn(const struct place *place,
				 unsigned int repeats)
{
	return place->visits >= repeats && !place->starts_method &&
	       place->insn != INSN_CALL;
}

#endif
